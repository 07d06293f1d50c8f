#pragma once

#include <algorithm>
#include <cstdint>

#include "core/loops/partition.hpp"
#include "core/platform/clock.hpp"
#include "core/tuning.hpp"

namespace parlane::core {

enum class pace : std::uint8_t {
  /// Chunks of one size, for a loop too short to pay for reading the clock.
  steady,
  /// Each chunk twice the one before, for a loop that the caller will probably run alone.
  doubling,
  /// From one unit up, as fast as the clock shows that items are light.
  timed,
  /// The same, but always short.
  stoppable,
};

/// Decides how much one lane claims at a time. What it has claimed nobody can take over, so large
/// claims risk swallowing the heavy items, and small ones cost calls.
class pacer {
 public:
  /// `size` is the first size, or the largest if the pace is timed.
  pacer(pace kind, std::uint32_t size) noexcept
      : kind_(kind), largest_(size), size_(is_timed() ? 1 : size) {}

  /// Where the next chunk of `left`, which is not empty, ends.
  [[nodiscard]] std::uint32_t cut(span left) const noexcept {
    // Timed chunks halve towards the end, so that the lanes finish together.
    const std::uint32_t size =
        is_timed() ? std::min(size_, std::max(left.size() / 2, smallest_)) : size_;
    if (left.size() <= size + size / 3) return left.last;
    return tidy(left.first + size, size / 4);
  }

  /// Before the first chunk of a new span, whose items may be heavier.
  void slow_down() noexcept {
    if (is_timed()) size_ = smallest_;
  }

  void start_clock() noexcept {
    if (is_timed()) last_ = platform::now();
  }

  void finished(std::uint32_t units) noexcept {
    if (kind_ == pace::doubling) size_ = std::min(2 * size_, max_units);
    if (!is_timed()) return;

    const platform::nanos now = platform::now();
    const platform::nanos took = std::max<platform::nanos>(now - last_, 1);
    last_ = now;
    spent_ += took;
    // An aim that grows with the time spent bounds the number of calls, whatever each one costs.
    platform::nanos aim = std::max(4 * tuning::shortest_timed_chunk, spent_ / 4);
    aim = std::min(aim, kind_ == pace::stoppable ? tuning::stoppable_chunk : platform::second);

    const std::uint32_t growth = kind_ == pace::stoppable ? 2 : 8;
    const platform::nanos limit = std::min(growth * std::max(units, size_), largest_);
    size_ = static_cast<std::uint32_t>(std::clamp<platform::nanos>(units * aim / took, 1, limit));
    smallest_ = static_cast<std::uint32_t>(
        std::clamp<platform::nanos>(units * tuning::shortest_timed_chunk / took, 1, size_));
  }

  /// The time in chunks so far; 0 unless the pace is timed.
  [[nodiscard]] platform::nanos spent() const noexcept { return spent_; }

 private:
  [[nodiscard]] bool is_timed() const noexcept { return kind_ >= pace::timed; }

  pace kind_;
  std::uint32_t largest_;
  std::uint32_t size_;
  std::uint32_t smallest_ = 1;
  platform::nanos last_ = 0;
  platform::nanos spent_ = 0;
};

}  // namespace parlane::core
