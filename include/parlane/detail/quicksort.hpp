#pragma once

#include <parlane/detail/partition.hpp>
#include <parlane/parallel_invoke.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// An unstable sort in place. It partitions a range until a piece fits a small buffer, and leaves
/// that to the stable sort. Whatever the comparison answers or throws, all items stay in the range.
template <class Iterator, class Compare>
class quicksort {
 public:
  quicksort(indexed<Iterator> range, index_t items, Compare& compare, const phases& loops) noexcept
      : range_(range),
        compare_(compare),
        loops_(loops),
        items_(items),
        share_(larger(items / get_num_threads(), loops.grain)) {}

  void run() const { sort(0, items_, width_of(static_cast<std::uint64_t>(items_))); }

 private:
  using T = item_of<Iterator>;
  /// What takes 256 KiB of the stable sort's memory.
  static constexpr index_t longest_piece =
      is_key_order<Compare> ? cached_keys<T>
                            : (index_t{256} << 10) / (moves_cheaply<T> ? sizeof(T) : 16);

  void sort(index_t begin, index_t end, int bad_cuts_left) const {
    const index_t items = end - begin;
    if (items < 2 || loops_.is_stopped()) return;
    if (items <= longest_piece) {
      // While there are pieces for all lanes, sharing each would only cost time.
      const phases own = items <= share_ / 2 ? loops_.alone() : loops_;
      return detail::sort_stably(indexed<Iterator>{range_.at(begin)}, items, compare_, own);
    }
    const index_t lanes = (items + share_ / 2) / share_;
    if constexpr (is_key_order<Compare>) {
      if (lanes <= 1) return sort_by_digit(begin, end);
    }
    if (bad_cuts_left == 0) return sort_as_heap(begin, end);

    const index_t parts = lanes <= 1 ? 1 : 2 * lanes;
    const bool has_equals = move_pivot_to(begin, end);
    T& pivot = range_[begin];
    const index_t low_end =
        detail::partition(loops_, range_, begin + 1, end, parts, test<true>(pivot)) - 1;
    const index_t high =
        has_equals ? detail::partition(loops_, range_, low_end + 1, end, parts, test<false>(pivot))
                   : low_end + 1;
    exchange(begin, low_end);

    if (larger(low_end - begin, end - high) > items - items / 8) --bad_cuts_left;
    const auto low_side = [&] { sort(begin, low_end, bad_cuts_left); };
    const auto high_side = [&] { sort(high, end, bad_cuts_left); };
    if (items <= loops_.grain) return low_side(), high_side();
    detail::invoke_all(&loops_.opts, low_side, high_side);
  }

  /// Whether an item is below the pivot or, unless `Strict`, not above it.
  template <bool Strict>
  [[nodiscard]] auto test(T& pivot) const {
    // A copy stays in registers, where a swap cannot be taken to change it.
    using held = std::conditional_t<std::is_trivially_copyable_v<T> &&
                                        std::is_copy_constructible_v<T> && sizeof(T) <= 32,
                                    T, T&>;
    struct against {
      bool operator()(T& item) {
        return Strict ? static_cast<bool>(compare(item, pivot))
                      : !static_cast<bool>(compare(pivot, item));
      }
      Compare& compare;
      held pivot;
    };
    return against{compare_, pivot};
  }

  /// Moves the median of a sample to `begin`, and returns whether the sample has its equal too.
  [[nodiscard]] PARLANE_DETAIL_NOINLINE bool move_pivot_to(index_t begin, index_t end) const {
    constexpr index_t size = 127;
    index_t sample[2 * size];
    detail::take_sample(range_, compare_, begin, end, sample, size);
    const bool is_alone =
        static_cast<bool>(compare_(range_[sample[size / 2]], range_[sample[size / 2 + 1]]));
    exchange(begin, sample[size / 2]);
    return !is_alone;
  }

  void sort_by_digit(index_t begin, index_t end) const {
    const auto keys = key_span<Compare>::of(loops_, range_, begin, end);
    if (loops_.is_stopped() || keys.bits() == 0) return;
    const int shift = keys.bits() - digit_bits(end - begin, keys.bits());
    bucket_bounds all;
    all.count = static_cast<int>((keys.most - keys.least) >> shift) + 1;
    if (!detail::partition_by_digit(loops_, range_, begin, end, keys.above(shift), all)) return;
    if (shift == 0) return;
    detail::each_bucket(loops_, all, [&](int at) { sort(all.starts[at], all.starts[at + 1], 0); });
  }

  /// Bounds the time where the comparison is no ordering, or is bent on bad cuts.
  void sort_as_heap(index_t begin, index_t end) const {
    const auto is_below = [&](index_t a, index_t b) {
      return static_cast<bool>(compare_(range_[begin + a], range_[begin + b]));
    };
    const auto sink = [&](index_t node, index_t size) {
      for (index_t child = 2 * node + 1; child < size; node = child, child = 2 * node + 1) {
        if (child + 1 < size && is_below(child, child + 1)) ++child;
        if (!is_below(node, child)) return;
        exchange(begin + node, begin + child);
      }
    };
    for (index_t node = (end - begin) / 2; node-- > 0 && !loops_.is_stopped();)
      sink(node, end - begin);
    for (index_t size = end - begin - 1; size > 0 && !loops_.is_stopped(); --size) {
      exchange(begin, begin + size);
      sink(0, size);
    }
  }

  /// Not inlined, so that a large item takes no room in the frames of the recursion.
  PARLANE_DETAIL_NOINLINE void exchange(index_t a, index_t b) const {
    if (a != b) detail::swap_items(range_[a], range_[b]);
  }

  indexed<Iterator> range_;
  Compare& compare_;
  const phases& loops_;
  index_t items_;
  /// Of one lane.
  index_t share_;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
