// What the tests of groups and of streams share.
#pragma once

#include <atomic>
#include <parlane/parlane.hpp>

#include "support/support.hpp"

namespace parlane_test {

/// Runs `check()` with 1, 2 and 5 inter-op threads.
inline void for_each_interop_count(action check) {
  for (const int count : {1, 2, 5}) {
    SCOPED_TRACE(count);
    set_num_interop_threads(count);
    check();
  }
}

/// Counts the exceptions that reach the handler while it lives, and keeps the last one's id.
class unhandled_log {
 public:
  unhandled_log() {
    count = 0;
    set_unhandled_exception_handler([](std::exception_ptr error) {
      last_id = failure_from([&] { std::rethrow_exception(std::move(error)); });
      ++count;
    });
  }
  unhandled_log(const unhandled_log&) = delete;
  unhandled_log& operator=(const unhandled_log&) = delete;
  ~unhandled_log() { set_unhandled_exception_handler(nullptr); }

  static inline std::atomic<int> count{0};
  static inline std::atomic<int> last_id{0};
};

/// Expects a task that is given to `queue` to run in the state of that call: once on another
/// thread, and once inside `wait`, which is called in a loop and in another state.
inline void expect_state_of_the_queuing_call(function_ref<void(action)> queue, action wait) {
  const context_registration registration = register_host_flag();
  std::uint64_t fingerprint = 0;
  int runs = 0;
  const auto task = [&] {
    EXPECT_EQ(get_thread_num(), 0);
    EXPECT_FALSE(in_parallel_region());
    EXPECT_EQ(get_num_threads(), 5);
    EXPECT_EQ(float_fingerprint(), fingerprint);
    EXPECT_EQ(host_flag(), 21);
    ++runs;
  };
  const auto queue_in_state = [&] {
    const scoped_threads count(5);
    const float_mode mode(FE_UPWARD, true);
    const flag_scope flag(21);
    fingerprint = float_fingerprint();
    queue(task);
  };
  queue_in_state();
  wait_for_tasks();
  EXPECT_EQ(runs, 1);

  while_task_threads_are_held([&] {
    queue_in_state();
    const flag_scope flag(3);
    const std::uint64_t own = float_fingerprint();
    parallel_for(0, 2, fixed().threads(2), [&](index_t lane, index_t) {
      if (lane == 1) wait();
      EXPECT_EQ(get_thread_num(), lane);
      EXPECT_EQ(get_num_threads(), 2);
      EXPECT_EQ(float_fingerprint(), own);
      EXPECT_EQ(host_flag(), 3);
    });
    EXPECT_EQ(runs, 2);
  });
}

}  // namespace parlane_test
