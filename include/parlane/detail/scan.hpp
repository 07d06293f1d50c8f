// What both scans begin with: the type of their sums, and the length of their leaves.
#pragma once

#include <cstddef>
#include <functional>
#include <parlane/detail/parameters.hpp>
#include <parlane/detail/scanners.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace detail {

/// A scan with its types erased. Each step takes a range of leaves' numbers.
struct scan_steps {
  std::size_t item_size;
  void (*prepare)(void* self, index_t leaves);
  chunk_fn scan;
  chunk_fn chain;
  chunk_fn offset;
};

/// What a scan's bits allow its leaves to be.
enum leaf_rule : index_t {
  /// A sum of floating-point numbers, whose `op` is never heavy.
  one_grain = 0,
  /// Longer than a tiny grain, by a rule that follows from the number of items alone.
  not_tiny = 1,
  /// A sum of integers, for which every order gives the same.
  any_length = 2,
};

/// Scans `items > 0` items. `leaf` holds a leaf_rule, and is set to the length of a leaf before the
/// first step. Returns as run_for() does.
PARLANE_API bool run_scan(index_t items, const scan_steps& steps, void* self, index_t& leaf,
                          const loop_options& opts);

template <class Scanner, auto Step>
void each_leaf(void* erased, index_t first, index_t last) {
  Scanner& self = *static_cast<Scanner*>(erased);
  for (; first < last; ++first) {
    const index_t begin = first * self.leaf;
    (self.*Step)(begin, begin + lesser(self.leaf, self.items - begin));
  }
}

template <class Scanner>
bool run_scanner(Scanner&& scan, std::size_t item_size, const loop_options& opts) {
  const scan_steps steps{
      item_size, [](void* self, index_t leaves) { static_cast<Scanner*>(self)->prepare(leaves); },
      &each_leaf<Scanner, &Scanner::scan_leaf>, &each_leaf<Scanner, &Scanner::chain_leaf>,
      &each_leaf<Scanner, &Scanner::offset_leaf>};
  return run_scan(scan.items, steps, &scan, scan.leaf, opts);
}

/// It returns a `T`, since what `+` gives may refer to `left`, as Eigen's expressions do.
struct add {
  template <class T>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a string is moved, and grows in place.
  T operator()(T left, const T& right) const {
    return static_cast<T>(std::move(left) + right);
  }
};

/// The common type of the output's and the others, if `op` and the output take it. Otherwise the
/// output's.
template <class Void, class Op, class Output, class... Others>
struct sum_type {
  using type = Output;
};
template <class Op, class Output, class... Others>
struct sum_type<std::void_t<std::common_type_t<Output, Others...>>, Op, Output, Others...> {
  using common = std::common_type_t<Output, Others...>;
  using type =
      std::conditional_t<std::conjunction_v<std::is_constructible<Output, const common&>,
                                            std::is_copy_assignable<common>,
                                            std::is_invocable<Op&, const common&, const common&>>,
                         common, Output>;
};

/// An exclusive scan has one `initial`, and an inclusive scan none.
template <class In, class Out, class Op, class... Initial>
Out scan_range(call_site site, In first, In last, Out out, const options& opts, Op& op,
               Initial&... initial) {
  constexpr bool exclusive = sizeof...(Initial) != 0;
  using output = item_of<Out>;
  using T = typename sum_type<void, Op, output, item_of<In>, Initial...>::type;
  if constexpr (!has_writable_items<Out>) {
    static_assert(sizeof(Out*) == 0, "parlane: a scan's output must be real, writable items");
    return out;
  } else if constexpr (!std::is_invocable_v<Op&, const T&, const T&>) {
    static_assert(sizeof(Op*) == 0, "parlane: op must be callable as op(left, right)");
    return out;
  } else {
    // Without the initial value, which is often a plain 0 for items of any type.
    static_assert(
        !narrows_operands<Op, const typename sum_type<void, Op, output, item_of<In>>::type&>,
        "parlane: op's parameters cannot hold the items of the input and the output");
    const auto items = static_cast<index_t>(last - first);
    if (items <= 0) return out;
    using plain_op = std::remove_const_t<Op>;
    constexpr bool adds = std::is_same_v<plain_op, add> || std::is_same_v<plain_op, std::plus<>> ||
                          std::is_same_v<plain_op, std::plus<T>>;
    constexpr leaf_rule rule = !adds || !std::is_arithmetic_v<T> ? not_tiny
                               : std::is_integral_v<T>           ? any_length
                                                                 : one_grain;
    const loop_options& values = options_access::values(opts);
    const recorded_call recorded(site,
                                 exclusive ? "parallel_exclusive_scan" : "parallel_inclusive_scan",
                                 call_kind::algorithm, 0, items, values.grain, &values);
    std::optional<T> carry;
    (carry.emplace(static_cast<T>(std::move(initial))), ...);
    bool is_complete = false;
    if constexpr (std::is_same_v<T, output>) {
      T* const total = carry ? detail::pointer_to(*carry) : nullptr;
      is_complete = detail::run_scanner(
          scanner<exclusive, In, Out, Op>{{first}, {out}, op, total, items, rule}, sizeof(T),
          values);
    } else {
      is_complete = detail::run_scanner(
          wide_scanner<exclusive, In, Out, Op, T>{
              {first}, {out}, op, std::move(carry), items, rule, {}},
          sizeof(T), values);
    }
    if (!is_complete) report_stop(site);
    return out + static_cast<typename indexed<Out>::offset>(items);
  }
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
