// Where loops are cut. Pure arithmetic on lengths, free of overflow for every 64-bit range.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "core/platform/cpu.hpp"

namespace parlane::core {

/// Lanes claim and steal whole units. A loop has at most this many.
inline constexpr std::uint32_t max_units = 1U << 24;

/// `units` units of `unit` items each; the last may be shorter.
struct division {
  std::uint64_t unit;
  std::uint32_t units;
};

/// For `n` of at least 1.
constexpr std::uint64_t divide_up(std::uint64_t n, std::uint64_t by) noexcept {
  return by == 1 ? n : (n - 1) / by + 1;
}

constexpr division divide(std::uint64_t n, std::uint64_t unit) noexcept {
  return {std::min(unit, n), static_cast<std::uint32_t>(divide_up(n, unit))};
}

/// `a * b`, or `limit` if that is less.
constexpr std::uint64_t product_up_to(std::uint64_t a, std::uint64_t b,
                                      std::uint64_t limit) noexcept {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? limit : std::min(product, limit);
}

/// The chunks of the fixed schedule.
constexpr division fixed_division(std::uint64_t n, std::uint64_t grain, std::uint64_t align,
                                  int count) noexcept {
  const std::uint64_t chunks = std::min(static_cast<std::uint64_t>(count), divide_up(n, grain));
  return divide(n, product_up_to(divide_up(divide_up(n, chunks), align), align, n));
}

/// At most `most` units, each a power of two of grains, so that they are subtrees of a reduction.
constexpr division grouped_division(std::uint64_t n, std::uint64_t grain,
                                    std::uint32_t most) noexcept {
  const std::uint64_t grains = divide_up(n, grain);
  if (grains <= most) return {std::min(grain, n), static_cast<std::uint32_t>(grains)};
  const int shift = platform::bit_width((grains - 1) / most);
  return divide(n, product_up_to(grain, std::uint64_t{1} << shift, n));
}

/// The least step that respects both the grain and the alignment, or `n` if that is less.
constexpr std::uint64_t aligned_grain(std::uint64_t n, std::uint64_t grain,
                                      std::uint64_t align) noexcept {
  return align == 1 ? grain : product_up_to(grain / std::gcd(grain, align), align, n);
}

/// The units of the balanced schedule, for a grain from aligned_grain().
constexpr division balanced_division(std::uint64_t n, std::uint64_t grain) noexcept {
  return grouped_division(n, grain, max_units);
}

/// The leaf of a reduction without a grain: the largest power of two not above sqrt(n).
constexpr std::uint64_t default_leaf(std::uint64_t n) noexcept {
  return std::uint64_t{1} << ((platform::bit_width(n) - 1) / 2);
}

/// Rounds `cut` down by less than `slack`, to a multiple of up to 64. Chunks of cheap items then
/// start on vector and cache-line boundaries.
constexpr std::uint32_t tidy(std::uint32_t cut, std::uint32_t slack) noexcept {
  if (slack < 2) return cut;
  return cut & ~((1U << std::min(platform::bit_width(slack) - 1, 6)) - 1);
}

/// The units [first, last).
struct span {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  [[nodiscard]] constexpr std::uint32_t size() const noexcept { return last - first; }
  [[nodiscard]] constexpr bool empty() const noexcept { return first == last; }
};

/// The first `homes` seats each start on a home. The caller's is [0, split), and the others share
/// the rest evenly. None is empty.
struct home_layout {
  std::uint32_t units;
  std::uint32_t split;
  int homes;

  [[nodiscard]] constexpr std::uint32_t start_of(int home) const noexcept {
    if (home <= 1) return home == 1 ? split : 0;
    if (home >= homes) return units;
    const std::uint64_t shared = units - split;
    const auto others = static_cast<std::uint64_t>(homes - 1);
    const std::uint64_t offset = shared * static_cast<std::uint64_t>(home - 1) / others;
    return tidy(split + static_cast<std::uint32_t>(offset),
                static_cast<std::uint32_t>(shared / others / 64));
  }

  [[nodiscard]] constexpr span home(int index) const noexcept {
    return {start_of(index), start_of(index + 1)};
  }

  [[nodiscard]] constexpr int home_of(std::uint32_t unit) const noexcept {
    int low = 0;
    for (int high = homes; high - low > 1;) {
      const int middle = (low + high) / 2;
      (start_of(middle) <= unit ? low : high) = middle;
    }
    return low;
  }
};

/// Shares the units from `done` on, which number at least `homes`. The caller gets `lead` more.
constexpr home_layout lay_out_homes(std::uint32_t units, std::uint32_t done, int homes,
                                    std::uint32_t lead) noexcept {
  if (homes == 1) return {units, units, 1};
  const auto share = static_cast<std::uint32_t>(divide_up(units - done, homes));
  const std::uint32_t split = tidy(done + share + lead, share / 64);
  return {units, std::min(split, units - static_cast<std::uint32_t>(homes - 1)), homes};
}

}  // namespace parlane::core
