#pragma once

#include <parlane/detail/scan.hpp>
#include <parlane/options.hpp>
#include <utility>

namespace parlane {
inline namespace v1 {

/// Sets `out[i]` to `first[0]` to `first[i]` joined in order by `op`, which must be associative,
/// and returns the end of the output. Iterators are random-access, and `out` is `first` or apart
/// from the input. Sums have the common type of input and output, and their bits depend only on the
/// input and the grain. The schedule and alignment of `opts` do not apply. Throws as parallel_for,
/// and then leaves valid but unspecified values in the output. Without `op` it adds.
template <class In, class Out, class Op = detail::add>
Out parallel_inclusive_scan(In first, In last, Out out, const options& opts, Op&& op = {},
                            detail::call_site site = detail::here()) {
  return detail::scan_range(site, first, last, out, opts, op);
}

/// The same, with the default options.
template <class In, class Out, class Op = detail::add, class = detail::unless_options<Op>>
Out parallel_inclusive_scan(In first, In last, Out out, Op&& op = {},
                            detail::call_site site = detail::here()) {
  return detail::scan_range(site, first, last, out, options(), op);
}

/// As parallel_inclusive_scan, but `out[i]` joins `initial` and the items before `first[i]`. The
/// type of `initial` counts towards that of the sums.
template <class In, class Out, class T, class Op = detail::add>
Out parallel_exclusive_scan(In first, In last, Out out, const options& opts, T initial,
                            Op&& op = {}, detail::call_site site = detail::here()) {
  return detail::scan_range(site, first, last, out, opts, op, initial);
}

/// The same, with the default options.
template <class In, class Out, class T, class Op = detail::add, class = detail::unless_options<T>>
Out parallel_exclusive_scan(In first, In last, Out out, T initial, Op&& op = {},
                            detail::call_site site = detail::here()) {
  return parlane::parallel_exclusive_scan(first, last, out, options(), std::move(initial), op,
                                          site);
}

}  // namespace v1
}  // namespace parlane
