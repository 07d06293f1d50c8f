// The parallel steps of the sort. Lanes sort blocks, and then each pass merges neighbouring runs.
// A pass is shared out by the blocks of its output, so the last merge is as parallel as the first.
#pragma once

#include <cstddef>
#include <parlane/detail/merge_sort.hpp>
#include <parlane/detail/reduction.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// The length of the blocks that the count now in force makes of `items`.
PARLANE_API index_t sort_block_length(index_t items, index_t grain) noexcept;

/// Uninitialised memory. Throws std::bad_alloc, also if the size overflows.
PARLANE_API void* allocate_array(index_t items, std::size_t size, std::size_t align);
PARLANE_API void free_array(void* memory, std::size_t align) noexcept;

template <class T>
class raw_array {
 public:
  explicit raw_array(index_t items)
      : items_(items == 0 ? nullptr
                          : static_cast<T*>(allocate_array(items, sizeof(T), alignof(T)))) {}
  raw_array(const raw_array&) = delete;
  raw_array& operator=(const raw_array&) = delete;
  ~raw_array() { free_array(items_, alignof(T)); }

  [[nodiscard]] T* get() const noexcept { return items_; }
  T& operator[](index_t i) const noexcept { return items_[i]; }

 private:
  T* items_;
};

template <class Iterator, class Compare>
class block_sort {
 public:
  block_sort(Iterator first, index_t items, Compare& compare, const loop_options& opts)
      : serial_{{first}, nullptr, compare},
        items_(items),
        length_(sort_block_length(items, opts.grain)),
        count_((items - 1) / length_ + 1),
        blocks_(count_ == 1 ? 0 : count_),
        phase_(phase_of(opts)) {}

  void run() {
    if (items_ <= few) return serial_.insertion_sort(0, items_);
    if (is_sorted()) return;
    const raw_array<item_of<Iterator>> buffer(items_);
    serial_.buffer = buffer.get();
    if (count_ == 1) return serial_.template sort<false>(0, items_);

    // Each pass changes sides, and the last must end in the range.
    bool in_buffer = false;
    for (index_t width = 1; width < count_; width *= 2) in_buffer = !in_buffer;
    in_buffer ? sort_blocks<true>() : sort_blocks<false>();
    for (index_t width = 1; width < count_; width *= 2, in_buffer = !in_buffer) {
      in_buffer ? merge_runs<false>(width) : merge_runs<true>(width);
    }
  }

 private:
  static constexpr index_t few = 12;

  struct block {
    /// Where this block's part of the left run starts.
    index_t cut;
    /// What the current phase has to tell about the block.
    bool marked;
  };

  [[nodiscard]] index_t start(index_t number) const noexcept {
    return number < count_ ? number * length_ : items_;
  }

  void clear_marks() const noexcept {
    for (index_t i = 0; i < count_; ++i) blocks_[i].marked = false;
  }

  /// The loop is over items, so that what core remembers of its cost goes by their number.
  template <class Step>
  void each_block(Step step) const {
    const auto body = [&](index_t begin, index_t end) {
      for (index_t i = begin / length_; start(i) < end; ++i) {
        check_stop();
        step(i);
      }
    };
    detail::for_range(0, items_, length_, &phase_, body);
  }

  [[nodiscard]] bool is_sorted() const {
    if (count_ == 1) return serial_.is_sorted(0, items_);
    if (!serial_.is_sorted(0, few)) return false;
    each_block([&](index_t i) {
      blocks_[i].marked = serial_.is_sorted(start(i), lesser(start(i + 1) + 1, items_));
    });
    for (index_t i = 0; i < count_; ++i) {
      if (!blocks_[i].marked) return false;
    }
    return true;
  }

  /// If it throws, all items are in the range.
  template <bool Out>
  void sort_blocks() const {
    clear_marks();
    unless_dismissed bring_back([&] {
      for (index_t i = 0; Out && i < count_; ++i) {
        if (blocks_[i].marked) serial_.template move_all<false>(start(i), start(i + 1), start(i));
      }
    });
    each_block([&](index_t i) {
      serial_.template sort<Out>(start(i), start(i + 1));
      blocks_[i].marked = true;
    });
    bring_back.dismiss();
  }

  /// The two runs of `width` blocks whose merge covers a block.
  [[nodiscard]] runs pair_around(index_t number, index_t width) const noexcept {
    const index_t first = number & -(2 * width);
    const index_t middle = start(first + width);
    return {start(first), middle, middle, start(first + 2 * width), start(first)};
  }

