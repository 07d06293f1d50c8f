#pragma once

#include <parlane/detail/radix_key.hpp>
#include <parlane/detail/sample_sort.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// As many items as a lane sorts alone, within its own cache.
template <class T>
inline constexpr index_t cached_keys = (index_t{128} << 10) / larger(sizeof(T), 4);

/// The bits of a digit that cuts `items` into buckets of a few thousand.
inline int digit_bits(index_t items, int key_bits) noexcept {
  const int wanted = width_of(static_cast<std::uint64_t>(items / 1024));
  return static_cast<int>(lesser(key_bits, key_bits <= most_bucket_bits
                                               ? key_bits
                                               : lesser(larger(wanted, 1), most_bucket_bits)));
}

/// A stable sort of numbers. It cuts a range into buckets by the highest bits in which its keys
/// differ, or by a sample where they are skewed, until they fit the cache. Whatever throws, all
/// items are then in the range.
template <class Iterator, class Order>
struct radix_sort {
  using span = key_span<Order>;
  using T = item_of<Iterator>;

  void sort(index_t begin, index_t end, int samples_left = 3) const {
    if (end - begin <= longest_alone) return sort_alone(begin, end);
    bucket_bounds all;
    bool is_settled[most_buckets];
    // Samples can be misled without end, while digits run out.
    if (samples_left > 0 && is_skewed(serial.range, begin, end)) {
      --samples_left;
      const int bits = digit_bits(end - begin, 64);
      const sample_sort<Iterator, Order> by_sample{serial, loops, block_length, longest_alone};
      if (!by_sample.cut(begin, end, bits, all, is_settled)) return;
    } else if (!cut_by_digit(begin, end, all)) {
      return;
    } else {
      for (bool& each : is_settled) each = false;
    }
    detail::each_bucket(loops, all, [&](int at) {
      if (!is_settled[at]) sort(all.starts[at], all.starts[at + 1], samples_left);
    });
  }

  /// Whether a sample says that a digit would leave much of the range in one bucket.
  static bool is_skewed(indexed<Iterator> range, index_t begin, index_t end) noexcept {
    constexpr int size = 128;
    T sample[size];
    for (index_t i = 0; i < size; ++i) sample[i] = range[sampled(begin, end, i, size)];
    const span keys = span::of(indexed<T*>{sample}, 0, size);
    if (keys.bits() <= most_bucket_bits) return false;
    unsigned char counts[most_buckets] = {};
    for (const T item : sample) {
      if (++counts[keys.above(keys.bits() - most_bucket_bits)(item)] == size / 8) return true;
    }
    return false;
  }

  /// Returns false if that has sorted them, and at a stop.
  bool cut_by_digit(index_t begin, index_t end, bucket_bounds& all) const {
    const span keys = span::of(loops, serial.range, begin, end);
    if (loops.is_stopped() || keys.bits() == 0) return false;
    const int shift = keys.bits() - digit_bits(end - begin, keys.bits());
    const int buckets = static_cast<int>((keys.most - keys.least) >> shift) + 1;
    const auto label = [&](index_t first, index_t last, unsigned char* labels) {
      const indexed<Iterator> items{serial.range.at(first)};
      const auto digit = keys.above(shift);
      for (index_t i = 0; i < last - first; ++i)
        labels[i] = static_cast<unsigned char>(digit(items[i]));
    };
    return distribution(serial, loops, begin, end, block_length, buckets).run(all, label) &&
           shift != 0;
  }

  /// Two passes order the items by a few more bits than it takes to number them. That leaves few
  /// runs that agree in all those bits, and mostly of two items.
  void sort_alone(index_t begin, index_t end) const {
    if (end - begin <= 64) return serial.template sort<false>(begin, end);
    const span keys = span::of(serial.range, begin, end);
    if (keys.bits() == 0) return;
    if constexpr (std::is_integral_v<T>) {
      const bool is_dense = keys.bits() <= widest_digit && index_t{1} << keys.bits() < end - begin;
      if (is_dense) return count_and_fill(begin, end, keys);
    }
    const int wanted = width_of(static_cast<std::uint64_t>(end - begin)) + spare_bits;
    const int bits = static_cast<int>(lesser(keys.bits(), lesser(wanted, 2 * widest_digit)));
    const auto prefix = keys.above(keys.bits() - bits);
    pass_twice(begin, end, prefix, bits);
    if (bits == keys.bits()) return;

    const indexed<Iterator> range = serial.range;
    for (index_t i = begin + 1; i < end; ++i) {
      if (!Order()(range[i], range[i - 1])) continue;
      const auto shared = prefix(range[i]);
      index_t first = i - 1;
      while (first > begin && prefix(range[first - 1]) == shared) --first;
      while (i + 1 < end && prefix(range[i + 1]) == shared) ++i;
      i - first == 1 ? std::swap(range[first], range[i]) : sort_alone(first, i + 1);
    }
  }

  static constexpr int spare_bits = 6;
  static constexpr int widest_digit = 11;

  /// Equal integers cannot be told apart, so none need be moved.
  PARLANE_DETAIL_NOINLINE void count_and_fill(index_t begin, index_t end, span keys) const {
    const indexed<Iterator> range = serial.range;
    const auto digit = keys.above(0);
    std::uint32_t counts[1 << widest_digit];
    T values[1 << widest_digit];
    for (unsigned i = 0; i <= keys.most - keys.least; ++i) counts[i] = 0;
    for (index_t i = begin; i < end; ++i) {
      const T item = range[i];
      ++counts[digit(item)];
      values[digit(item)] = item;
    }
    for (unsigned i = 0; begin < end; ++i) {
      for (const index_t last = begin + counts[i]; begin < last; ++begin) range[begin] = values[i];
    }
  }

  template <class Prefix>
  PARLANE_DETAIL_NOINLINE void pass_twice(index_t begin, index_t end, Prefix prefix,
                                          int bits) const {
    const indexed<Iterator> items{serial.range.at(begin)};
    T* const buffer = serial.buffer + begin;
    const index_t size = end - begin;
    const int low_bits = (bits + 1) / 2;
    const unsigned mask = (1U << low_bits) - 1;
    std::uint32_t low[1 << widest_digit];
    std::uint32_t high[1 << widest_digit];
    for (unsigned digit = 0; digit <= mask; ++digit) low[digit] = high[digit] = 0;
    for (index_t i = 0; i < size; ++i) {
      const auto both = prefix(items[i]);
      ++low[both & mask];
      ++high[both >> low_bits];
    }
    for (std::uint32_t digit = 0, lows = 0, highs = 0; digit <= mask; ++digit) {
      lows += std::exchange(low[digit], lows);
      highs += std::exchange(high[digit], highs);
    }
    for (index_t i = 0; i < size; ++i) {
      const T item = items[i];
      buffer[low[prefix(item) & mask]++] = item;
    }
    for (index_t i = 0; i < size; ++i) {
      const T item = buffer[i];
      items[high[prefix(item) >> low_bits]++] = item;
    }
  }

  merge_sort<Iterator, Order> serial;
  const phases& loops;
  index_t block_length;
  index_t longest_alone;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
