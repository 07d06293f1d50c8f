#pragma once

#include <parlane/detail/reduction.hpp>
#include <parlane/index.hpp>
#include <parlane/options.hpp>

namespace parlane {
inline namespace v1 {

/// Calls `fold(b, e, identity)` once on each `grain`-long leaf of [begin, end), and joins the
/// partials in order with `combine(left, right)`, which must be associative. The bits of the result
/// depend only on the range and the grain. An empty range gives `identity`. Throws as parallel_for.
template <class Begin, class End, class Grain, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(Begin begin, End end, Grain grain, T identity, Fold&& fold,
                                Combine&& combine, detail::call_site site = detail::here()) {
  return detail::reduce_range_at(site, detail::to_index(begin), detail::to_index(end),
                                 detail::to_grain(grain), nullptr, identity, fold, combine);
}

/// The same, with the largest power of two not above the square root of the length as the grain.
template <class Begin, class End, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(Begin begin, End end, T identity, Fold&& fold, Combine&& combine,
                                detail::call_site site = detail::here()) {
  return detail::reduce_range_at(site, detail::to_index(begin), detail::to_index(end),
                                 detail::no_grain, nullptr, identity, fold, combine);
}

/// The same, as `opts` says. Its schedule and alignment do not apply. In code without exceptions,
/// a reduction that is stopped gives `identity`.
template <class Begin, class End, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(Begin begin, End end, const options& opts, T identity, Fold&& fold,
                                Combine&& combine, detail::call_site site = detail::here()) {
  const detail::loop_options& values = detail::options_access::values(opts);
  return detail::reduce_range_at(site, detail::to_index(begin), detail::to_index(end), values.grain,
                                 &values, identity, fold, combine);
}

}  // namespace v1
}  // namespace parlane
