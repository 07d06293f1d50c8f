#pragma once

#include <parlane/detail/sort.hpp>
#include <parlane/options.hpp>

namespace parlane {
inline namespace v1 {

/// Sorts a random-access range by `compare(a, b)`, and keeps equal items in their order. Items need
/// only be movable. It allocates room for as many again before it moves any. It throws
/// std::bad_alloc, or as parallel_for, and then the range holds all its items in some order, unless
/// it was a move that threw. The schedule and alignment of `opts` do not apply.
/// Without `compare` it sorts by `<`.
template <class Iterator, class Compare = detail::ascending>
void parallel_sort(Iterator first, Iterator last, const options& opts, Compare&& compare = {},
                   detail::call_site site = detail::here()) {
  detail::sort_range<true>(site, first, last, detail::options_access::values(opts), compare,
                           [](auto&... all) { detail::sort_stably(all...); });
}

/// The same, with the default options.
template <class Iterator, class Compare = detail::ascending,
          class = detail::unless_options<Compare>>
void parallel_sort(Iterator first, Iterator last, Compare&& compare = {},
                   detail::call_site site = detail::here()) {
  parlane::parallel_sort(first, last, options(), compare, site);
}

}  // namespace v1
}  // namespace parlane
