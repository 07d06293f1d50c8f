#pragma once

#include <new>
#include <parlane/detail/phases.hpp>
#include <parlane/detail/storage.hpp>
#include <utility>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Moves items to their places, each little more than once, and on all lanes.
///
/// One slot in every `spacing` is a *marker*, which cuts its cycle. The stretch from a marker to
/// the next is rotated by itself, and then only its last slot is wrong. Those slots make a far
/// smaller problem of the same kind. Between rotations all items are in the range, so a stop can
/// end it there.
template <class Iterator>
struct permutation {
  using T = item_of<Iterator>;
  static constexpr index_t spacing = 256;

  void run() const {
    const index_t markers = size / spacing;
    const raw_array<bool> is_done(size);
    const raw_array<index_t> next_places(markers);
    const raw_array<index_t> next_sources(markers);
    each_slot([&](index_t slot, T* /*spare*/) { is_done[slot] = source[slot] == slot; });
    each_slot([&](index_t slot, T* spare) {
      if (!is_marker(slot)) return;
      const auto ends_stretch = [&](index_t at) {
        return is_done[at] = true, is_marker(source[at]);
      };
      const index_t last = rotate(slot, spare, ends_stretch);
      next_places[slot / spacing] = place(last);
      next_sources[slot / spacing] = source[last] / spacing;
    });
    each_slot([&](index_t slot, T* spare) {
      if (is_done[slot] || !leads_cycle(slot)) return;
      static_cast<void>(rotate(slot, spare, [&](index_t at) { return source[at] == slot; }));
    });
    if (markers > 1 && !loops.is_stopped())
      permutation{range, loops, markers, next_sources.get(), next_places.get()}.run();
  }

  /// `step` gets room for one item. It is not called once an earlier pass has met a stop.
  template <class Step>
  void each_slot(Step step) const {
    loops.each_block(0, size, spacing, [&](index_t, index_t first, index_t last) {
      room_for<T> spare;
      for (index_t slot = first; slot < last; ++slot) step(slot, spare.get());
    });
  }

  /// Markers are scattered, so that no regular pattern has a long cycle without one.
  [[nodiscard]] bool is_marker(index_t slot) const noexcept {
    const index_t group = slot / spacing;
    return group < size / spacing && slot % spacing == scatter_below(group, spacing);
  }

  /// True for one slot of a cycle. Most others soon meet one of a lower rank.
  [[nodiscard]] bool leads_cycle(index_t slot) const noexcept {
    const auto rank = [](index_t of) { return std::pair(scatter_below(of, INT32_MAX), of); };
    index_t other = source[slot];
    while (rank(slot) < rank(other)) other = source[other];
    return other == slot;
  }

  /// Gives each slot from `first` on its item, up to one that `is_last`. That gets the first's.
  template <class Last>
  index_t rotate(index_t first, T* spare, Last is_last) const {
    if (is_last(first)) return first;
    const destroyer<T> held{*::new (static_cast<void*>(spare)) T(std::move(range[place(first)]))};
    index_t hole = first;
    do {
      range[place(hole)] = std::move(range[place(source[hole])]);
      hole = source[hole];
    } while (!is_last(hole));
    range[place(hole)] = std::move(held.value);
    return hole;
  }

  [[nodiscard]] index_t place(index_t slot) const noexcept {
    return places != nullptr ? places[slot] : slot;
  }

  indexed<Iterator> range;
  const phases& loops;
  index_t size;
  /// For each slot, the one that has its item.
  const index_t* source;
  /// Where each slot is in the range; null if that is its number.
  const index_t* places;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
