// Lends parlane's threads to the pthreads build of OpenBLAS 0.3.28 or later.
#pragma once

#include <cblas.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <parlane/adapters/detail.hpp>
#include <parlane/concurrent.hpp>
#include <parlane/settings.hpp>

namespace parlane {
inline namespace v1 {

namespace detail {

/// The length of OpenBLAS's per-thread tables, or 0 if it does not say.
inline int openblas_slots() noexcept {
  constexpr char key[] = "MAX_THREADS=";
  const char* found = std::strstr(openblas_get_config(), key);
  return found != nullptr ? std::atoi(found + sizeof key - 1) : 0;
}

/// The first argument of `job` is a slot: it picks a scratch buffer and a worker's mailbox from
/// tables that all callers share. So calls take turns.
inline void run_openblas_jobs(int /*sync*/, openblas_dojob_callback job, int count,
                              std::size_t job_size, void* jobs, int data) noexcept {
  static const int slots = openblas_slots();
  thread_local int own_slot = -1;
  const auto run = [=](int index, int slot) {
    job(slot, static_cast<char*>(jobs) + static_cast<std::size_t>(index) * job_size, data);
  };

  if (own_slot >= 0) {
    // A job has called a threaded vector kernel, whose parts need neither scratch nor each other.
    for (int index = 0; index < count; ++index) run(index, own_slot);
  } else if (count > 0) {
    // LU factorisation bypasses the callback, and runs on OpenBLAS's workers in the first slots.
    const int last_slot = (std::max)(slots, count) - 1;
    auto run_all = [&] {
      run_concurrent(count, [&](int index) {
        own_slot = last_slot - index;
        run(index, own_slot);
        own_slot = -1;
      });
    };
    run_in_turn([](void* body) { (*static_cast<decltype(run_all)*>(body))(); }, &run_all);
  }
}

}  // namespace detail

namespace openblas {

/// Has OpenBLAS run on parlane's threads. Call it while no BLAS call is running.
///
/// It sets OpenBLAS's count to get_num_threads(), but to no more than half of the MAX_THREADS in
/// openblas_get_config(). With a higher count, an LU factorisation that runs beside another BLAS
/// call can share scratch buffers with it.
///
/// OpenBLAS cannot be told of a failure, so whatever run_concurrent() throws during a BLAS call
/// ends in std::terminate.
inline void lend_threads() noexcept {
  openblas_set_threads_callback_function(&detail::run_openblas_jobs);
  // LU factorisation takes slots from the start of the tables, and other calls from the end.
  const int most = (std::max)(detail::openblas_slots() / 2, 1);
  openblas_set_num_threads((std::min)(get_num_threads(), most));
}

}  // namespace openblas
}  // namespace v1
}  // namespace parlane
