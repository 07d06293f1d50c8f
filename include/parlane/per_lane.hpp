#pragma once

#include <functional>
#include <parlane/detail/lane_table.hpp>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

/// The values of a per_lane, with their type erased.
class lane_cells {
 public:
  /// An entry of the calling lane that no other thread gets until the calling body or task ends.
  /// Throws std::bad_alloc.
  PARLANE_API void*& hold();
  /// Visits the entries that are not null, by lane.
  PARLANE_API void each(void (*visit)(void* value, void* context), void* context) const;
  /// `destroy` may be given null.
  PARLANE_API void clear(void (*destroy)(void* value) noexcept) noexcept;

 private:
  lane_table first_;
};

}  // namespace detail

/// One `T` for each lane that asks for one, on cache lines of its own. It suits any count, and
/// keeps its values from loop to loop. No two threads have the same value at once: where nested or
/// concurrent loops are in the same lane, that lane gets more values. Only local() may be called
/// while a loop uses the object.
template <class T>
class per_lane {
 public:
  per_lane() noexcept = default;
  per_lane(const per_lane&) = delete;
  per_lane& operator=(const per_lane&) = delete;
  ~per_lane() { clear(); }

  /// The calling lane's value, which is `make()` if it had none. No other thread gets it until the
  /// calling body or task ends or, outside both, until this thread does. The reference is valid
  /// until clear(). Throws std::bad_alloc and what `make` throws, and then the lane still has none.
  template <class Make>
  T& local(Make&& make) {
    return values::value_of(cells_.hold(), make);
  }

  /// The same, with `T()` as the first value.
  T& local() {
    return local([] { return T(); });
  }

  /// Calls `visit(value)` on this thread for each value made so far, by lane.
  template <class Visit>
  void for_each(Visit&& visit) {
    each_value([&](T& value) { std::invoke(visit, value); });
  }

  /// The same, for reading.
  template <class Visit>
  void for_each(Visit&& visit) const {
    each_value([&](const T& value) { std::invoke(visit, value); });
  }

  /// The number of values made so far.
  [[nodiscard]] int size() const noexcept {
    int made = 0;
    each_value([&](const T&) { ++made; });
    return made;
  }

  /// Destroys all values.
  void clear() noexcept { cells_.clear(&values::destroy); }

 private:
  using values = detail::lane_values<T>;

  template <class Visit>
  void each_value(Visit visit) const {
    const auto call = [](void* value, void* context) {
      (*static_cast<Visit*>(context))(values::value_at(value));
    };
    cells_.each(call, &visit);
  }

  detail::lane_cells cells_;
};

}  // namespace v1
}  // namespace parlane
