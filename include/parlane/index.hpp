#pragma once

#include <parlane/config.h>

#include <cstdint>
#include <type_traits>

namespace parlane {
inline namespace v1 {

/// The type of loop bounds and grains.
using index_t = std::int64_t;

namespace detail {

[[noreturn]] PARLANE_API void refuse_bound(std::uint64_t value);
[[noreturn]] PARLANE_API void refuse_grain(index_t value);

template <class Int>
inline constexpr bool is_index =
    std::is_integral_v<Int> && !std::is_same_v<Int, bool> && sizeof(Int) <= sizeof(index_t);

template <class Int>
constexpr bool exceeds_index([[maybe_unused]] Int value) noexcept {
  static_assert(is_index<Int>, "parlane: bounds, grains and counts must be integers");
  if constexpr (std::is_unsigned_v<Int> && sizeof(Int) == sizeof(index_t)) {
    return value > static_cast<Int>(INT64_MAX);
  } else {
    return false;
  }
}

/// For sizes where "more than fits" means the same as "as large as can be".
template <class Int>
constexpr index_t saturate(Int value) noexcept {
  return exceeds_index(value) ? INT64_MAX : static_cast<index_t>(value);
}

template <class Int>
index_t to_index(Int value) {
  if (exceeds_index(value)) refuse_bound(static_cast<std::uint64_t>(value));
  return static_cast<index_t>(value);
}

/// Stands where the user gave no grain.
inline constexpr index_t no_grain = 0;

template <class Int>
index_t to_grain(Int value) {
  const index_t grain = saturate(value);
  if (grain < 0) refuse_grain(grain);
  return grain == 0 ? 1 : grain;
}

/// The length of a range with `begin <= end`. It can exceed INT64_MAX.
constexpr std::uint64_t length(index_t begin, index_t end) noexcept {
  return static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
}

constexpr index_t advance(index_t begin, std::uint64_t items) noexcept {
  return static_cast<index_t>(static_cast<std::uint64_t>(begin) + items);
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
