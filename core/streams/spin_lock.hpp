#pragma once

#include <atomic>

#include "core/pool/spinner.hpp"

namespace parlane::core {

/// For a few pointer moves on a hot path. It takes one atomic operation where a mutex takes two.
class spin_lock {
 public:
  void lock() noexcept {
    // Acquire pairs with the release in unlock().
    while (held_.exchange(true, std::memory_order_acquire)) wait_until_free();
  }

  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_until_free() const noexcept {
    for (spinner timer; held_.load(std::memory_order_relaxed);) {
      // Yielding does not help a holder of lower priority.
      if (!timer.spin(tuning::automatic_spin)) platform::nap(tuning::yield_interval);
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace parlane::core
