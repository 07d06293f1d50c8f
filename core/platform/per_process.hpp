#pragma once

#include <atomic>
#include <cstdint>
#include <new>

#include "core/platform/errno_keeper.hpp"
#include "core/platform/process.hpp"

namespace parlane::core {

/// A global that is made at first use, made afresh in a forked child, and never destroyed. So it
/// works in static constructors and at exit, and no lock in it is inherited in a held state.
template <class T>
class per_process {
 public:
  /// Null if this process has not made it yet.
  [[nodiscard]] T* find() const noexcept {
    instance* current = current_.load();
    return current != nullptr && current->born == platform::generation() ? &current->value
                                                                         : nullptr;
  }

  /// Null if memory has run out. Threads may race to construct a T, and all but one are deleted.
  template <class... Args>
  T* get(Args... args) noexcept {
    instance* seen = current_.load();
    if (seen != nullptr && seen->born == platform::generation()) return &seen->value;
    const platform::errno_keeper users_errno;
    instance* fresh = nullptr;
    try {
      fresh = new instance{T(args...), platform::generation(), seen};
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
    if (current_.compare_exchange_strong(seen, fresh)) return &fresh->value;
    delete fresh;
    return &seen->value;
  }

  /// For one that is not a global. Those inherited from a parent are left alone.
  void destroy() noexcept {
    if (find() != nullptr) delete current_.exchange(nullptr);
  }

 private:
  struct instance {
    T value;
    std::uint32_t born;
    /// Keeps the parent's reachable, for leak checkers.
    instance* inherited;
  };

  std::atomic<instance*> current_{nullptr};
};

}  // namespace parlane::core
