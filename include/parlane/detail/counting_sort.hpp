#pragma once

#include <cstring>
#include <parlane/detail/radix_key.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Sorts numbers that have few distinct values, by counting them and writing them anew. The values
/// come from a sample, and go into a hash table in which no two collide.
template <class Iterator, class Order>
class counting_sort {
 public:
  /// Returns false, and has changed nothing, if there are other values than a sample shows.
  PARLANE_DETAIL_NOINLINE static bool run(indexed<Iterator> range, index_t items,
                                          const phases& loops) {
    counting_sort table;
    if (items < 16 * sample_size || !table.find_values(range, items) || !table.find_hash()) {
      return false;
    }
    const tally all = table.count(range, items, loops);
    if (loops.is_stopped()) return true;
    if (all.has_others) return false;
    loops.each_block_to_the_end(0, items, block, [&, range](index_t first, index_t last) {
      for (index_t id = 0, start = 0; start < last; start += all.counts[id++]) {
        const T value = table.values_[id];
        const index_t end = lesser(start + all.counts[id], last);
        for (index_t i = larger(start, first); i < end; ++i) range[i] = value;
      }
    });
    return true;
  }

 private:
  using T = item_of<Iterator>;
  static constexpr int most_values = 64;
  static constexpr index_t sample_size = 8 * most_values;
  static constexpr int slot_bits = 11;
  static constexpr index_t block = 16384;

  struct tally {
    index_t counts[most_values];
    bool has_others;
  };

  static std::uint64_t bits_of(T item) noexcept {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &item, sizeof item);
    return bits;
  }

  bool find_values(indexed<Iterator> range, index_t items) noexcept {
    for (index_t i = 0; i < sample_size; ++i) {
      const T item = range[sampled(0, items, i, sample_size)];
      int id = 0;
      while (id < size_ && Order()(values_[id], item)) ++id;
      if (id < size_ && bits_of(values_[id]) == bits_of(item)) continue;
      // The two zeros differ and are equal, so their order would be lost.
      if (size_ == most_values || (id < size_ && !Order()(item, values_[id]))) return false;
      for (int later = size_++; later > id; --later) values_[later] = values_[later - 1];
      values_[id] = item;
    }
    return true;
  }

  bool find_hash() noexcept {
    for (int tries = 0; tries < 16; ++tries) {
      factor_ = factor_ * 0xd6e8feb86659fd93 + 2;
      for (int id = 0; id < size_; ++id) ids_[slot_of(values_[id])] = static_cast<std::uint8_t>(id);
      int id = 0;
      while (id < size_ && ids_[slot_of(values_[id])] == id) ++id;
      if (id == size_) return true;
    }
    return false;
  }

  [[nodiscard]] std::uint64_t slot_of(T item) const noexcept {
    return bits_of(item) * factor_ >> (64 - slot_bits);
  }

  [[nodiscard]] tally count(indexed<Iterator> range, index_t items, const phases& loops) const {
    relaxed_flag failure;
    auto fold = [&](index_t first, index_t last, const tally& /*none*/) {
      tally own{{}, true};
      if (failure.is_set()) return own;
      std::uint64_t differences = 0;
      PARLANE_DETAIL_UNROLL(4)
      for (index_t i = first; i < last; ++i) {
        const unsigned id = ids_[slot_of(range[i])];
        differences |= bits_of(range[i]) ^ bits_of(values_[id]);
        ++own.counts[id];
      }
      own.has_others = differences != 0;
      if (own.has_others) failure.set();
      return own;
    };
    auto add = [](tally left, const tally& right) {
      for (int id = 0; id < most_values; ++id) left.counts[id] += right.counts[id];
      left.has_others = left.has_others || right.has_others;
      return left;
    };
    tally none{};
    return detail::reduce_range(inner_site, 0, items, larger(block, loops.grain), &loops.opts, none,
                                fold, add);
  }

  /// In order.
  T values_[most_values] = {};
  int size_ = 0;
  std::uint64_t factor_ = 0x9e3779b97f4a7c15;
  /// Any value's id will do for a slot that has none, since no other item matches that value.
  std::uint8_t ids_[1 << slot_bits] = {};
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
