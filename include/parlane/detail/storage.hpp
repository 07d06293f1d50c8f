// Memory for the user's values, and cleaning up after them.
#pragma once

#include <cstddef>
#include <parlane/index.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// Uninitialised memory. Throws std::bad_alloc, also if the size overflows.
PARLANE_API void* allocate_array(index_t items, std::size_t size, std::size_t align);
PARLANE_API void free_array(void* memory, std::size_t align) noexcept;

/// The alignment that keeps a `T` off its neighbours' cache lines, which CPUs fetch in pairs.
template <class T>
inline constexpr std::size_t apart = alignof(T) > 128 ? alignof(T) : 128;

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

/// Room for one `T`, which is on the heap if it is too large for every frame of a recursion.
template <class T, bool = (sizeof(T) > 4096)>
class room_for {
 public:
  [[nodiscard]] T* get() noexcept { return reinterpret_cast<T*>(bytes_); }

 private:
  alignas(T) unsigned char bytes_[sizeof(T)];
};

template <class T>
class room_for<T, true> : public raw_array<T> {
 public:
  room_for() : raw_array<T>(1) {}
};

/// Ends the life of a `T` that has been constructed in some room.
template <class T>
struct destroyer {
  ~destroyer() { value.~T(); }
  T& value;
};

/// Calls `action` at the end of a scope, unless it is dismissed first.
template <class Action>
class unless_dismissed {
 public:
  explicit unless_dismissed(Action action) noexcept : action_(action) {}
  unless_dismissed(const unless_dismissed&) = delete;
  unless_dismissed& operator=(const unless_dismissed&) = delete;
  ~unless_dismissed() {
    if (armed_) action_();
  }
  void dismiss() noexcept { armed_ = false; }

 private:
  Action action_;
  bool armed_ = true;
};

}  // namespace detail
}  // namespace v1
}  // namespace parlane
