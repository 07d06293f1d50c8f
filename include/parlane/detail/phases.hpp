// For algorithms that are several loops in a row.
#pragma once

#include <cstdint>
#include <parlane/adapters/detail.hpp>
#include <parlane/parallel_for.hpp>
#include <parlane/stop.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Calls `work` on the caller with the count and stop of `opts` in force, and returns false if it
/// has skipped anything. Its steps do not throw at a stop, since the user may have no exceptions.
/// They return early, and a later step that needs their results must ask is_stopped() first.
template <class Work>
[[nodiscard]] bool as_one_loop(const loop_options& opts, Work work) {
  const auto whole = [&](index_t, index_t) { work(); };
  return detail::for_range(0, 1, 1, &opts, whole);
}

/// The options of one loop inside as_one_loop().
inline loop_options phase_of(const loop_options& whole) noexcept {
  loop_options phase;
  phase.name = whole.name;
  phase.shares_stop = whole.can_stop();
  return phase;
}

/// Whether the algorithm that has these options is to give up. Once that is so, it stays so.
inline bool is_stopped(const loop_options& opts) noexcept { return opts.can_stop() && must_stop(); }

/// The site of a call that an algorithm makes, which never throws at a stop.
inline constexpr call_site inner_site{nullptr, 0, 0};

/// The same for the loop over the user's items, which is cut as the user asked.
inline loop_options main_phase_of(const loop_options& whole) noexcept {
  loop_options phase = phase_of(whole);
  phase.grain = whole.grain;
  phase.align = whole.align;
  phase.schedule = whole.schedule;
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
constexpr index_t larger(index_t a, index_t b) noexcept { return a < b ? b : a; }

/// The bits that it takes to write `value`.
constexpr int width_of(std::uint64_t value) noexcept { return value == 0 ? 0 : bit_width(value); }

/// A number below `limit` that looks random, and follows from `seed`.
constexpr index_t scatter_below(index_t seed, index_t limit) noexcept {
  auto bits = static_cast<std::uint64_t>(seed + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93 >> 32;
  return static_cast<index_t>(bits * static_cast<std::uint64_t>(lesser(limit, INT32_MAX)) >> 32);
}

/// The position of the i-th of `size` items that stand for [begin, end), which has no fewer.
constexpr index_t sampled(index_t begin, index_t end, index_t i, index_t size) noexcept {
  const index_t stride = (end - begin) / size;
  return begin + i * stride + scatter_below(end + i, stride);
}

/// The loops of one algorithm, which has been given a grain and a name.
struct phases {
  /// Calls `step(number, begin, end)` for each `length`-long block of [first, last). The loop is
  /// over items, so that what core remembers of its cost goes by their number.
  template <class Step>
  void each_block(index_t first, index_t last, index_t length, Step step) const {
    const auto body = [&](index_t begin, index_t end) {
      for (index_t number = (begin + length - 1) / length; number * length < end; ++number) {
        if (is_stopped()) return;
        step(number, first + number * length, lesser(first + (number + 1) * length, last));
      }
    };
    run(last - first, larger(length, grain), body);
  }

  /// A loop over `items`. One that is not worth sharing is a plain call, in the lane that it is in.
  template <class Body>
  void run(index_t items, index_t step, Body& body) const {
    if (items <= grain) return body(0, items);
    detail::for_range(0, items, step, &opts, body);
  }

  [[nodiscard]] bool is_stopped() const noexcept { return detail::is_stopped(opts); }

  /// For a part of the work that one lane is to do alone.
  [[nodiscard]] phases alone() const noexcept { return {phase_of(opts), INT64_MAX}; }

  /// Calls `step(begin, end)` on pieces of [first, last), at least `length` long, whatever stops or
  /// fails meanwhile. For moves that cannot throw, and must not be left half done.
  template <class Step>
  void each_block_to_the_end(index_t first, index_t last, index_t length,
                             Step step) const noexcept {
    if (last - first <= grain) return step(first, last);
    const index_t piece = larger(larger(length, grain), (last - first) / 256 + 1);
    auto job = [&](int number) {
      step(first + number * piece, first + lesser((number + 1) * piece, last - first));
    };
    run_every_job(static_cast<int>((last - first - 1) / piece + 1), &run_job<decltype(job)>, &job);
  }

  loop_options opts;
  /// No more items than this are worth sharing.
  index_t grain;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
