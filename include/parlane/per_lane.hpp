#pragma once

#include <parlane/detail/storage.hpp>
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
  /// The same, and in lane 0 claims it until the calling body or task ends. Throws
  /// std::logic_error if another thread has.
  PARLANE_API void*& claim();
  /// Lets go of every thread's claims, which may outlive the table.
  PARLANE_API void drop_claims() noexcept;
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

/// The values of a per_lane without its check, for algorithms that keep them to one loop.
template <class T>
class lane_values {
 public:
  lane_values() noexcept = default;
  lane_values(const lane_values&) = delete;
  lane_values& operator=(const lane_values&) = delete;
  ~lane_values() { clear(); }

  /// The value of one of the table's entries, which is `make()` if it had none.
  template <class Make>
  static T& value_of(void*& entry, Make& make) {
    if (entry == nullptr) entry = new padded(make);
    return value_at(entry);
  }
  static T& value_at(void* entry) noexcept { return static_cast<padded*>(entry)->value; }

  void clear() noexcept {
    for (int lane = 0, end = table.end(); lane < end; ++lane) {
      delete static_cast<padded*>(std::exchange(table[lane], nullptr));
    }
  }

  lane_table table;

 private:
  struct alignas(apart<T>) padded {
    template <class Make>
    explicit padded(Make& make) : value(make()) {}
    T value;
  };
};

}  // namespace detail

/// One `T` for each lane that asks for one, on cache lines of its own. It suits any count, and
/// keeps its values from loop to loop. Lanes are unique within a loop only, so it serves one loop
/// at a time, and only local() may be called while that runs. per_thread has no such limit.
template <class T>
class per_lane {
 public:
  per_lane() noexcept = default;
  per_lane(const per_lane&) = delete;
  per_lane& operator=(const per_lane&) = delete;
  ~per_lane() { values_.table.drop_claims(); }

  /// The calling lane's value, which is `make()` if it had none. The reference is valid until
  /// clear(). Throws std::bad_alloc and what `make` throws, and then the lane still has none.
  /// Without NDEBUG, throws std::logic_error if it finds that a body or task on another thread has
  /// asked for lane 0's value too and is still running.
  template <class Make>
  T& local(Make&& make) {
#ifdef NDEBUG
    return values::value_of(values_.table.own(), make);
#else
    return values::value_of(values_.table.claim(), make);
#endif
  }

  /// The same, with `T()` as the first value.
  T& local() {
    return local([] { return T(); });
  }

  /// Calls `visit(value)` on this thread for each value made so far, by lane.
  template <class Visit>
  void for_each(Visit&& visit) {
    each_entry([&](void* entry) { visit(values::value_at(entry)); });
  }

  /// The same, for reading.
  template <class Visit>
  void for_each(Visit&& visit) const {
    each_entry([&](void* entry) { visit(std::as_const(values::value_at(entry))); });
  }

  /// The number of values made so far.
  [[nodiscard]] int size() const noexcept {
    int made = 0;
    each_entry([&](void*) { ++made; });
    return made;
  }

  /// Destroys all values.
  void clear() noexcept {
    values_.table.drop_claims();
    values_.clear();
  }

 private:
  using values = detail::lane_values<T>;

  template <class Visit>
  void each_entry(Visit visit) const {
    for (int lane = 0, end = values_.table.end(); lane < end; ++lane) {
      if (values_.table[lane] != nullptr) visit(values_.table[lane]);
    }
  }

  values values_;
};

}  // namespace v1
}  // namespace parlane
