#pragma once

#include <functional>
#include <iterator>
#include <optional>
#include <parlane/detail/lane_table.hpp>
#include <parlane/detail/phases.hpp>
#include <type_traits>
#include <vector>

namespace parlane {
inline namespace v1 {

namespace detail {

template <class Iterator>
using category_of = typename std::iterator_traits<Iterator>::iterator_category;
template <class Iterator>
using concept_of = typename Iterator::iterator_concept;

template <template <class> class Member, class Iterator, class Tag, class = void>
inline constexpr bool is_tagged = false;
template <template <class> class Member, class Iterator, class Tag>
inline constexpr bool is_tagged<Member, Iterator, Tag, std::void_t<Member<Iterator>>> =
    std::is_base_of_v<Tag, Member<Iterator>>;

/// In C++20 either tag may understate: the category of a view, or the concept of a move_iterator.
template <class Iterator, class Tag>
inline constexpr bool traverses =
    is_tagged<category_of, Iterator, Tag> || is_tagged<concept_of, Iterator, Tag>;

/// Whether a loop without a stop that began here would be one call of its body, whatever its
/// length.
PARLANE_API bool is_one_call() noexcept;

/// What a function gets for an item of a std::vector<bool>, whose neighbours share its word.
class read_only_bit {
 public:
  explicit read_only_bit(bool value) noexcept : value_(value) {}
  read_only_bit(const read_only_bit&) = default;

  operator bool() const noexcept { return value_; }  // NOLINT(google-explicit-constructor)

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it only refuses.
  template <class Value>
  void operator=(const Value& /*value*/) const {
    flip<Value>();
  }
  template <class Never = void>
  void flip() const {
    static_assert(
        sizeof(Never*) == 0,
        "parlane: threads cannot write the items of a std::vector<bool>; use a vector of char");
  }

 private:
  const bool value_;
};

template <class Item, class = void>
inline constexpr bool is_bit = false;
template <class Item>
inline constexpr bool is_bit<Item, decltype(static_cast<void>(std::declval<Item>().flip()))> =
    std::is_class_v<Item>&& std::is_convertible_v<Item, bool>;

template <class Iterator, class Item = decltype(*std::declval<Iterator&>())>
using argument_for = std::conditional_t<is_bit<Item>, read_only_bit, Item>;

template <class Iterator, class F>
void visit_item(Iterator& item, F& f) {
  if constexpr (is_bit<decltype(*item)>) {
    static_cast<void>(f(read_only_bit(*item)));
  } else if constexpr (std::is_member_pointer_v<F>) {
    static_cast<void>(std::invoke(f, *item));
  } else {
    // Directly, so that an item which cannot be moved can still be taken by value.
    static_cast<void>(f(*item));
  }
}

/// Calls `f` on `count` items, at least one, and returns the iterator to the last of them.
template <class Iterator, class F>
Iterator visit_items(Iterator item, index_t count, F& f) {
  for (;; ++item) {
    detail::visit_item(item, f);
    if (--count == 0) return item;
  }
}

/// Counts a sequence and keeps an iterator now and then, so that a chunk can start anywhere.
template <class Iterator>
class waypoints {
 public:
  /// At a stop it counts as empty. Throws std::bad_alloc.
  template <class End>
  waypoints(Iterator first, const End& last, const loop_options& opts) : first_(first) {
    index_t size = 0;
    for (; first != last; ++first, ++size) {
      if (size % spacing != 0 || size == 0) continue;
      later_.push_back(first);
      if (later_.size() % points_per_check == 0 && is_stopped(opts)) return;
    }
    size_ = size;
  }

  [[nodiscard]] index_t size() const noexcept { return size_; }

  /// Runs a chunk. Throws std::bad_alloc and what `f` throws.
  template <class F>
  void visit(index_t begin, index_t end, F& f) {
    void*& entry = bookmarks_.table.own();
    const Iterator last = detail::visit_items(at(begin, entry), end - begin, f);
    if (end == size_ || end % spacing == 0) return;
    const auto make = [] { return bookmark(); };
    bookmark& own = bookmarks_.value_of(entry, make);
    own.item.emplace(last);
    own.position = end - 1;
  }

 private:
  /// Weighs the steps at the start of each chunk against the memory for each item.
  static constexpr index_t spacing = 64;
  static constexpr std::size_t points_per_check = 16;

  /// Where a lane left off. Without it, short chunks would repeat most of their steps.
  struct bookmark {
    /// Optional, since an iterator that holds a lambda cannot be assigned.
    std::optional<Iterator> item;
    index_t position = 0;
  };

  static Iterator advanced(Iterator item, index_t steps) {
    for (; steps != 0; --steps) ++item;
    return item;
  }

  [[nodiscard]] Iterator at(index_t i, void* entry) const {
    if (entry != nullptr) {
      const bookmark& own = bookmarks_.value_at(entry);
      const index_t steps = i - own.position;
      if (own.item && steps > 0 && steps < i % spacing) return advanced(*own.item, steps);
    }
    return advanced(i < spacing ? first_ : later_[static_cast<std::size_t>(i / spacing - 1)],
                    i % spacing);
  }

  Iterator first_;
  std::vector<Iterator> later_;
  index_t size_ = 0;
  lane_values<bookmark> bookmarks_;
};

/// Returns as run_for() does.
template <class Iterator, class End, class F>
bool for_sequence(Iterator first, const End& last, const loop_options& opts, F& f) {
  if (first == last) return true;
  return detail::as_one_loop(opts, [&] {
    if (!opts.can_stop() && is_one_call()) {
      for (; first != last; ++first) detail::visit_item(first, f);
      return;
    }
    waypoints<Iterator> items(first, last, opts);
    const loop_options phase = main_phase_of(opts);
    const auto body = [&](index_t begin, index_t end) { items.visit(begin, end, f); };
    detail::for_range(0, items.size(), phase.grain, &phase, body);
  });
}

template <class Iterator, class End, class = void>
inline constexpr bool has_distance = false;
template <class Iterator, class End>
inline constexpr bool has_distance<
    Iterator, End, std::void_t<decltype(std::declval<End&>() - std::declval<Iterator&>())>> = true;

}  // namespace detail

/// Calls `f(*i)` once for each iterator `i` of [first, last), as one parallel_for over their
/// positions. They are forward iterators or better, and `last` may be a sentinel. Unless `last -
/// first` is at hand, the caller first walks the range once. `f` may change its item, but not which
/// items there are. Throws as parallel_for, and std::bad_alloc.
template <class Iterator, class F, class End = Iterator>
void parallel_for_each(Iterator first, End last, const options& opts, F&& f,
                       detail::call_site site = detail::here()) {
  const detail::loop_options& values = detail::options_access::values(opts);
  if constexpr (!detail::traverses<Iterator, std::forward_iterator_tag>) {
    static_assert(sizeof(Iterator) == 0,
                  "parlane: parallel_for_each needs forward iterators; read the input into a "
                  "container first");
  } else if constexpr (!std::is_invocable_v<F&, detail::argument_for<Iterator>>) {
    static_assert(sizeof(Iterator) == 0,
                  "parlane: f must be callable as f(*iterator), and gets the bits of a "
                  "std::vector<bool> read-only");
  } else if constexpr (detail::traverses<Iterator, std::random_access_iterator_tag> &&
                       detail::has_distance<Iterator, End>) {
    const detail::indexed<Iterator> items{first};
    const auto body = [&](index_t b, index_t e) { detail::visit_items(items.at(b), e - b, f); };
    detail::for_range_at(site, "parallel_for_each", 0, static_cast<index_t>(last - first),
                         values.grain, &values, body);
  } else {
    // Its loop will tell how many there are.
    const detail::recorded_call recorded(site, "parallel_for_each", detail::call_kind::loop, 0,
                                         first != last ? 1 : 0, values.grain, &values);
    if (!detail::for_sequence(first, last, values, f)) detail::report_stop(site);
  }
}

/// The same, with the chunks chosen by timing.
template <class Iterator, class F, class End = Iterator>
void parallel_for_each(Iterator first, End last, F&& f, detail::call_site site = detail::here()) {
  parlane::parallel_for_each(first, last, options(), f, site);
}

}  // namespace v1
}  // namespace parlane
