// The step that the stable sorts share: moving items into buckets, and keeping their order in each.
//
// Each block is sorted by bucket into its own part of the buffer, which stays in the cache. Then
// the pieces of each bucket are gathered in the range. So between steps all items are in the range.
#pragma once

#include <cstdint>
#include <parlane/detail/merge_sort.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

inline constexpr int most_bucket_bits = 8;
inline constexpr int most_buckets = 1 << most_bucket_bits;
/// A block's labels are kept on the stack, and its offsets in 16 bits.
inline constexpr index_t longest_sort_block = 8192;

/// Where each bucket starts, and where the last one ends.
struct bucket_bounds {
  int count;
  index_t starts[most_buckets + 1];
};

/// Calls `step(bucket)` for each that has two items or more.
template <class Step>
void each_bucket(const phases& loops, const bucket_bounds& all, Step step) {
  const index_t first = all.starts[0];
  const index_t items = all.starts[all.count] - first;
  const auto body = [&](index_t begin, index_t end) {
    for (int bucket = 0; bucket < all.count && all.starts[bucket] < first + end; ++bucket) {
      if (all.starts[bucket] < first + begin) continue;
      if (all.starts[bucket + 1] - all.starts[bucket] < 2) continue;
      if (loops.is_stopped()) return;
      step(bucket);
    }
  };
  loops.run(items, 1 + items / (2 * all.count), body);
}

/// `Sides` is a merge_sort, for its range, its buffer and its moves between them.
template <class Sides>
class distribution {
 public:
  /// Throws std::bad_alloc.
  distribution(const Sides& sides, const phases& loops, index_t begin, index_t end,
               index_t block_length, int buckets)
      : sides_(sides),
        loops_(loops),
        begin_(begin),
        end_(end),
        length_(block_length),
        blocks_((end - begin - 1) / block_length + 1),
        buckets_(buckets),
        offsets_(blocks_ * (buckets + 1)) {}

  /// `label(begin, end, labels)` is to write the bucket of each item of a block, and not to throw.
  /// If this throws, or returns false at a stop, the items have moved only within their blocks.
  template <class Label>
  [[nodiscard]] bool run(bucket_bounds& found, Label label) const {
    for (index_t block = 0; block < blocks_; ++block) offsets_of(block)[buckets_] = 0;
    unless_dismissed bring_back([&] {
      for (index_t block = 0, at = begin_; block < blocks_; ++block, at += length_) {
        sides_.template move_all<false>(at, at + offsets_of(block)[buckets_], at);
      }
    });
    loops_.each_block(begin_, end_, length_, [&](index_t block, index_t begin, index_t end) {
      unsigned char labels[longest_sort_block];
      label(begin, end, labels);
      spread(offsets_of(block), begin, end - begin, labels);
    });
    if (loops_.is_stopped()) return false;
    bring_back.dismiss();

    found.count = buckets_;
    for (int bucket = 0; bucket <= buckets_; ++bucket) found.starts[bucket] = begin_;
    for (index_t block = 0; block < blocks_; ++block) {
      const std::uint16_t* offsets = offsets_of(block);
      for (int bucket = 0, last = buckets_; bucket <= last; ++bucket) {
        found.starts[bucket] += offsets[bucket];
      }
    }
    blocks_ == 1 ? sides_.template move_all<false>(begin_, end_, begin_) : gather_all(found);
    return true;
  }

 private:
  /// The last is the block's length once it is in the buffer, and 0 before.
  [[nodiscard]] std::uint16_t* offsets_of(index_t block) const noexcept {
    return &offsets_[block * (buckets_ + 1)];
  }

  PARLANE_DETAIL_NOINLINE void spread(std::uint16_t* offsets, index_t begin, index_t size,
                                      const unsigned char* labels) const noexcept {
    const Sides sides{{sides_.range.at(begin)}, sides_.buffer + begin, sides_.compare};
    // From both ends, since a count cannot be raised again at once, and neighbours are often alike.
    std::uint32_t front[most_buckets] = {};
    std::uint32_t back[most_buckets] = {};
    for (index_t i = 0, j = size - 1; i < j; ++i, --j) {
      ++front[labels[i]];
      ++back[labels[j]];
      // The moves will come in no order that the CPU could foresee.
      detail::prefetch<true>(sides.buffer + 2 * i);
    }
    if (size % 2 != 0) ++front[labels[size / 2]];

    std::uint32_t at = 0;
    for (int bucket = 0; bucket < buckets_; ++bucket) {
      offsets[bucket] = static_cast<std::uint16_t>(at);
      back[bucket] += at + front[bucket];
      front[bucket] = std::exchange(at, back[bucket]);
    }
    for (index_t i = 0, j = size - 1; i < j; ++i, --j) {
      const index_t first = front[labels[i]]++;
      const index_t last = --back[labels[j]];
      sides.template move<true>(i, first);
      sides.template move<true>(j, last);
    }
    if (size % 2 != 0) sides.template move<true>(size / 2, front[labels[size / 2]]);
    offsets[buckets_] = static_cast<std::uint16_t>(at);
  }

  /// It is shared out by the places that it fills, since one bucket may hold most items.
  void gather_all(const bucket_bounds& all) const noexcept {
    loops_.each_block_to_the_end(begin_, end_, length_,
                                 [&](index_t first, index_t last) { gather(all, first, last); });
  }

  void gather(const bucket_bounds& all, index_t first, index_t last) const noexcept {
    constexpr index_t ahead = 6;
    for (int bucket = 0; bucket < buckets_; ++bucket) {
      if (all.starts[bucket + 1] <= first) continue;
      index_t to = all.starts[bucket];
      for (index_t block = 0; block < blocks_ && to < last; ++block) {
        const std::uint16_t* offsets = offsets_of(block) + bucket;
        const index_t from = begin_ + block * length_ + offsets[0];
        const index_t size = offsets[1] - offsets[0];
        if (block + ahead < blocks_) {
          const index_t later =
              begin_ + (block + ahead) * length_ + offsets_of(block + ahead)[bucket];
          const char* const start = reinterpret_cast<const char*>(sides_.buffer + later);
          detail::prefetch(start);
          detail::prefetch(start + 64);
        }
        const index_t skipped = larger(first - to, 0);
        sides_.template move_all<false>(from + skipped, from + lesser(size, last - to),
                                        to + skipped);
        to += size;
      }
    }
  }

  const Sides& sides_;
  const phases& loops_;
  index_t begin_;
  index_t end_;
  index_t length_;
  index_t blocks_;
  int buckets_;
  /// For each block, where each bucket starts in it.
  raw_array<std::uint16_t> offsets_;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
