#pragma once

#include <new>
#include <parlane/detail/distribution.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Sorts `size` positions spread over [begin, end) into `sample`, which has room for as many again.
template <class Iterator, class Compare>
void take_sample(indexed<Iterator> range, Compare& compare, index_t begin, index_t end,
                 index_t* sample, index_t size) {
  for (index_t i = 0; i < size; ++i) sample[i] = sampled(begin, end, i, size);
  const auto by_item = [&](index_t a, index_t b) {
    return static_cast<bool>(compare(range[a], range[b]));
  };
  merge_sort<index_t*, decltype(by_item)>{{sample}, sample + size, by_item}.template sort<false>(
      0, size);
}

/// Items that cut a range into buckets, in a tree that is searched without a branch. If any came up
/// twice, each gets a bucket for its equals, and those need no sorting.
template <class Iterator, class Compare>
class splitters {
 public:
  /// No item may move while it is in use. The range has at least 2^bits items.
  splitters(indexed<Iterator> range, Compare& compare, index_t begin, index_t end, int bits)
      : range_(range), compare_(compare) {
    const index_t step = lesser(1 + ((end - begin) >> bits) / 64, most_oversampling);
    index_t sample[2 * most_oversampling * most_buckets];
    detail::take_sample(range, compare, begin, end, sample, (step << bits) - 1);

    int kept = 0;
    for (index_t i = step - 1; i < (step << bits) - 1; i += step) {
      const bool is_new = kept == 0 || compare(range[sample[kept - 1]], range[sample[i]]);
      if (is_new) sample[kept++] = sample[i];
      has_equals_ = has_equals_ || !is_new;
    }
    if (has_equals_ && kept >= most_buckets / 2) {
      kept /= 2;
      for (int i = 0; i < kept; ++i) sample[i] = sample[2 * i + 1];
    }
    levels_ = width_of(static_cast<unsigned>(kept));
    for (int rank = 1; rank < 1 << levels_; ++rank) {
      const int height = lowest_bit(static_cast<unsigned>(rank));
      const int node = ((1 << levels_) + rank) >> (height + 1);
      keep(node, range[sample[lesser(rank, kept) - 1]]);
      node_after_[rank - 1] = static_cast<std::uint8_t>(node);
    }
    node_after_[(1 << levels_) - 1] = 1;
  }

  [[nodiscard]] int buckets() const noexcept { return (has_equals_ ? 2 : 1) << levels_; }
  /// The items above the last splitter all end in the last bucket.
  [[nodiscard]] bool holds_equals(int bucket) const noexcept {
    return has_equals_ && bucket % 2 == 1 && bucket != buckets() - 1;
  }

  /// Writes the bucket of each item.
  void label(index_t begin, index_t end, unsigned char* labels) {
    for (; end - begin >= side_by_side; begin += side_by_side, labels += side_by_side) {
      descend<side_by_side>(begin, labels);
    }
    for (; begin < end; ++begin) descend<1>(begin, labels++);
  }

 private:
  using T = item_of<Iterator>;
  /// Copies save a step at each comparison.
  static constexpr bool copies = merge_sort<Iterator, Compare>::plain;
  static constexpr index_t most_oversampling = 4;
  /// Searches that do not wait for each other.
  static constexpr int side_by_side = 8;

  void keep(int node, T& item) noexcept {
    if constexpr (copies) {
      ::new (static_cast<void*>(detail::pointer_to(tree_[node].held))) T(std::move(item));
    } else {
      tree_[node].held = detail::pointer_to(item);
    }
  }

  T& at(std::size_t node) noexcept {
    if constexpr (copies) {
      return tree_[node].held;
    } else {
      return *tree_[node].held;
    }
  }

  template <int Items>
  void descend(index_t first, unsigned char* labels) {
    const indexed<Iterator> items{range_.at(first)};
    const std::size_t leaves = std::size_t{1} << levels_;
    std::size_t nodes[Items];
    for (std::size_t& node : nodes) node = 1;
    for (int level = levels_; level > 0; --level) {
      PARLANE_DETAIL_UNROLL(8)
      for (int i = 0; i < Items; ++i) {
        nodes[i] = 2 * nodes[i] + (static_cast<bool>(compare_(at(nodes[i]), items[i])) ? 1 : 0);
      }
    }
    PARLANE_DETAIL_UNROLL(8)
    for (int i = 0; i < Items; ++i) {
      std::size_t bucket = nodes[i] - leaves;
      if (has_equals_) {
        const bool is_below = static_cast<bool>(compare_(items[i], at(node_after_[bucket])));
        bucket = 2 * bucket + (is_below ? 0 : 1);
      }
      labels[i] = static_cast<unsigned char>(bucket);
    }
  }

  union place {
    place() noexcept {}  // NOLINT(modernize-use-equals-default): T may have no default
    std::conditional_t<copies, T, T*> held;
  };

  indexed<Iterator> range_;
  Compare& compare_;
  int levels_ = 0;
  bool has_equals_ = false;
  /// The children of node n are 2n and 2n + 1.
  place tree_[most_buckets];
  /// The splitter that ends each bucket. The last has none, and gets one that its items are above.
  std::uint8_t node_after_[most_buckets];
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
