#pragma once

#include <parlane/parallel_for.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {

namespace detail {

/// As run_for() over [0, count) with a grain of 1, for a count of at least 2.
PARLANE_API PARLANE_DETAIL_HOT_CALL void run_fork(int count, chunk_fn run, void* body,
                                                  const loop_options* opts);

template <class... Functions>
void invoke_all(const loop_options* opts, Functions&... functions) {
  if constexpr (!(std::is_invocable_v<Functions&> && ...)) {
    static_assert(sizeof...(Functions) == 0,
                  "parlane: parallel_invoke() needs callables that take no arguments");
  } else if constexpr (sizeof...(Functions) != 0) {
    const auto body = [&](index_t begin, index_t end) {
      for (; begin < end; ++begin) {
        index_t position = 0;
        ((position++ == begin ? static_cast<void>(functions()) : void()), ...);
      }
    };
    if constexpr (sizeof...(Functions) == 1) {
      detail::for_range(0, 1, 1, opts, body);
    } else {
      run_fork(sizeof...(Functions), &run_chunk<decltype(body)>, detail::erase(body), opts);
    }
  }
}

template <class... Arguments>
inline constexpr bool has_options = (std::is_same_v<std::decay_t<Arguments>, options> || ...);

}  // namespace detail

/// Calls each function once, as the items of one loop, and returns when all have run. They are not
/// copied, and must not wait for each other. Throws as parallel_for.
template <class... Functions>
std::enable_if_t<!detail::has_options<Functions...>> parallel_invoke(Functions&&... functions) {
  detail::invoke_all(nullptr, functions...);
}

/// The same, as `opts` says. Its grain does not apply.
template <class... Functions>
void parallel_invoke(const options& opts, Functions&&... functions) {
  detail::invoke_all(&detail::options_access::values(opts), functions...);
}

}  // namespace v1
}  // namespace parlane
