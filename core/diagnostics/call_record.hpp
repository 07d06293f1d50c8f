// One public call can run many loops on many threads. These types gather its measurements while it
// runs, for the profile and the trace. README.md in this folder explains the method.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <parlane/detail/recording.hpp>

#include "core/diagnostics/barrier_waits.hpp"
#include "core/diagnostics/tally.hpp"

namespace parlane {
namespace core {

using detail::call_record;

/// Sums the time that threads spend in the bodies of one loop or call. Each thread adds to it when
/// a body ends. Relaxed operations are enough, because the sums are read after the loop has joined.
struct meter {
  static constexpr int words = 4;

  /// The time in bodies, summed over all threads.
  std::atomic<platform::nanos> busy{0};
  std::atomic<std::uint64_t> bodies{0};
  /// When the first body began on a helper, or 0 if none has.
  std::atomic<platform::nanos> first_help{0};
  /// Roughly when the last body ended. Threads may store their times out of order.
  std::atomic<platform::nanos> last_end{0};
  std::atomic<platform::nanos> longest{0};
  /// The range of the longest body. If two bodies end together, each may supply one bound.
  std::atomic<index_t> longest_begin{0};
  std::atomic<index_t> longest_end{0};
  /// A bit for each thread that has run a body, indexed by its number modulo the number of bits.
  std::atomic<std::uint64_t> threads[words] = {};
};

/// A loop that starts inside a body must count towards the calls around it. So each thread has a
/// current frame, which says for which call the thread is working.
struct metered_frame {
  /// The innermost recorded call, or null outside any.
  call_record* call = nullptr;
  /// The meter that gets this frame's time, or null if the call is not measured.
  meter* body_meter = nullptr;
  /// Loops that start in this frame are the call's own, and not nested in one of its bodies. The
  /// call's diagnosis uses the longest of them.
  bool is_top_level = false;
  /// The number of the thread that began the loop.
  unsigned caller = 0;
  /// Added to the frame's elapsed time to give its busy time. Waiting lowers it, and the work of
  /// helpers in nested loops raises it.
  platform::nanos correction = 0;
};

}  // namespace core

/// Holds what is known about one public call until the call ends and is added to the profile. A
/// task_scope keeps one record for its whole life, and reuses it for each wait.
struct detail::call_record {
  core::origin from;
  core::call_conditions conditions;
  core::nesting depth = core::nesting::outermost;
  /// Detects recursion. Holds the hashes of the enclosing call sites and this one, outermost first,
  /// as far as there is room.
  std::array<std::uint32_t, 6> sites{};
  /// The calling thread's sums for this site. Null for a task_scope, which any thread may wait for.
  core::tally_entry* entry = nullptr;
  /// How many calls this one stands for in the profile, or 0 if its bodies are not timed.
  int weight = 1;
  unsigned caller = 0;
  /// When the call began. For a task_scope it is 0 from the end of a wait until a thread adds a
  /// task.
  std::atomic<platform::nanos> start{0};

  // A task_scope does not use the fields in this group.
  index_t begin = 0;
  index_t end = 0;
  /// The frame to restore when the call ends.
  core::metered_frame outer;
  /// The longest of the call's own loops.
  core::loop_facts loop;
  /// Whether the call has run a loop of its own, measured or not.
  bool has_loop = false;
  /// The forks of the same line inside this one that had no records.
  std::uint64_t inner_forks = 0;
  /// For a team that is measured; otherwise null.
  std::unique_ptr<core::barrier_waits> barriers;

  core::meter bodies;
};

namespace core {

inline constexpr auto relaxed = std::memory_order_relaxed;

inline thread_local metered_frame current_frame;
inline thread_local bool in_metered_task = false;
/// The number of launched tasks that are running. Each also counts in active_calls().
inline std::atomic<int> metered_tasks{0};

/// The time from `start` to `now`, but at least 0, since the clock may jump when a thread changes
/// CPU.
inline nanos since(nanos start, nanos now) noexcept { return std::max<nanos>(now - start, 0); }

inline std::uint64_t items_in(index_t begin, index_t end) noexcept {
  return begin < end ? detail::length(begin, end) : 0;
}

/// Notes that the thread numbered `number` has worked for the meter's loop or call.
void add_thread(meter& to, unsigned number) noexcept;

/// Credits a finished loop or call to the calling thread's frame. Its `busy` time replaces the
/// `time` that the thread spent on it, and the threads in `inner` count for the frame too.
void credit_to_frame(const meter& inner, nanos busy, nanos time) noexcept;

/// Allocates a call's record. Returns null if nothing is being recorded, or memory has run out.
call_record* make_record(const origin& from, call_kind kind,
                         const detail::loop_options* opts) noexcept;

/// Makes a record as make_record() does, and begins the call on this thread. detail::close_call()
/// ends the call and frees the record.
call_record* open_record(const origin& from, call_kind kind, index_t begin, index_t end,
                         index_t grain, const detail::loop_options* opts) noexcept;

/// How many of the `active` calls and tasks compete for CPUs with a call on this thread, including
/// that call. A launched task may only be waiting, so tasks count only against a call in a task.
int competing_callers(int active) noexcept;

call_facts facts_of(const call_record& record, nanos time, nanos busy, const meter& bodies,
                    const loop_facts& loop) noexcept;

/// Adds a finished call to its row of the profile. For a task_scope, `before_wait` is how long
/// tasks ran before the wait began.
void count_call(const call_record& record, std::uint64_t items, const call_facts& facts,
                nanos before_wait) noexcept;

}  // namespace core
}  // namespace parlane
