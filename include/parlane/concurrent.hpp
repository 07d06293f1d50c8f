#pragma once

#include <parlane/detail/inline_loop.hpp>
#include <parlane/detail/recording.hpp>
#include <parlane/index.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {

namespace detail {

using job_fn = void (*)(void* body, int index);

PARLANE_API void run_together(index_t count, job_fn run, void* body);

template <class Body>
void run_job(void* body, int index) {
  static_cast<void>((*static_cast<Body*>(body))(index));
}

}  // namespace detail

/// Calls `f(i)` for each i below `count`, on `count` threads at once, so the calls may wait for
/// each other. The caller runs `f(0)`. Returns when all calls have, and rethrows
/// one of their exceptions. Having made no call, throws std::system_error if a thread cannot start,
/// std::bad_alloc, or std::invalid_argument unless `count` is from 1 to 4096.
template <class Int, class F>
void run_concurrent(Int count, F&& f, detail::call_site site = detail::here()) {
  using body = std::remove_reference_t<F>;
  if constexpr (!std::is_invocable_v<body&, int>) {
    static_assert(sizeof(body*) == 0, "parlane: run_concurrent() needs a callable f(int)");
  } else if constexpr (std::is_function_v<body>) {
    parlane::run_concurrent(count, &f, site);
  } else {
    const index_t calls = detail::to_index(count);
    const detail::recorded_call recorded(site, "run_concurrent", detail::call_kind::unjudged, 0,
                                         calls, 1, nullptr);
    detail::run_together(calls, &detail::run_job<body>, detail::erase(f));
  }
}

}  // namespace v1
}  // namespace parlane
