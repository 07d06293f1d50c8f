// parlane's loops for the kernels of a PyTorch extension, in place of at::parallel_for and
// at::parallel_reduce.
//
// In a body, at::get_thread_num() differs between running chunks, and is below what
// at::get_num_threads() gave before the loop. Tensor operations run on the body's own thread, with
// the caller's grad mode and the rest of its at::ThreadLocalState.
#pragma once

#include <parlane/adapters/detail/libtorch_call.hpp>
#include <parlane/parallel_for.hpp>
#include <parlane/parallel_reduce.hpp>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace libtorch {

/// Runs a balanced loop in a PyTorch extension, in place of at::parallel_for.
///
///     libtorch::parallel_for(0, rows, [&](int64_t begin, int64_t end) { ... });
///
/// It is parlane::parallel_for() on at::get_num_threads() threads, or on fewer if `opts` say so. So
/// `torch.set_num_threads` holds. Link plain parlane, and not `parlane-aten`. The OpenMP backend
/// shares libtorch's threads. On the others, libtorch's idle threads may spin on the CPUs that
/// parlane needs.
///
/// - In a body, at::get_thread_num() differs between running chunks, and is below what
///   at::get_num_threads() gave before the loop. Size buffers before the loop, since that may give
///   1 inside. A thread may get several chunks, so add to its buffer and do not assign to it.
/// - Tensor operations run on the body's own thread, and a nested loop is serial. As in ATen, a
///   loop of one chunk leaves its threads to them.
/// - A body has the caller's at::ThreadLocalState, with its grad mode and `InferenceMode`. Release
///   the GIL around a loop whose tensors may call Python.
///
/// Throws what parlane::parallel_for() throws, including a body's c10::Error.
template <class Begin, class End, class Body>
void parallel_for(Begin begin, End end, const options& opts, Body&& body,
                  detail::caller_site site = detail::here()) {
  const index_t first = detail::to_index(begin);
  const index_t last = detail::to_index(end);
  detail::check_bounds<std::remove_reference_t<Body>>(first, last);
  const detail::libtorch_call call(first, last, opts);
  auto chunk = [&](index_t b, index_t e) { call.run([&] { static_cast<void>(body(b, e)); }); };
  const detail::recorded_call recorded(site, "libtorch::parallel_for", detail::call_kind::loop,
                                       first, last, call.values.grain, &call.values, body);
  if (!detail::for_range(first, last, call.values.grain, &call.values, chunk))
    detail::report_stop(site);
}

/// libtorch::parallel_for() with a grain, in which 0 means 1.
template <class Begin, class End, class Grain, class Body>
void parallel_for(Begin begin, End end, Grain grain, Body&& body,
                  detail::caller_site site = detail::here()) {
  libtorch::parallel_for(begin, end, options().grain(grain), body, site);
}

/// libtorch::parallel_for() with chunks that parlane chooses by timing the body.
template <class Begin, class End, class Body>
void parallel_for(Begin begin, End end, Body&& body, detail::caller_site site = detail::here()) {
  libtorch::parallel_for(begin, end, options(), body, site);
}

/// Runs a reduction in a PyTorch extension, in place of at::parallel_reduce.
///
/// It is parlane::parallel_reduce() with the threads and the state of libtorch::parallel_for().
/// Unlike ATen's, the result has the same bits at every thread count.
///
/// Throws what parlane::parallel_reduce() throws.
template <class Begin, class End, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(Begin begin, End end, const options& opts, T identity, Fold&& fold,
                                Combine&& combine, detail::caller_site site = detail::here()) {
  const index_t first = detail::to_index(begin);
  const index_t last = detail::to_index(end);
  using plain_fold = std::remove_reference_t<Fold>;
  static_assert(detail::check_reduction<T, plain_fold, std::remove_reference_t<Combine>>());
  detail::check_fold_bounds<T, plain_fold>(first, last);
  const detail::libtorch_call call(first, last, opts);
  auto leaf = [&](index_t b, index_t e, T start) {
    return call.run([&] { return static_cast<T>(fold(b, e, std::move(start))); });
  };
  auto join = [&](T&& left, T&& right) {
    return call.run(
        [&] { return static_cast<T>(std::invoke(combine, std::move(left), std::move(right))); });
  };
  const detail::recorded_call recorded(site, "libtorch::parallel_reduce", detail::call_kind::loop,
                                       first, last, call.values.grain, &call.values, fold);
  return detail::reduce_range(site, first, last, call.values.grain, &call.values, identity, leaf,
                              join);
}

/// libtorch::parallel_reduce() with a grain. As in ATen that is only the least length of a leaf, so
/// a grain of 0 or 1 does not call `fold` for each item.
template <class Begin, class End, class Grain, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(Begin begin, End end, Grain grain, T identity, Fold&& fold,
                                Combine&& combine, detail::caller_site site = detail::here()) {
  const index_t leaf = detail::libtorch_leaf(detail::to_index(begin), detail::to_index(end),
                                             detail::to_grain(grain));
  return libtorch::parallel_reduce(begin, end, options().grain(leaf), std::move(identity), fold,
                                   combine, site);
}

/// libtorch::parallel_reduce() with the default grain.
template <class Begin, class End, class T, class Fold, class Combine>
[[nodiscard]] T parallel_reduce(Begin begin, End end, T identity, Fold&& fold, Combine&& combine,
                                detail::caller_site site = detail::here()) {
  return libtorch::parallel_reduce(begin, end, options(), std::move(identity), fold, combine, site);
}

}  // namespace libtorch
}  // namespace v1
}  // namespace parlane
