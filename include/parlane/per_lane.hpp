#pragma once

#include <parlane/config.h>

#include <type_traits>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

/// A pointer for each possible lane. Entries never move, so no count can outgrow the table.
class lane_table {
 public:
  lane_table() noexcept = default;
  lane_table(const lane_table&) = delete;
  lane_table& operator=(const lane_table&) = delete;
  PARLANE_API ~lane_table();

  /// The entry of the calling lane. Throws std::bad_alloc.
  PARLANE_API void*& own();
  /// The entries from here on are null.
  [[nodiscard]] PARLANE_API int end() const noexcept;
  /// Moves the entries in use to the front, in order, and returns their number.
  PARLANE_API int pack() noexcept;

  void*& operator[](int lane) noexcept { return lane < nearby ? near_[lane] : far_[lane - nearby]; }
  void* operator[](int lane) const noexcept { return const_cast<lane_table&>(*this)[lane]; }

 private:
  static constexpr int nearby = 64;

  void* near_[nearby] = {};
  /// The entries of all higher lanes, made when the first of them asks.
  void** far_ = nullptr;
};

struct lane_access;

}  // namespace detail

/// One `T` for each lane that asks for one, on cache lines of its own. It suits any count, and
/// keeps its values from loop to loop. Lanes are unique within a loop only, so it serves one loop
/// at a time, and only local() may be called while that runs.
template <class T>
class per_lane {
 public:
  per_lane() noexcept = default;
  per_lane(const per_lane&) = delete;
  per_lane& operator=(const per_lane&) = delete;
  ~per_lane() { clear(); }

  /// The calling lane's value, which is `make()` if it had none. The reference is valid until
  /// clear(). Throws std::bad_alloc and what `make` throws, and then the lane still has none.
  template <class Make>
  T& local(Make&& make) {
    void*& entry = table_.own();
    if (entry == nullptr) entry = new padded(make);
    return value_at(entry);
  }

  /// The same, with `T()` as the first value.
  T& local() {
    return local([] { return T(); });
  }

  /// Calls `visit(value)` on this thread for each value made so far, by lane.
  template <class Visit>
  void for_each(Visit&& visit) {
    each_entry([&](void* entry) { visit(value_at(entry)); });
  }

  /// The same, for reading.
  template <class Visit>
  void for_each(Visit&& visit) const {
    each_entry([&](void* entry) { visit(std::as_const(value_at(entry))); });
  }

  /// The number of values made so far.
  [[nodiscard]] int size() const noexcept {
    int made = 0;
    each_entry([&](void*) { ++made; });
    return made;
  }

  /// Destroys all values.
  void clear() noexcept {
    for (int lane = 0, end = table_.end(); lane < end; ++lane) {
      delete static_cast<padded*>(std::exchange(table_[lane], nullptr));
    }
  }

 private:
  friend struct detail::lane_access;

  struct alignas(alignof(T) > 128 ? alignof(T) : 128) padded {
    template <class Make>
    explicit padded(Make& make) : value(make()) {}
    T value;
  };

  static T& value_at(void* entry) noexcept { return static_cast<padded*>(entry)->value; }

  template <class Visit>
  void each_entry(Visit visit) const {
    for (int lane = 0, end = table_.end(); lane < end; ++lane) {
      if (table_[lane] != nullptr) visit(table_[lane]);
    }
  }

  detail::lane_table table_;
};

namespace detail {
struct lane_access {
  template <class T>
  static int pack(per_lane<T>& values) noexcept {
    return values.table_.pack();
  }

  template <class T>
  static T& at(per_lane<T>& values, int lane) noexcept {
    return per_lane<T>::value_at(values.table_[lane]);
  }
};
}  // namespace detail

}  // namespace v1
}  // namespace parlane
