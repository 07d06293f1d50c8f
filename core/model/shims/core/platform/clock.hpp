// Stands in for the real clock, whose readings would keep a search from repeating a path.
#pragma once

#include <cstdint>

namespace parlane::platform {

using nanos = std::int64_t;

inline constexpr nanos microsecond = 1000;
inline constexpr nanos millisecond = 1000 * microsecond;
inline constexpr nanos second = 1000 * millisecond;
inline constexpr nanos forever = INT64_MAX;

/// So fast that every bounded spin ends at once.
inline nanos now() noexcept {
  static nanos time = 0;
  return time += millisecond;
}

}  // namespace parlane::platform
