// Lends the threads of an OpenMP team. It sets none of the runtime's variables, which are the
// host's.
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstdlib>
#include <cstring>

#include "backends/backend.hpp"
#include "core/loops/job.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"

#define PARLANE_TEXT(x) #x
#define PARLANE_NUMBER(x) PARLANE_TEXT(x)

namespace parlane::backend {
namespace {

/// Each calling thread has a team of its own, so letting all of them work would multiply helpers.
alignas(platform::cache_line) std::atomic<bool> team_busy{false};

/// In a child the runtime still counts on its parent's threads, and libgomp waits for them forever.
bool forked() noexcept { return platform::generation() != 0; }

/// LLVM's runtime ends the process when it starts with a blank OMP_NUM_THREADS.
bool would_abort() noexcept {
#ifdef KMP_VERSION_MAJOR
  static std::atomic<int> verdict{-1};
  if (verdict.load() < 0) {
    const char* text = std::getenv("OMP_NUM_THREADS");
    verdict.store(text != nullptr && text[std::strspn(text, " \t")] == '\0' ? 1 : 0);
  }
  return verdict.load() == 1;
#else
  return false;
#endif
}

const char* limitation() noexcept {
  if (forked()) return "loops are serial after fork";
  return would_abort() ? "loops are serial, since libomp cannot start with a blank OMP_NUM_THREADS"
                       : nullptr;
}

void run_team(core::job& job) noexcept {
  std::jmp_buf past_the_barrier;
  if (setjmp(past_the_barrier) != 0) return;

    // The whole count even for a small loop, because libgomp replaces threads when the size
    // changes. The team may be smaller than asked, and the homes of missing threads are then
    // stolen.
#pragma omp parallel num_threads(job.count())
  {
    const int seat = omp_get_thread_num();
    if (seat != 0) {
      job.help(seat);
    } else {
      job.lead();
      // A body forked. The child never uses the runtime again, so it can leave the region open.
      if (forked()) std::longjmp(past_the_barrier, 1);
    }
  }
}

}  // namespace

const char* const name = "openmp";

description describe() noexcept {
  // The runtime knows the CPUs from before OMP_PROC_BIND narrowed the main thread's mask. Without
  // binding it looks at the calling thread, which the host may have pinned.
  const int places = would_abort() ? 0 : omp_get_num_procs();
  return {"OpenMP " PARLANE_NUMBER(_OPENMP), std::max(places, platform::usable_cpus()),
          limitation()};
}

void lend(core::job& job) noexcept {
  if (job.count() == 1 || limitation() != nullptr || omp_in_parallel() != 0 || team_busy.load() ||
      team_busy.exchange(true)) {
    job.open(1);
    return job.lead();
  }
  job.open(job.count());
  run_team(job);
  team_busy.store(false, std::memory_order_release);  // Pairs with the exchange above.
}

bool post(core::errand& /*task*/, int /*count*/) noexcept { return false; }

void release_threads() noexcept {}

}  // namespace parlane::backend
