// Lends the threads of an OpenMP team. It sets none of the runtime's variables, which are the
// host's.
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstdlib>
#include <mutex>
#include <string>

#include "backends/backend.hpp"
#include "core/loops/job.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/settings/parse.hpp"

#define PARLANE_TEXT(x) #x
#define PARLANE_NUMBER(x) PARLANE_TEXT(x)

namespace parlane::backend {
namespace {

/// Each calling thread has a team of its own, so letting all of them work would multiply helpers.
alignas(platform::cache_line) std::atomic<bool> team_busy{false};

/// In a child the runtime still counts on its parent's threads, and libgomp waits for them forever.
bool forked() noexcept { return platform::generation() != 0; }

#ifdef KMP_VERSION_MAJOR
bool is_plain_list(std::string_view text) noexcept {
  const std::size_t comma = text.find(',');
  return text.find_first_not_of("0123456789, ") == std::string_view::npos &&
         core::parse_count(text.substr(0, comma)) &&
         (comma == std::string_view::npos || is_plain_list(text.substr(comma + 1)));
}

/// LLVM's runtime aborts if it starts with a blank or malformed OMP_NUM_THREADS, so it is shown a
/// sound one while it starts. Replacing a variable's value moves nothing that others may be
/// reading.
void start_runtime() noexcept {
  static std::once_flag started;
  std::call_once(started, [] {
    constexpr const char* variable = "OMP_NUM_THREADS";
    const char* text = std::getenv(variable);
    if (text == nullptr || is_plain_list(text)) return;
    const std::string typed = text;
    const int count = core::parse_count_list(typed).value_or(platform::usable_cpus());
    setenv(variable, std::to_string(count).c_str(), 1);
    omp_get_num_procs();
    setenv(variable, typed.c_str(), 1);
  });
}
#else
void start_runtime() noexcept {}
#endif

void run_team(core::job& job, core::invitation to_loop) noexcept {
  std::jmp_buf past_the_barrier;
  if (setjmp(past_the_barrier) != 0) return;

    // The whole count even for a small loop, because libgomp replaces threads when the size
    // changes. The team may be smaller than asked, and the homes of missing threads are then
    // stolen.
#pragma omp parallel num_threads(job.count()) firstprivate(to_loop)
  {
    const int seat = omp_get_thread_num();
    if (seat != 0) {
      to_loop.help(seat);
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
  constexpr const char* version = "OpenMP " PARLANE_NUMBER(_OPENMP);
  if (forked()) return {version, platform::usable_cpus(), "loops are serial after fork"};
  start_runtime();
  // The runtime knows the CPUs from before OMP_PROC_BIND narrowed the main thread's mask. Without
  // binding it looks at the calling thread, which the host may have pinned.
  return {version, std::max(omp_get_num_procs(), platform::usable_cpus()), nullptr};
}

void lend(core::job& job) noexcept {
  if (!forked()) start_runtime();
  if (job.count() == 1 || forked() || omp_in_parallel() != 0 || team_busy.load() ||
      team_busy.exchange(true)) {
    job.open(1);
    return job.lead();
  }
  run_team(job, job.open(job.count()));
  team_busy.store(false, std::memory_order_release);  // Pairs with the exchange above.
}

bool post(core::errand& /*task*/, int /*count*/) noexcept { return false; }

void release_threads() noexcept {}

}  // namespace parlane::backend
