// What a thread remembers about the loops it has called. It steers speed and never a result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/platform/clock.hpp"
#include "core/platform/cpu.hpp"
#include "core/tuning.hpp"

namespace parlane::core {

/// A body at lengths within one power of two.
struct site {
  site(std::uintptr_t body, std::uint64_t n) noexcept {
    const int width = platform::bit_width(n);
    const std::uint64_t hash =
        (std::uint64_t{body} * 64 + static_cast<std::uint64_t>(width)) * 0x9e3779b97f4a7c15;
    key = static_cast<std::uint32_t>(hash >> 32) | 1;
    scale = static_cast<std::uint8_t>((n << (64 - width)) >> 56);
  }

  /// Never 0.
  std::uint32_t key;
  /// The leading eight bits of the length.
  std::uint8_t scale;
};

struct cost {
  std::uint32_t key = 0;
  /// Nanoseconds on one thread. It follows a rise at once and a fall slowly, since taking a heavy
  /// loop for a cheap one is the dearer mistake.
  std::uint32_t work = 0;
  std::uint8_t scale = 0;
  /// The caller has lately run the whole loop in less time than is worth sharing.
  bool cheap = false;
  /// Inline runs in a row that were slower than that, but might have been interrupted.
  std::uint8_t doubts = 0;
  std::uint8_t untimed_calls = 0;
  /// Steps by which the caller's home is larger, and recent evidence for more or fewer.
  std::uint8_t lead = 0;
  std::int8_t lead_votes = 0;

  [[nodiscard]] platform::nanos work_at(site where) const noexcept {
    return where.scale == scale ? work : platform::nanos{work} * where.scale / scale;
  }

  void observe(site where, platform::nanos sample) noexcept {
    const platform::nanos faded = scale == 0 ? 0 : work_at(where) * 7 / 8;
    work =
        static_cast<std::uint32_t>(std::min<platform::nanos>(std::max(sample, faded), UINT32_MAX));
    scale = where.scale;
  }
};

class cost_table {
 public:
  /// Null if the site is unknown. Valid until the next add(), which a nested loop may call.
  cost* find(site where) noexcept {
    for (cost& entry : set_of(where)) {
      if (entry.key == where.key) return &entry;
    }
    return nullptr;
  }

  /// The site's entry. A new one pushes out the oldest of its set.
  cost& add(site where) noexcept {
    if (cost* known = find(where)) return *known;
    set& entries = set_of(where);
    std::copy_backward(entries, entries + ways - 1, entries + ways);
    return entries[0] = cost{where.key};
  }

  /// Whether the rest of a cheap loop may skip timing, which would cost as much as the loop. It
  /// may if little time has passed since the last such question, so that what has just run cannot
  /// have been heavy. Now and then it may not, to notice a smaller change.
  bool may_go_untimed(cost& entry) noexcept {
    if (++entry.untimed_calls % 128 == 0) return false;
    // The coarse clock lets a few milliseconds slip by, once.
    if (entry.work < tuning::worth_a_fine_clock) {
      const std::uint32_t before = std::exchange(last_tick_, platform::coarse_tick());
      return last_tick_ == before;
    }
    const platform::nanos before = std::exchange(last_asked_, platform::now());
    return last_asked_ - before < tuning::probe_budget;
  }

 private:
  static constexpr int ways = 4;
  using set = cost[ways];

  set& set_of(site where) noexcept { return sets_[where.key >> 26]; }

  set sets_[64] = {};
  platform::nanos last_asked_ = 0;
  std::uint32_t last_tick_ = 0;
};

}  // namespace parlane::core
