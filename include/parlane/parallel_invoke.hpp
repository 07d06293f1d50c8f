#pragma once

#include <parlane/parallel_for.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {

namespace detail {

/// A callable with its type erased.
struct forked {
  void (*run)(void* callable);
  void* callable;
};

/// Runs at least two, as the items of a loop, and returns as run_for() does. `opts` may be null.
PARLANE_API PARLANE_DETAIL_HOT_CALL bool run_fork(const forked* functions, int count,
                                                  const loop_options* opts);
/// The same for a call of the user's. Core records it and reports a stop, which keeps a recursion's
/// frames small.
PARLANE_API PARLANE_DETAIL_HOT_CALL void run_fork_at(const forked* functions, int count,
                                                     const loop_options* opts, call_site site);

template <class F>
forked fork_of(F& f) noexcept {
  if constexpr (std::is_function_v<F>) {
    return {[](void* own) { static_cast<void>(reinterpret_cast<F*>(own)()); },
            reinterpret_cast<void*>(&f)};
  } else {
    return {[](void* own) { static_cast<void>((*static_cast<F*>(own))()); }, detail::erase(f)};
  }
}

template <class... Functions>
constexpr bool can_invoke() noexcept {
  constexpr bool can = (std::is_invocable_v<Functions&> && ...);
  static_assert(can, "parlane: parallel_invoke() needs callables that take no arguments");
  return can;
}

template <class... Functions>
bool invoke_all([[maybe_unused]] const loop_options* opts, Functions&... functions) {
  if constexpr (!can_invoke<Functions...>() || sizeof...(Functions) == 0) {
    return true;
  } else if constexpr (sizeof...(Functions) == 1) {
    const auto body = [&](index_t, index_t) { (static_cast<void>(functions()), ...); };
    return detail::for_range(0, 1, 1, opts, body);
  } else {
    const forked all[] = {detail::fork_of(functions)...};
    return run_fork(all, sizeof...(Functions), opts);
  }
}

template <class... Arguments>
inline constexpr bool has_options = (std::is_same_v<std::decay_t<Arguments>, options> || ...);

/// The first of several functions. No default argument can follow those, so it notes the place.
/// It does without here(), whose temporaries would be in each frame of an unoptimised recursion.
struct first_function {
  template <class F, class = std::enable_if_t<!has_options<F> &&
                                              !std::is_same_v<std::decay_t<F>, first_function>>>
  first_function(F&& f, const char* file = PARLANE_DETAIL_FILE, int line = PARLANE_DETAIL_LINE,
                 int has_exceptions = PARLANE_DETAIL_HAS_EXCEPTIONS) noexcept
      : site{file, line, has_exceptions} {
    if constexpr (can_invoke<std::remove_reference_t<F>>()) erased = detail::fork_of(f);
  }

  forked erased{};
  call_site site;
};

}  // namespace detail

/// Calls each function once, as the items of one loop, and returns when all have run. They are not
/// copied, and must not wait for each other. Throws as parallel_for.
template <class Second, class... Others>
std::enable_if_t<!detail::has_options<Second, Others...>> parallel_invoke(
    const detail::first_function& first, Second&& second, Others&&... others) {
  if constexpr (detail::can_invoke<Second, Others...>()) {
    const detail::forked all[] = {first.erased, detail::fork_of(second),
                                  detail::fork_of(others)...};
    detail::run_fork_at(all, 2 + sizeof...(Others), nullptr, first.site);
  }
}

/// The same, as `opts` says. Its grain does not apply.
template <class Second, class... Others>
void parallel_invoke(const options& opts, const detail::first_function& first, Second&& second,
                     Others&&... others) {
  if constexpr (detail::can_invoke<Second, Others...>()) {
    const detail::forked all[] = {first.erased, detail::fork_of(second),
                                  detail::fork_of(others)...};
    detail::run_fork_at(all, 2 + sizeof...(Others), &detail::options_access::values(opts),
                        first.site);
  }
}

/// The same for one function, or none.
template <class... Functions>
std::enable_if_t<sizeof...(Functions) <= 1 && !detail::has_options<Functions...>> parallel_invoke(
    Functions&&... functions) {
  detail::invoke_all(nullptr, functions...);
}

/// The same for one function, as `opts` says.
template <class F>
void parallel_invoke(const options& opts, F&& f, detail::call_site site = detail::here()) {
  if (!detail::invoke_all(&detail::options_access::values(opts), f)) detail::report_stop(site);
}

/// The same for none.
inline void parallel_invoke(const options& /*opts*/) noexcept {}

}  // namespace v1
}  // namespace parlane
