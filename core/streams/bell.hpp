#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "core/platform/futex.hpp"
#include "core/pool/spinner.hpp"
#include "core/settings/settings.hpp"

namespace parlane::core {

/// Tells waiters to look again. A waiter listens, then checks its condition, then waits with what
/// it heard, so a ring in between is not lost.
class bell {
 public:
  [[nodiscard]] std::uint32_t listen() const noexcept { return word_.load() | has_sleeper; }
  [[nodiscard]] bool rang_since(std::uint32_t heard) const noexcept { return listen() != heard; }

  void ring() noexcept {
    std::uint32_t before = word_.load();
    // One step counts the ring and clears the flag.
    while (!word_.compare_exchange_weak(before, (before | has_sleeper) + 1)) {
    }
    if ((before & has_sleeper) != 0) platform::wake_all(word_);
  }

  /// Spins until it rings or `busy(elapsed)` returns true, and returns false if neither comes soon.
  template <class Busy>
  bool spin(std::uint32_t heard, platform::nanos timeout, Busy busy) const noexcept {
    const platform::nanos bound = cpu_count() > 1 ? std::min(spin_bound(), timeout) : 0;
    for (spinner timer; timer.spin(bound);) {
      if (rang_since(heard) || busy(timer.elapsed())) return true;
    }
    return false;
  }

  /// May return early.
  void sleep(std::uint32_t heard, platform::nanos timeout = platform::forever) noexcept {
    if ((word_.fetch_or(has_sleeper) | has_sleeper) == heard) {
      platform::sleep_on(word_, heard, timeout);
    }
  }

  /// Spins, then sleeps. May return early.
  void wait(std::uint32_t heard, platform::nanos timeout = platform::forever) noexcept {
    platform::nanos spun = 0;
    const auto note = [&spun](platform::nanos elapsed) {
      spun = elapsed;
      return false;
    };
    if (spin(heard, timeout, note)) return;
    sleep(heard,
          timeout == platform::forever ? timeout : timeout - std::max<platform::nanos>(spun, 0));
  }

 private:
  static constexpr std::uint32_t has_sleeper = 1;

  /// Twice the number of rings, and the flag.
  std::atomic<std::uint32_t> word_{0};
};

}  // namespace parlane::core
