#pragma once

#include <iterator>
#include <parlane/detail/phases.hpp>
#include <type_traits>
#include <vector>

namespace parlane {
inline namespace v1 {

namespace detail {

/// What an iterator can do. Those of C++20 that yield no references tell only by their concept.
template <class Iterator, class = void>
struct traversal_of {
  using type = typename std::iterator_traits<Iterator>::iterator_category;
};

template <class Iterator>
struct traversal_of<Iterator, std::void_t<typename Iterator::iterator_concept>> {
  using type = typename Iterator::iterator_concept;
};

template <class Iterator, class Tag>
inline constexpr bool traverses = std::is_base_of_v<Tag, typename traversal_of<Iterator>::type>;

/// Whether a loop that began here would be one call of its body, whatever its length.
PARLANE_API bool is_one_call() noexcept;

/// Counts a sequence and keeps an iterator now and then, so that a chunk can start anywhere.
template <class Iterator>
class waypoints {
 public:
  /// Throws std::bad_alloc, and parlane::cancelled at a stop.
  waypoints(Iterator first, const Iterator& last) : first_(first) {
    index_t size = 0;
    for (; first != last; ++first, ++size) {
      if (size % spacing != 0 || size == 0) continue;
      later_.push_back(first);
      if (later_.size() % points_per_check == 0) check_stop();
    }
    size_ = size;
  }

  [[nodiscard]] index_t size() const noexcept { return size_; }

  [[nodiscard]] Iterator at(index_t i) const {
    Iterator found = i < spacing ? first_ : later_[static_cast<std::size_t>(i / spacing - 1)];
    for (index_t steps = i % spacing; steps != 0; --steps) ++found;
    return found;
  }

 private:
  /// Weighs the steps at the start of each chunk against the memory for each item.
  static constexpr index_t spacing = 64;
  static constexpr std::size_t points_per_check = 16;

  Iterator first_;
  std::vector<Iterator> later_;
  index_t size_ = 0;
};

/// `items.at(i)` is an iterator to item i.
template <class Items, class F>
void for_items(const Items& items, index_t size, const loop_options& opts, F& f) {
  const auto body = [&](index_t begin, index_t end) {
    for (auto item = items.at(begin);; ++item) {
      static_cast<void>(f(*item));
      if (++begin == end) break;
    }
  };
  detail::for_range(0, size, opts.grain, &opts, body);
}

template <class Iterator, class F>
void for_sequence(Iterator first, const Iterator& last, const loop_options& opts, F& f) {
  if (first == last) return;
  detail::as_one_loop(opts, [&] {
    if (is_one_call()) {
      for (; first != last; ++first) static_cast<void>(f(*first));
      return;
    }
    const waypoints<Iterator> items(first, last);
    detail::for_items(items, items.size(), main_phase_of(opts), f);
  });
}

}  // namespace detail

/// Calls `f(*i)` once for each iterator `i` of [first, last), as one parallel_for over their
/// positions. They are forward iterators or better; unless they are random-access, the caller
/// first walks the range once. `f` may change its item, but not which items there are. Throws as
/// parallel_for, and std::bad_alloc.
template <class Iterator, class F>
void parallel_for_each(Iterator first, Iterator last, const options& opts, F&& f) {
  const detail::loop_options& values = detail::options_access::values(opts);
  if constexpr (!detail::traverses<Iterator, std::forward_iterator_tag>) {
    static_assert(sizeof(Iterator) == 0,
                  "parlane: parallel_for_each needs forward iterators; read the input into a "
                  "container first");
  } else if constexpr (!std::is_invocable_v<F&, decltype(*first)>) {
    static_assert(sizeof(Iterator) == 0, "parlane: f must be callable as f(*iterator)");
  } else if constexpr (detail::traverses<Iterator, std::random_access_iterator_tag>) {
    detail::for_items(detail::indexed<Iterator>{first}, static_cast<index_t>(last - first), values,
                      f);
  } else {
    detail::for_sequence(first, last, values, f);
  }
}

/// The same, with the chunks chosen by timing.
template <class Iterator, class F>
void parallel_for_each(Iterator first, Iterator last, F&& f) {
  parlane::parallel_for_each(first, last, options(), f);
}

}  // namespace v1
}  // namespace parlane