  /// The parts of those runs that end up in the block.
  [[nodiscard]] runs parts_of(index_t number, index_t width) const noexcept {
    const runs pair = pair_around(number, width);
    const index_t left = blocks_[number].cut;
    const index_t left_end =
        start(number + 1) == pair.right_end ? pair.left_end : blocks_[number + 1].cut;
    return {left, left_end, pair.right + (start(number) - left),
            pair.right + (start(number + 1) - left_end), start(number)};
  }

  /// All cuts are found before anything moves, since a search looks at other blocks' items.
  template <bool Out>
  void find_cuts(index_t width) const {
    const auto search = [&](index_t first, index_t last) {
      for (index_t i = first; i < last; ++i) {
        const runs pair = pair_around(i, width);
        blocks_[i].cut = serial_.template cut<Out>(pair, start(i) - pair.left);
      }
    };
    detail::for_range(0, count_, 16, &phase_, search);

    // A comparison that is no ordering, as of NaNs, can give cuts that cross.
    for (index_t i = 1; i < count_; ++i) {
      if ((i & (2 * width - 1)) == 0) continue;
      const index_t previous = blocks_[i - 1].cut;
      blocks_[i].cut =
          blocks_[i].cut < previous ? previous : lesser(blocks_[i].cut, previous + length_);
    }
  }

  /// If it throws, all items are in the range.
  template <bool Out>
  void merge_runs(index_t width) const {
    bool in_buffer = !Out;
    unless_dismissed bring_back([&] {
      if (in_buffer) serial_.template move_all<false>(0, items_, 0);
    });
    find_cuts<Out>(width);

    clear_marks();
    unless_dismissed move_the_rest([&] {
      for (index_t i = 0; i < count_; ++i) {
        if (!blocks_[i].marked) serial_.template append<Out>(parts_of(i, width));
      }
    });
    in_buffer = Out;
    each_block([&](index_t i) {
      blocks_[i].marked = true;
      serial_.template merge<Out>(parts_of(i, width));
    });
    move_the_rest.dismiss();
    bring_back.dismiss();
  }

  merge_sort<Iterator, Compare> serial_;
  index_t items_;
  index_t length_;
  index_t count_;
  raw_array<block> blocks_;
  loop_options phase_;
};

/// For items whose moves may throw, and so could not be put back after a failed comparison, and
/// for those that are dear to move. Sorts their positions, and then moves each item once.
template <class Iterator, class Compare>
void sort_by_position(Iterator first, index_t items, Compare& compare, const loop_options& opts) {
  const indexed<Iterator> range{first};
  const raw_array<index_t> order(items);
  for (index_t i = 0; i < items; ++i) order[i] = i;
  const auto by_item = [range, &compare](index_t a, index_t b) {
    return static_cast<bool>(compare(range[a], range[b]));
  };
  block_sort<index_t*, decltype(by_item)>(order.get(), items, by_item, opts).run();

  for (index_t start = 0; start < items; ++start) {
    if (order[start] == start) continue;
    item_of<Iterator> held(std::move(range[start]));
    index_t hole = start;
    while (order[hole] != start) {
      range[hole] = std::move(range[order[hole]]);
      hole = std::exchange(order[hole], hole);
    }
    range[hole] = std::move(held);
    order[hole] = hole;
  }
}

template <class T>
inline constexpr bool moves_cheaply =
    std::is_nothrow_move_constructible_v<T>&& std::is_nothrow_move_assignable_v<T> &&
    sizeof(T) <= 256;

struct ascending {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    return static_cast<bool>(a < b);
  }
};

template <class Iterator, class Compare>
void sort_range(Iterator first, Iterator last, const loop_options& opts, Compare& compare) {
  using T = item_of<Iterator>;
  if constexpr (!has_writable_items<Iterator> || !std::is_move_constructible_v<T> ||
                !std::is_move_assignable_v<T>) {
    static_assert(sizeof(T*) == 0, "parlane: a sort needs real, writable items that can be moved");
  } else if constexpr (!std::is_invocable_v<Compare&, T&, T&>) {
    static_assert(sizeof(T*) == 0, "parlane: compare must be callable as compare(a, b)");
  } else if (const auto items = static_cast<index_t>(last - first); items > 1) {
    detail::as_one_loop(opts, [&] {
      if constexpr (moves_cheaply<T>) {
        block_sort<Iterator, Compare>(first, items, compare, opts).run();
      } else {
        detail::sort_by_position(first, items, compare, opts);
      }
    });
  }
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
