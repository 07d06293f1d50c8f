#pragma once

#include <atomic>
#include <new>

#include "core/platform/cpu.hpp"
#include "core/platform/thread.hpp"

namespace parlane::core {

/// A `T` for each thread, which any thread can visit. None is destroyed: that of a thread that has
/// ended goes to the next new one as it is, so there are no more than threads at once.
template <class T>
class thread_slots {
 public:
  /// Comes first, and once. Throws std::bad_alloc.
  static void prepare() { farewell_.prepare(); }

  /// Null if memory has run out.
  static T* own() noexcept {
    if (own_ == nullptr) own_ = take();
    return own_ != nullptr ? &own_->value : nullptr;
  }

  template <class Visit>
  static void for_each(Visit visit) {
    for (slot* each = newest_.load(); each != nullptr; each = each->older) visit(each->value);
  }

 private:
  struct alignas(platform::cache_line) slot {
    T value;
    std::atomic<bool> is_taken{true};
    slot* older = nullptr;
  };

  static slot* take() noexcept {
    slot* found = newest_.load();
    while (found != nullptr && found->is_taken.exchange(true)) found = found->older;
    if (found == nullptr) {
      try {
        found = new slot;
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
      while (!newest_.compare_exchange_weak(found->older, found)) {
      }
    }
    farewell_.expect(found);
    return found;
  }

  static void give_back(void* taken) noexcept {
    own_ = nullptr;
    static_cast<slot*>(taken)->is_taken.store(false);
  }

  static inline std::atomic<slot*> newest_{nullptr};
  static inline thread_local slot* own_ = nullptr;
  static inline platform::thread_end farewell_{&give_back};
};

}  // namespace parlane::core
