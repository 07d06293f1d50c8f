// Acting only once another thread has gone to sleep inside a call. For Linux.
#pragma once

#include <atomic>

#include "function_ref.hpp"

namespace parlane_test {

class sleeper {
 public:
  /// Runs `wait`, which is expected to put this thread to sleep.
  void run(action wait);

  /// For another thread: returns once run() has begun and its thread is asleep.
  void await_sleep() const;

 private:
  std::atomic<int> thread_{0};
};

/// Returns once all of parlane's workers are asleep.
void await_sleeping_workers();

}  // namespace parlane_test
