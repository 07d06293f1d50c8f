// Lends the threads of an OpenMP team. It sets none of the runtime's variables, which are the
// host's.
#include <omp.h>

#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <mutex>
#include <string>

#include "backends/backend.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/state/parse.hpp"
#include "core/state/settings.hpp"

#define PARLANE_TEXT(x) #x
#define PARLANE_NUMBER(x) PARLANE_TEXT(x)

namespace parlane::backend {
namespace {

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

class team final : public core::thread_source {
 public:
  constexpr team() noexcept : thread_source(kind::team) {}

  void run_team(int size, member_fn member, void* argument) noexcept override {
    std::jmp_buf past_the_barrier;
    if (setjmp(past_the_barrier) != 0) return;

#pragma omp parallel num_threads(size) firstprivate(member, argument)
    {
      const int index = omp_get_thread_num();
      member(argument, index, omp_get_num_threads());
      // A body forked. The child never uses the runtime again, so it can leave the region open.
      if (index == 0 && forked()) std::longjmp(past_the_barrier, 1);
    }
  }
} callers_team;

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

core::loan borrow(int count) noexcept {
  if (forked()) return {};
  start_runtime();
  if (omp_in_parallel() != 0) return {};
  // The whole count even for a small loop, because libgomp replaces threads when the size changes.
  return {
      &callers_team, count,
      omp_get_proc_bind() != omp_proc_bind_false || core::current_placement() != placement::none};
}

}  // namespace parlane::backend
