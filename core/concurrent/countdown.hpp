#pragma once

#include <atomic>
#include <cstdint>

#include "core/platform/futex.hpp"
#include "core/pool/spinner.hpp"

namespace parlane::core {

/// Lets threads wait until a count has fallen to 0. A waiter may then destroy it at once.
class countdown {
 public:
  explicit countdown(std::uint32_t count = 0) noexcept : word_(count * one) {}

  /// Only before anybody waits.
  void raise() noexcept { word_.fetch_add(one); }

  void lower() noexcept {
    // A wake-up uses only the word's address.
    if (word_.fetch_sub(one) == (one | has_sleeper)) platform::wake_all(word_);
  }

  void wait(platform::nanos spin) noexcept {
    for (spinner timer; word_.load() >= one;) {
      if (timer.spin(spin)) continue;
      const std::uint32_t seen = word_.fetch_or(has_sleeper) | has_sleeper;
      if (seen >= one) platform::sleep_on(word_, seen);
    }
  }

 private:
  static constexpr std::uint32_t has_sleeper = 1;
  static constexpr std::uint32_t one = 2;

  std::atomic<std::uint32_t> word_;
};

}  // namespace parlane::core
