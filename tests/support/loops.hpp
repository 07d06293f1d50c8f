// Driving loops, and recording what they did.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <mutex>
#include <parlane/parlane.hpp>
#include <string>
#include <vector>

#include "function_ref.hpp"

namespace parlane_test {

using parlane::index_t;
using body_ref = function_ref<void(index_t, index_t)>;

/// Runs `check(count)` with the process's count at 1, 2, 3, 4 and 8, leaving out those below
/// `least`.
void for_each_count(function_ref<void(int)> check, int least = 1);

parlane::options balanced();
parlane::options fixed();

/// Runs `work(lane)` on `count` threads that are all inside one loop at the same time.
void on_every_lane(int count, function_ref<void(int)> work);

/// Runs `work` on a team of `size`. One that comes out smaller does nothing, and is tried again.
void on_a_team_of(int size, function_ref<void(parlane::team&)> work);

/// Runs `work` while another caller's loop holds `count - 1` helpers.
void while_helpers_are_held(int count, action work);

/// Runs `work` while every thread that takes launched tasks is blocked.
void while_task_threads_are_held(action work);

/// Runs `work` in a task that the waiting caller cannot take over, and rethrows its exception.
void in_a_task(action work);

/// Checks loops of both schedules and a reduction against serial results, at the current count.
void expect_loops_work();

/// What the backend's own threads allow. Everything else is the same on all of them.
bool owns_loop_threads();
bool owns_post_threads();
bool owns_task_threads();
bool nested_loops_get_helpers();

struct range {
  index_t begin;
  index_t end;
};
bool operator==(const range& a, const range& b);
std::ostream& operator<<(std::ostream& out, const range& value);

/// `end - begin`, which can exceed INT64_MAX.
std::uint64_t distance(index_t begin, index_t end);

struct chunk : range {
  int lane;
  int thread;
  int count;
  bool in_region;
};

/// A body that records its calls.
class chunk_log {
 public:
  void operator()(index_t begin, index_t end) const;

  /// The calls so far, by `begin`.
  [[nodiscard]] std::vector<chunk> chunks() const;
  [[nodiscard]] std::vector<range> ranges() const;
  [[nodiscard]] std::uint64_t items() const;
  [[nodiscard]] bool all_on(int thread) const;

  /// Expects non-empty chunks that tile [begin, end), cut at multiples of `step` from `begin`.
  void expect_cover(index_t begin, index_t end, std::uint64_t step = 1) const;

  /// Expects the chunks and lanes of the fixed schedule, with the first on this thread.
  void expect_fixed(index_t begin, index_t end, index_t grain, index_t align, int count) const;

 private:
  mutable std::mutex mutex_;
  mutable std::vector<chunk> chunks_;
};

/// Thrown by bodies and tasks. Not a std::exception, so only an exact rethrow preserves it.
struct failure {
  int id;
};

/// The id of the failure that `work` throws, or -1 if it returns.
int failure_from(action work);

/// Expects std::invalid_argument with `value` in its message.
void expect_refused(const std::string& value, action work);

bool contains(const std::string& text, const std::string& part);

/// Expects `part` in get_parallel_info().
void expect_info(const std::string& part);

/// Expects this count, and get_parallel_info() to name where it came from.
void expect_count_from(int count, const std::string& source);
void expect_count_from_the_machine();

}  // namespace parlane_test
