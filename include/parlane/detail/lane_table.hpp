#pragma once

#include <parlane/detail/storage.hpp>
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

/// One `T` for each lane, for an algorithm that keeps them to one loop.
template <class T>
class lane_values {
 public:
  lane_values() noexcept = default;
  lane_values(const lane_values&) = delete;
  lane_values& operator=(const lane_values&) = delete;
  ~lane_values() {
    for (int lane = 0, end = table.end(); lane < end; ++lane) destroy(table[lane]);
  }

  /// The value of one of the table's entries, which is `make()` if it had none.
  template <class Make>
  static T& value_of(void*& entry, Make& make) {
    if (entry == nullptr) {
      auto* const made = new padded(make);
      // `make` may have asked for the value itself.
      entry == nullptr ? void(entry = made) : destroy(made);
    }
    return value_at(entry);
  }
  static T& value_at(void* entry) noexcept { return static_cast<padded*>(entry)->value; }

  static void destroy(void* entry) noexcept { delete static_cast<padded*>(entry); }

  lane_table table;

 private:
  struct alignas(apart<T>) padded {
    template <class Make>
    explicit padded(Make& make) : value(make()) {}
    T value;
  };
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
