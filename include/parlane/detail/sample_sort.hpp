#pragma once

#include <cstring>
#include <parlane/detail/splitters.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// A stable sort by any comparison. It cuts a range into buckets by a sample, again and again, and
/// merges the small ones. Whatever throws, all items are then in the range.
template <class Iterator, class Compare>
struct sample_sort {
  void sort(index_t begin, index_t end, int bad_cuts = 0) const {
    const index_t items = end - begin;
    // Only a comparison that is no ordering, or is bent on it, gives many bad cuts.
    if (items <= larger(lesser(loops.grain, longest_merge), fewest) || bad_cuts == 4) {
      return serial.template sort<false>(begin, end);
    }
    bucket_bounds all;
    bool is_settled[most_buckets];
    if (!cut(begin, end, bits_for(items), all, is_settled)) return;
    const auto sort_bucket = [&](const sample_sort& by, int bucket, bool is_large) {
      const index_t size = all.starts[bucket + 1] - all.starts[bucket];
      if (is_settled[bucket] || (size > longest_alone) != is_large) return;
      by.sort(all.starts[bucket], all.starts[bucket + 1], bad_cuts + (size > items / 2 ? 1 : 0));
    };
    // No loop is nested in another, so comparisons that run at once have different lanes.
    const phases alone = loops.alone();
    const sample_sort by_one_lane{serial, alone, block_length, INT64_MAX};
    detail::each_bucket(loops, all, [&](int bucket) { sort_bucket(by_one_lane, bucket, false); });
    for (int bucket = 0; items > longest_alone && bucket < all.count; ++bucket) {
      if (loops.is_stopped()) return;
      sort_bucket(*this, bucket, true);
    }
  }

  static constexpr index_t longest_merge = 256;
  static constexpr index_t fewest = 32;

  /// Equal steps down to buckets of about `fewest` items.
  static int bits_for(index_t items) noexcept {
    const int bits = width_of(static_cast<std::uint64_t>(items / fewest)) + 1;
    const int steps = (bits + most_bucket_bits) / (most_bucket_bits + 1);
    return static_cast<int>(lesser((bits + steps - 1) / steps, most_bucket_bits));
  }

  /// Returns false at a stop. Not inlined, so that its arrays are off the stack in the recursion.
  PARLANE_DETAIL_NOINLINE bool cut(index_t begin, index_t end, int bits, bucket_bounds& all,
                                   bool* is_settled) const {
    splitters<Iterator, Compare> tree(serial.range, serial.compare, begin, end, bits);
    for (int i = 0; i < tree.buckets(); ++i) is_settled[i] = tree.holds_equals(i);
    // A block's labels wait in its part of the buffer, until nothing compares any more.
    const auto labels_at = [&](index_t i) {
      return reinterpret_cast<unsigned char*>(serial.buffer + i);
    };
    loops.each_block(begin, end, block_length, [&](index_t, index_t first, index_t last) {
      tree.label(first, last, labels_at(first));
    });
    if (loops.is_stopped()) return false;
    const distribution moves(serial, loops, begin, end, block_length, tree.buckets());
    return moves.run(all, [&](index_t first, index_t last, unsigned char* labels) {
      std::memcpy(labels, labels_at(first), static_cast<std::size_t>(last - first));
    });
  }

  merge_sort<Iterator, Compare> serial;
  const phases& loops;
  index_t block_length;
  /// Larger buckets are sorted one after another, each by all lanes.
  index_t longest_alone;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
