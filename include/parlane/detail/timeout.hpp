#pragma once

#include <chrono>
#include <cstdint>

namespace parlane {
inline namespace v1 {
namespace detail {

/// A timeout in nanoseconds, never negative.
template <class Rep, class Period>
std::int64_t to_timeout(std::chrono::duration<Rep, Period> timeout) {
  // By way of double, so that duration::max() cannot overflow.
  const double wanted = std::chrono::duration<double, std::nano>(timeout).count();
  const double longest = 4e18;
  const double bounded = wanted > longest ? longest : wanted;
  return bounded > 0 ? static_cast<std::int64_t>(bounded) : 0;
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
