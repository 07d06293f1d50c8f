// Forcing and observing interleavings. No wait here is endless: a late one fails the test.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "function_ref.hpp"

namespace parlane_test {

/// Seconds that one test may take: PARLANE_TEST_TIMEOUT, or 60. One wait may take a third of it.
int test_timeout();

/// Opens after `count` arrivals.
class latch {
 public:
  explicit latch(int count = 1) : missing_(count) {}
  void arrive();
  void wait();
  void arrive_and_wait();

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  int missing_;
};

/// Polls until `condition` holds, and returns false if it never does.
[[nodiscard]] bool eventually(function_ref<bool()> condition);

/// Stands for heavy work, or gives a wrong implementation time to show itself. A correct one
/// must pass however long this takes.
void pause_us(long microseconds);

/// Names the calling thread. Unlike std::thread::id, a number is never used again.
int this_thread();

/// Runs `work(i)` on `count` new application threads, released together, and joins them.
void on_threads(int count, function_ref<void(int)> work);

/// Runs `here` on this thread and `elsewhere` on a new one, and returns when both have.
void side_by_side(action here, action elsewhere);

/// A level that rises and falls, and the highest that it has been.
class gauge {
 public:
  void raise();
  void lower() { --level_; }
  [[nodiscard]] int level() const { return level_; }
  [[nodiscard]] int peak() const { return peak_; }

 private:
  std::atomic<int> level_{0};
  std::atomic<int> peak_{0};
};

}  // namespace parlane_test
