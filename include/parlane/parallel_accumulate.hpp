#pragma once

#include <parlane/detail/phases.hpp>
#include <parlane/per_lane.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

template <class Make>
using accumulator_of = std::decay_t<std::invoke_result_t<Make&>>;

/// A function that returns a new value, as those of parallel_reduce do, would have it dropped.
template <class Function, class... Arguments>
constexpr bool works_in_place() noexcept {
  if constexpr (std::is_invocable_v<Function&, Arguments...>) {
    using result = std::invoke_result_t<Function&, Arguments...>;
    return std::is_void_v<result> || std::is_reference_v<result>;
  } else {
    return false;
  }
}

/// Merges neighbours in rounds, so that many large accumulators do not queue on the caller.
template <class From, class T, class Merge>
void merge_lanes(per_lane<T>& lanes, const loop_options& phase, Merge& merge) {
  const int made = lane_access::pack(lanes);
  for (int gap = 1; gap < made; gap *= 2) {
    const auto merge_pairs = [&](index_t first, index_t last) {
      for (int into = static_cast<int>(first) * 2 * gap; first < last; ++first, into += 2 * gap) {
        merge(lane_access::at(lanes, into), static_cast<From>(lane_access::at(lanes, into + gap)));
      }
    };
    detail::for_range(0, (made + gap - 1) / (2 * gap), no_grain, &phase, merge_pairs);
  }
}

}  // namespace detail

/// Gives each lane that gets work an accumulator from `make()`, calls `fill(accumulator, b, e)` on
/// chunks as parallel_for does, and joins the accumulators with `merge(into, from)`. Which items
/// meet in an accumulator varies, so rounded sums do too. An empty range gives `make()`. Throws as
/// parallel_for, and std::bad_alloc.
template <class Begin, class End, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_accumulate(Begin begin, End end,
                                                               const options& opts, Make&& make,
                                                               Fill&& fill, Merge&& merge) {
  using T = detail::accumulator_of<Make>;
  using from = std::conditional_t<std::is_invocable_v<Merge&, T&, T&&>, T&&, T&>;
  static_assert(detail::works_in_place<Fill, T&, index_t, index_t>(),
                "parlane: fill(accumulator, begin, end) must work in place and return nothing");
  static_assert(detail::works_in_place<Merge, T&, from>(),
                "parlane: merge(into, from) must work in place and return nothing");

  const detail::loop_options& values = detail::options_access::values(opts);
  const index_t first = detail::to_index(begin);
  const index_t last = detail::to_index(end);
  if (first >= last) return make();
  if (detail::runs_inline(first, last, values.grain, &values)) {
    const detail::inline_scope scope;
    T only(make());
    fill(only, first, last);
    return only;
  }

  per_lane<T> lanes;
  detail::as_one_loop(values, [&] {
    detail::loop_options filling = detail::phase_of(values);
    filling.align = values.align;
    filling.schedule = values.schedule;
    const auto body = [&](index_t b, index_t e) { fill(lanes.local(make), b, e); };
    detail::for_range(first, last, values.grain, &filling, body);
    detail::merge_lanes<from>(lanes, detail::phase_of(values), merge);
  });
  return std::move(detail::lane_access::at(lanes, 0));
}

/// The same, cut at multiples of `grain` from `begin`.
template <class Begin, class End, class Grain, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_accumulate(Begin begin, End end, Grain grain,
                                                               Make&& make, Fill&& fill,
                                                               Merge&& merge) {
  return parlane::parallel_accumulate(begin, end, options().grain(grain), make, fill, merge);
}

/// The same, with the chunks chosen by timing.
template <class Begin, class End, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_accumulate(Begin begin, End end, Make&& make,
                                                               Fill&& fill, Merge&& merge) {
  return parlane::parallel_accumulate(begin, end, options(), make, fill, merge);
}

}  // namespace v1
}  // namespace parlane
