// Why one call left threads unused, and what to change.
#pragma once

#include <cstdint>
#include <parlane/detail/recording.hpp>
#include <string>

#include "core/platform/nanos.hpp"

namespace parlane::core {

using detail::call_kind;
using platform::nanos;

/// How a call began.
struct circumstances {
  call_kind kind = call_kind::loop;
  /// The threads that it asked for: its count, or the ceiling if that is lower.
  int threads = 1;
  /// What set that.
  const char* source = "";
  /// Those that the process can use, within its quota.
  int cpus = 1;
  /// Whether the machine has more than one, be it for this process or not.
  bool has_several_cpus = true;
  /// The outermost calls and tasks that were under way, this one included.
  int callers = 1;
  /// Workers had been idle for longer than they spin, and for this long; otherwise 0.
  nanos pause = 0;
  /// The threads that the backend lent, if they were fewer than it asked for; otherwise 0.
  int short_loan = 0;
};

/// How one loop was shared out. The times are 0 for one that ran as a plain call.
struct loop_facts {
  std::uint64_t items = 0;
  index_t grain = detail::no_grain;
  bool is_fixed = false;
  nanos time = 0;
  nanos busy = 0;
  std::uint64_t chunks = 0;
  /// How long the first helper took to come; `time` if none did.
  nanos help_delay = 0;
  nanos longest = 0;
  index_t longest_begin = 0;
  index_t longest_end = 0;
};

struct call_facts : circumstances {
  nanos time = 0;
  /// The time of all threads in bodies, and how many threads had any.
  nanos busy = 0;
  int obtained = 1;
  /// Its longest.
  loop_facts loop;
};

enum class reason {
  none,
  count_of_one,
  little_work,
  under_grain,
  few_items,
  short_loan,
  too_many_threads,
  // These rest on the times of single bodies, which a busy machine can stretch.
  uneven_fixed,
  long_item,
  asleep,
  no_helper_came,
  /// Only of a whole site, since it takes all the levels of a recursion.
  tiny_functions,
};
inline constexpr int reasons = static_cast<int>(reason::tiny_functions) + 1;

/// With less, a fork or a task costs a good part of what it runs.
inline constexpr nanos least_for_a_function = platform::microsecond;

reason diagnose(const call_facts& call) noexcept;

/// The time that a call would have saved with all the CPUs that others left it.
nanos time_lost(const call_facts& call) noexcept;

/// A few words, which are empty for none.
const char* title_of(reason why) noexcept;

/// What happened in `call`, and what to change. `backend` is its name. Throws std::bad_alloc.
std::string explain(reason why, const call_facts& call, const std::string& backend);

/// Such as "1.25 ms". Throws std::bad_alloc.
std::string in_units(nanos time);

}  // namespace parlane::core
