// For algorithms that are several loops in a row.
#pragma once

#include <parlane/parallel_for.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Calls `work` on the caller with the count and stop of `opts` in force. Its loops inherit both,
/// so a poll that answers once stops all that follow.
template <class Work>
void as_one_loop(const loop_options& opts, Work work) {
  const auto whole = [&](index_t, index_t) { work(); };
  detail::for_range(0, 1, 1, &opts, whole);
}

/// The options of one loop inside as_one_loop().
inline loop_options phase_of(const loop_options& whole) noexcept {
  loop_options phase;
  phase.name = whole.name;
  return phase;
}

/// Lets an iterator be indexed by index_t, whatever its difference type.
template <class Iterator>
struct indexed {
  using offset = decltype(std::declval<Iterator&>() - std::declval<Iterator&>());

  [[nodiscard]] Iterator at(index_t i) const { return first + static_cast<offset>(i); }
  /// Only for items that outlive their iterator. A counting iterator's do not.
  decltype(auto) operator[](index_t i) const { return *at(i); }

  Iterator first;
};

template <class Iterator>
using item_of = std::remove_reference_t<decltype(*std::declval<Iterator&>())>;

/// Whether lanes can write neighbouring items at once. Proxies, as of std::vector<bool>, may not.
template <class Iterator>
inline constexpr bool has_writable_items =
    std::is_lvalue_reference_v<decltype(*std::declval<Iterator&>())> &&
    !std::is_const_v<item_of<Iterator>>;

/// Keeps options from being taken for the argument that may follow them.
template <class T>
using unless_options = std::enable_if_t<!std::is_same_v<std::decay_t<T>, options>>;

constexpr index_t lesser(index_t a, index_t b) noexcept { return a < b ? a : b; }

}  // namespace detail
}  // namespace v1
}  // namespace parlane
