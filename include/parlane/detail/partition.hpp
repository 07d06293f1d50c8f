// Moving the items for which a test holds to the front of a range, by swaps alone.
#pragma once

#include <parlane/detail/sort.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Returns where the other items start, or at a stop some place in the range. It tests each item
/// once.
///
/// It notes the misplaced items of a batch at either end without a branch, and then swaps them in
/// pairs. Items that are on the right side stay, and so does most of an order that was there.
template <class Iterator, class Test>
PARLANE_DETAIL_NOINLINE index_t partition_alone(const phases& loops, indexed<Iterator> range,
                                                index_t begin, index_t end, Test goes_first) {
  constexpr index_t batch = 128;
  struct side {
    unsigned char offsets[batch];
    index_t from = 0;
    index_t next = 0;
    index_t count = 0;
  };
  side left;
  side right;
  // NOLINTNEXTLINE(bugprone-infinite-loop): std::exchange() moves the bounds.
  for (int rounds = 1; begin < end; ++rounds) {
    if (rounds % 128 == 0 && loops.is_stopped()) return begin;
    if (left.next == left.count) {
      const index_t size =
          lesser(batch, right.next == right.count ? (end - begin + 1) / 2 : end - begin);
      index_t count = 0;
      PARLANE_DETAIL_UNROLL(4)
      for (index_t i = 0; i < size; ++i) {
        left.offsets[count] = static_cast<unsigned char>(i);
        count += goes_first(range[begin + i]) ? 0 : 1;
      }
      left.from = std::exchange(begin, begin + size);
      left.next = 0;
      left.count = count;
    }
    if (right.next == right.count) {
      const index_t size = lesser(batch, end - begin);
      index_t count = 0;
      PARLANE_DETAIL_UNROLL(4)
      for (index_t i = 0; i < size; ++i) {
        right.offsets[count] = static_cast<unsigned char>(i);
        count += goes_first(range[end - 1 - i]) ? 1 : 0;
      }
      right.from = std::exchange(end, end - size) - 1;
      right.next = 0;
      right.count = count;
    }
    const index_t pairs = lesser(left.count - left.next, right.count - right.next);
    const indexed<Iterator> lefts{range.at(left.from)};
    const indexed<Iterator> rights{range.at(right.from)};
    const unsigned char* const ups = left.offsets + left.next;
    const unsigned char* const downs = right.offsets + right.next;
    for (index_t i = 0; i < pairs; ++i) detail::swap_items(lefts[ups[i]], rights[-downs[i]]);
    left.next += pairs;
    right.next += pairs;
  }
  // What is left on one side goes to the boundary, which moves.
  const auto swap_apart = [&](index_t a, index_t b) {
    if (a != b) detail::swap_items(range[a], range[b]);
  };
  while (left.next != left.count) swap_apart(left.from + left.offsets[--left.count], --begin);
  while (right.next != right.count) swap_apart(right.from - right.offsets[--right.count], begin++);
  return begin;
}

/// The same on all lanes. Each of `parts` is partitioned alone. Then the items that are still on
/// the wrong side form one run in each part, and the k-th on the left is swapped with the k-th on
/// the right.
template <class Iterator, class Test>
PARLANE_DETAIL_NOINLINE index_t partition(const phases& loops, indexed<Iterator> range,
                                          index_t begin, index_t end, index_t parts,
                                          Test goes_first) {
  if (parts <= 1) return detail::partition_alone(loops, range, begin, end, goes_first);
  const index_t length = (end - begin - 1) / parts + 1;
  parts = (end - begin - 1) / length + 1;
  const raw_array<index_t> middles(parts);
  loops.each_block(begin, end, length, [&](index_t part, index_t first, index_t last) {
    middles[part] = detail::partition_alone(loops, range, first, last, goes_first);
  });
  if (loops.is_stopped()) return begin;
  index_t middle = begin;
  for (index_t part = 0; part < parts; ++part) middle += middles[part] - (begin + part * length);

  struct run {
    index_t first;
    index_t size;
  };
  const auto misplaced = [&](bool on_left, index_t part) {
    const index_t start = begin + part * length;
    const index_t first = on_left ? middles[part] : larger(start, middle);
    const index_t last = on_left ? lesser(start + length, middle) : middles[part];
    return run{first, larger(last - first, 0)};
  };
  index_t pairs = 0;
  for (index_t part = 0; part < parts; ++part) pairs += misplaced(true, part).size;
  const auto from = [&](bool on_left, index_t skipped) {
    for (index_t part = 0;; ++part) {
      const run found = misplaced(on_left, part);
      if (skipped < found.size) return run{found.first + skipped, found.size - skipped};
      skipped -= found.size;
    }
  };
  loops.each_block(0, pairs, longest_sort_block, [&](index_t, index_t first, index_t last) {
    for (index_t size = 0; first < last; first += size) {
      const run left = from(true, first);
      const run right = from(false, first);
      size = lesser(lesser(left.size, right.size), last - first);
      for (index_t i = 0; i < size; ++i) {
        detail::swap_items(range[left.first + i], range[right.first + i]);
      }
    }
  });
  return middle;
}

/// Swaps numbers into the buckets that `digit(item)` gives, on one lane. Returns false at a stop.
template <class Iterator, class Digit>
PARLANE_DETAIL_NOINLINE bool partition_by_digit(const phases& loops, indexed<Iterator> range,
                                                index_t begin, index_t end, Digit digit,
                                                bucket_bounds& all) {
  const auto in_pieces = [&loops](index_t first, index_t last, auto step) {
    while (first < last) {
      if (loops.is_stopped()) return false;
      for (const index_t pause = lesser(first + longest_sort_block, last); first < pause; ++first) {
        step(first);
      }
    }
    return true;
  };
  index_t next[most_buckets] = {};
  if (!in_pieces(begin, end, [&](index_t i) { ++next[digit(range[i])]; })) return false;
  all.starts[0] = begin;
  for (int bucket = 0; bucket < all.count; ++bucket) {
    all.starts[bucket + 1] = all.starts[bucket] + std::exchange(next[bucket], all.starts[bucket]);
  }
  const auto settle = [&](index_t i) {
    const item_of<Iterator> item = range[i];
    range[i] = std::exchange(range[next[digit(item)]++], item);
  };
  // Each swap settles one item. The one that comes back waits for the next sweep, so no swap
  // depends on the one before.
  for (index_t unsettled = end - begin; unsettled != 0;) {
    for (int bucket = 0; bucket < all.count; ++bucket) {
      unsettled -= all.starts[bucket + 1] - next[bucket];
      if (!in_pieces(next[bucket], all.starts[bucket + 1], settle)) return false;
    }
  }
  return true;
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
