#pragma once

#include <functional>
#include <parlane/detail/lane_table.hpp>
#include <parlane/detail/phases.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

template <class Make>
using accumulator_of = std::decay_t<std::invoke_result_t<Make&>>;

/// Whether `F` has this signature, or is generic and can have it.
template <class F, class Signature, class = void>
inline constexpr bool has_signature = false;
template <class F, class... Parameters>
inline constexpr bool has_signature<
    F, void(Parameters...),
    std::void_t<decltype(static_cast<void (F::*)(Parameters...) const>(&F::operator()))>> = true;

template <class F, class T, class... Others>
struct takes_by_value
    : std::bool_constant<has_signature<F, void(T, std::decay_t<Others>...)> ||
                         has_signature<F, void(T, const std::decay_t<Others>&...)> ||
                         has_signature<F, void(T, std::decay_t<Others>&...)>> {};

/// Whether a copy of a `T` shares nothing with it, unlike that of a pointer or a view.
template <class T, class = void>
inline constexpr bool owns_its_value = std::is_arithmetic_v<T>;
template <class T>
inline constexpr bool owns_its_value<T, std::void_t<typename T::allocator_type>> = true;

/// A function that returns a new value, as those of parallel_reduce do, would have it dropped.
/// So would one that changes a copy of a number or a container.
template <class Function, class Into, class... Others>
constexpr bool works_in_place() noexcept {
  if constexpr (std::is_invocable_v<Function&, Into, Others...>) {
    using result = std::invoke_result_t<Function&, Into, Others...>;
    using first = parameter<Function, type_list<>, Into, type_list<Others...>>;
    using T = std::decay_t<Into>;
    constexpr bool copies =
        std::conjunction_v<std::bool_constant<owns_its_value<T>>,
                           takes_by_value<std::remove_const_t<Function>, T, Others...>> ||
        (std::is_arithmetic_v<T> && first::template is<any_number>);
    return !copies && (std::is_void_v<result> || std::is_reference_v<result>);
  } else {
    return false;
  }
}

/// Merges neighbours in rounds, so that many large accumulators do not queue on the caller.
template <class From, class Accumulators, class Merge>
void merge_in_rounds(Accumulators& all, index_t made, const loop_options& phase, Merge& merge) {
  for (index_t gap = 1; gap < made; gap *= 2) {
    const auto merge_pairs = [&](index_t first, index_t last) {
      for (index_t into = first * 2 * gap; first < last; ++first, into += 2 * gap) {
        std::invoke(merge, all[into], static_cast<From>(all[into + gap]));
      }
    };
    if (!detail::for_range(0, (made + gap - 1) / (2 * gap), no_grain, &phase, merge_pairs)) return;
  }
}

/// One accumulator for each lane, whatever chunks it gets.
template <class T>
class lane_accumulators {
 public:
  /// The one that the calling lane is to fill with a chunk.
  template <class Make>
  T& for_chunk(Make& make, index_t /*begin*/, index_t /*end*/) {
    return lanes_.value_of(lanes_.table.own(), make);
  }

  /// After the loop: numbers them from 0 in the order of merging, and returns how many there are.
  index_t line_up() noexcept { return lanes_.table.pack(); }
  T& operator[](index_t i) noexcept { return lanes_.value_at(lanes_.table[static_cast<int>(i)]); }

 private:
  lane_values<T> lanes_;
};

/// `Accumulators` is like lane_accumulators, and decides which chunks share an accumulator.
template <template <class> class Accumulators, class Make, class Fill, class Merge>
accumulator_of<Make> accumulate_in(call_site site, const char* function, index_t first,
                                   index_t last, const loop_options& opts, Make& make, Fill& fill,
                                   Merge& merge) {
  using T = accumulator_of<Make>;
  using from = std::conditional_t<std::is_invocable_v<Merge&, T&, T&&>, T&&, T&>;
  static_assert(works_in_place<Fill, T&, index_t, index_t>(),
                "parlane: fill(accumulator, begin, end) must work in place and return nothing");
  static_assert(works_in_place<Merge, T&, from>(),
                "parlane: merge(into, from) must work in place and return nothing");
  static_assert(!parameter<Merge, type_list<T&>, from, type_list<>>::is_narrow(),
                "parlane: merge's last parameter cannot hold the accumulator's type");

  detail::check_bounds<Fill>(first, last, type_list<T&>());
  const recorded_call recorded(site, function, call_kind::loop, first, last, opts.grain, &opts);
  if (first >= last) return make();
  if (runs_inline(first, last, opts.grain, &opts)) {
    const inline_scope scope;
    T only(make());
    std::invoke(fill, only, first, last);
    return only;
  }

  Accumulators<T> all;
  const bool is_complete = detail::as_one_loop(opts, [&] {
    const loop_options filling = main_phase_of(opts);
    const auto body = [&](index_t b, index_t e) {
      std::invoke(fill, all.for_chunk(make, b, e), b, e);
    };
    if (!detail::for_range(first, last, opts.grain, &filling, body)) return;
    detail::merge_in_rounds<from>(all, all.line_up(), phase_of(opts), merge);
  });
  if (is_complete) return std::move(all[0]);
  report_stop(site);
  return make();
}

}  // namespace detail

/// Gives each lane that gets work an accumulator from `make()`, calls `fill(accumulator, b, e)` on
/// chunks as parallel_for does, and joins the accumulators with `merge(into, from)`. Which items
/// meet in an accumulator varies, so rounded sums do too. An empty range gives `make()`. Throws as
/// parallel_for, and std::bad_alloc.
template <class Begin, class End, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_accumulate(
    Begin begin, End end, const options& opts, Make&& make, Fill&& fill, Merge&& merge,
    detail::call_site site = detail::here()) {
  return detail::accumulate_in<detail::lane_accumulators>(
      site, "parallel_accumulate", detail::to_index(begin), detail::to_index(end),
      detail::options_access::values(opts), make, fill, merge);
}

/// The same, cut at multiples of `grain` from `begin`.
template <class Begin, class End, class Grain, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_accumulate(
    Begin begin, End end, Grain grain, Make&& make, Fill&& fill, Merge&& merge,
    detail::call_site site = detail::here()) {
  return parlane::parallel_accumulate(begin, end, options().grain(grain), make, fill, merge, site);
}

/// The same, with the chunks chosen by timing.
template <class Begin, class End, class Make, class Fill, class Merge>
[[nodiscard]] detail::accumulator_of<Make> parallel_accumulate(
    Begin begin, End end, Make&& make, Fill&& fill, Merge&& merge,
    detail::call_site site = detail::here()) {
  return parlane::parallel_accumulate(begin, end, options(), make, fill, merge, site);
}

}  // namespace v1
}  // namespace parlane
