// The step that the stable sorts share: moving items into buckets, and keeping their order in each.
//
// Each block is sorted by bucket into its own part of the buffer, which stays in the cache. Then
// the pieces of each bucket are gathered in the range. So between steps all items are in the range.
#pragma once

#include <cstdint>
#include <parlane/adapters/detail.hpp>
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
      check_stop();
      step(bucket);
    }
  };
  detail::for_range(0, items, items <= loops.grain ? items : 1 + items / (2 * all.count),
                    &loops.opts, body);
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

  /// `with_labels(begin, end, use)` is to call `use(label)` for a block, where `label(i)` gives the
  /// bucket of item i, never throws, and answers the same each time. If this throws, the order of
  /// the items has changed only within blocks.
  template <class WithLabels>
  void run(bucket_bounds& found, WithLabels with_labels) const {
    for (index_t block = 0; block < blocks_; ++block) offsets_of(block)[buckets_] = 0;
    unless_dismissed bring_back([&] {
      for (index_t block = 0, at = begin_; block < blocks_; ++block, at += length_) {
        sides_.template move_all<false>(at, at + offsets_of(block)[buckets_], at);
      }
    });
    loops_.each_block(begin_, end_, length_, [&](index_t block, index_t begin, index_t end) {
      with_labels(begin, end, [&](auto label) { spread(offsets_of(block), begin, end, label); });
    });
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
  }

 private:
  /// The last is the block's length once it is in the buffer, and 0 before.
  [[nodiscard]] std::uint16_t* offsets_of(index_t block) const noexcept {
    return &offsets_[block * (buckets_ + 1)];
  }

  template <class Label>
  void spread(std::uint16_t* offsets, index_t begin, index_t end, Label label) const noexcept {
    const Sides sides = sides_;
    // Two tables, since a count cannot be raised again at once, and neighbours are often alike.
    std::uint32_t front[most_buckets] = {};
    std::uint32_t back[most_buckets] = {};
    const index_t half = (end - begin) / 2;
    for (index_t i = 0; i < half; ++i) ++front[label(begin + i)], ++back[label(end - 1 - i)];
    if (begin + 2 * half != end) ++front[label(begin + half)];

    std::uint32_t at = 0;
    for (int bucket = 0; bucket < buckets_; ++bucket) {
      offsets[bucket] = static_cast<std::uint16_t>(at);
      back[bucket] += at + front[bucket];
      front[bucket] = std::exchange(at, back[bucket]);
    }
    for (index_t i = begin, j = end - 1; i < j; ++i, --j) {
      const index_t first = front[label(i)]++;
      const index_t last = --back[label(j)];
      sides.template move<true>(i, begin + first);
      sides.template move<true>(j, begin + last);
    }
    if (begin + 2 * half != end) {
      sides.template move<true>(begin + half, begin + front[label(begin + half)]);
    }
    offsets[buckets_] = static_cast<std::uint16_t>(at);
  }

  /// It is shared out by the places that it fills, since one bucket may hold most items.
  void gather_all(const bucket_bounds& all) const noexcept {
    const index_t items = end_ - begin_;
    const index_t share = larger(larger(length_, loops_.grain), items / most_buckets + 1);
    auto job = [&](int number) {
      gather(all, begin_ + number * share, lesser(begin_ + (number + 1) * share, end_));
    };
    run_every_job(
        static_cast<int>((items - 1) / share + 1),
        [](void* self, int number) { (*static_cast<decltype(job)*>(self))(number); }, &job);
  }

  void gather(const bucket_bounds& all, index_t first, index_t last) const noexcept {
    for (int bucket = 0; bucket < buckets_; ++bucket) {
      if (all.starts[bucket + 1] <= first) continue;
      index_t to = all.starts[bucket];
      for (index_t block = 0; block < blocks_ && to < last; ++block) {
        const std::uint16_t* offsets = offsets_of(block) + bucket;
        const index_t from = begin_ + block * length_ + offsets[0];
        const index_t size = offsets[1] - offsets[0];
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
