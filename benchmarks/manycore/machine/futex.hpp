// The one way to sleep on the machine.
#pragma once

#include <ctime>

namespace manycore {

/// Returns 0, EAGAIN or ETIMEDOUT. The deadline may be `never`.
int futex_wait(const int* word, int expected, double deadline);

/// Returns how many it woke.
int futex_wake(const void* word, int most);

inline double to_ns(const timespec& time) {
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

}  // namespace manycore
