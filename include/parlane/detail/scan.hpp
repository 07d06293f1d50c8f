// A scan has three steps: scan each leaf alone, chain the leaves' totals, and add to each leaf what
// came before it. The totals wait in the output, so a scan needs no memory of its own.
#pragma once

#include <cstddef>
#include <functional>
#include <parlane/detail/phases.hpp>
#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace detail {

/// A scan with its types erased. Each step takes a range of leaves' numbers.
struct scan_steps {
  std::size_t item_size;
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

struct add {
  template <class T>
  auto operator()(T left, const T& right) const {
    return std::move(left) + right;
  }
};

// Every path calls one compiled instance of each step, since inlined copies can round differently.
template <bool Exclusive, class In, class Out, class Op>
struct scanner {
  using T = item_of<Out>;
  /// An item of the input as a T, which is copied only if it has to be converted.
  using converted = std::conditional_t<std::is_same_v<std::decay_t<item_of<In>>, T>, const T&, T>;

  template <class Left, class Right>
  T join(Left&& left, Right&& right) const {
    return static_cast<T>(op(std::forward<Left>(left), std::forward<Right>(right)));
  }

  /// Leaves the total in the leaf's last item or, if exclusive, its first.
  PARLANE_DETAIL_ONE_INSTANCE void scan_leaf(index_t begin, index_t end) const {
    // Copies, so that writing an item cannot be taken to change them.
    In from = in.at(begin);
    const indexed<Out> to = out;
    T sum = static_cast<T>(*from);
    if constexpr (!Exclusive) to[begin] = sum;
    PARLANE_DETAIL_UNROLL(4)
    for (index_t i = begin + 1; i < end; ++i) {
      ++from;
      const T& item = static_cast<converted>(*from);
      if constexpr (Exclusive) {
        T next = join(std::as_const(sum), item);
        to[i] = std::move(sum);
        sum = std::move(next);
      } else {
        sum = join(std::move(sum), item);
        to[i] = sum;
      }
    }
    if constexpr (Exclusive) to[begin] = std::move(sum);
  }

  /// Replaces the leaf's total by that item's final value. Leaves take this step in order.
  PARLANE_DETAIL_ONE_INSTANCE void chain_leaf(index_t begin, [[maybe_unused]] index_t end) const {
    if constexpr (Exclusive) {
      T next = join(std::as_const(*carry), std::move(out[begin]));
      out[begin] = std::move(*carry);
      *carry = std::move(next);
    } else if (begin != 0) {
      out[end - 1] = join(std::as_const(out[begin - 1]), std::move(out[end - 1]));
    }
  }

  PARLANE_DETAIL_ONE_INSTANCE void offset_leaf(index_t begin, index_t end) const {
    if (!Exclusive && begin == 0) return;
    const indexed<Out> to = out;
    const index_t first = Exclusive ? begin + 1 : begin;
    const index_t last = Exclusive ? end : end - 1;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): writes cannot alias a copy.
    const T before = to[first - 1];
    PARLANE_DETAIL_UNROLL(4)
    for (index_t i = first; i < last; ++i) to[i] = join(before, std::move(to[i]));
  }

  template <void (scanner::*Step)(index_t, index_t) const>
  static void each_leaf(void* erased, index_t first, index_t last) {
    const scanner& self = *static_cast<const scanner*>(erased);
    for (; first < last; ++first) {
      const index_t begin = first * self.leaf;
      (self.*Step)(begin, begin + lesser(self.leaf, self.items - begin));
    }
  }

  bool run(const loop_options& opts) {
    static constexpr scan_steps steps{sizeof(T), &each_leaf<&scanner::scan_leaf>,
                                      &each_leaf<&scanner::chain_leaf>,
                                      &each_leaf<&scanner::offset_leaf>};
    return run_scan(items, steps, this, leaf, opts);
  }

  indexed<In> in;
  indexed<Out> out;
  Op& op;
  /// If exclusive, the total of the initial value and the leaves chained so far.
  T* carry;
  index_t items;
  index_t leaf;
};

template <bool Exclusive, class In, class Out, class Op>
Out scan_range(call_site site, In first, In last, Out out, const options& opts,
               item_of<Out>* initial, Op& op) {
  using T = item_of<Out>;
  if constexpr (!has_writable_items<Out>) {
    static_assert(sizeof(Out*) == 0, "parlane: a scan's output must be real, writable items");
    return out;
  } else if constexpr (!std::is_invocable_v<Op&, const T&, const T&>) {
    static_assert(sizeof(Op*) == 0, "parlane: op must be callable as op(left, right)");
    return out;
  } else {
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
                                 Exclusive ? "parallel_exclusive_scan" : "parallel_inclusive_scan",
                                 call_kind::algorithm, 0, items, values.grain, &values);
    scanner<Exclusive, In, Out, Op> scan{{first}, {out}, op, initial, items, rule};
    if (!scan.run(values)) report_stop(site);
    return out + static_cast<typename indexed<Out>::offset>(items);
  }
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
