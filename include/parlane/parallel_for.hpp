#pragma once

#include <parlane/detail/inline_loop.hpp>
#include <parlane/detail/parameters.hpp>
#include <parlane/detail/recording.hpp>
#include <parlane/index.hpp>
#include <parlane/options.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {

namespace detail {

using chunk_fn = void (*)(void* body, index_t begin, index_t end);

/// Runs a non-empty loop. `opts` may be null. Returns false if its stop made it skip work.
PARLANE_API PARLANE_DETAIL_HOT_CALL bool run_for(index_t begin, index_t end, index_t grain,
                                                 chunk_fn run, void* body,
                                                 const loop_options* opts);
PARLANE_API int count_chunks(index_t begin, index_t end, const loop_options& opts);

template <class Body>
void run_chunk(void* body, index_t begin, index_t end) {
  static_cast<void>((*static_cast<Body*>(body))(begin, end));
}

/// Returns as run_for() does.
template <class Body>
bool for_range(index_t begin, index_t end, index_t grain, const loop_options* opts, Body& body) {
  if constexpr (!std::is_invocable_v<Body&, index_t, index_t>) {
    static_assert(sizeof(Body*) == 0, "parlane: the body must be callable as body(begin, end)");
  } else if constexpr (std::is_function_v<Body>) {
    Body* pointer = &body;
    return detail::for_range(begin, end, grain, opts, pointer);
  } else if (begin < end) {
    if (!runs_inline(begin, end, grain, opts)) {
      return run_for(begin, end, grain, &run_chunk<Body>, detail::erase(body), opts);
    }
    const inline_scope scope;
    run_chunk<Body>(detail::erase(body), begin, end);
  }
  return true;
}

/// The same for a loop of the user's, which `function` has begun.
template <class Body>
PARLANE_DETAIL_INLINE void for_range_at(call_site site, const char* function, index_t begin,
                                        index_t end, index_t grain, const loop_options* opts,
                                        Body& body) {
  detail::check_bounds<Body>(begin, end);
  const recorded_call recorded(site, function, call_kind::loop, begin, end, grain, opts);
  if (!detail::for_range(begin, end, grain, opts, body)) report_stop(site);
}

}  // namespace detail

/// Calls `body(b, e)` on disjoint chunks that cover [begin, end), cut at multiples of `grain` from
/// `begin`, and returns when all have run. Rethrows one exception from the body. Throws
/// std::invalid_argument for a negative grain, or a bound that index_t or a parameter of the body
/// cannot hold.
template <class Begin, class End, class Grain, class Body>
void parallel_for(Begin begin, End end, Grain grain, Body&& body,
                  detail::call_site site = detail::here()) {
  detail::for_range_at(site, "parallel_for", detail::to_index(begin), detail::to_index(end),
                       detail::to_grain(grain), nullptr, body);
}

/// The same, with the chunks chosen by timing the body: a cheap loop stays on the caller.
template <class Begin, class End, class Body>
void parallel_for(Begin begin, End end, Body&& body, detail::call_site site = detail::here()) {
  detail::for_range_at(site, "parallel_for", detail::to_index(begin), detail::to_index(end),
                       detail::no_grain, nullptr, body);
}

/// The same, as `opts` says. Throws parlane::cancelled if its stop or poll made it skip work.
template <class Begin, class End, class Body>
void parallel_for(Begin begin, End end, const options& opts, Body&& body,
                  detail::call_site site = detail::here()) {
  const detail::loop_options& values = detail::options_access::values(opts);
  detail::for_range_at(site, "parallel_for", detail::to_index(begin), detail::to_index(end),
                       values.grain, &values, body);
}

/// The number of chunks that the fixed schedule makes of [begin, end) with `opts` and the count
/// now in force; 0 for an empty range. Throws std::invalid_argument for a bound above INT64_MAX.
template <class Begin, class End>
[[nodiscard]] int chunk_count(Begin begin, End end, const options& opts) {
  return detail::count_chunks(detail::to_index(begin), detail::to_index(end),
                              detail::options_access::values(opts));
}

}  // namespace v1
}  // namespace parlane
