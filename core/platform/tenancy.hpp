#pragma once

#include <atomic>

#include "core/platform/target.hpp"

namespace parlane::platform {

/// The base of an object that one thread has for the rest of its life, and a later thread after it.
/// The thread keeps it through the destructors of its thread_local objects and its pthread keys.
/// The object is never destroyed. In a forked child, those of the other threads stay taken.
class tenancy {
 public:
  /// Gives it to the calling thread, unless another has it.
  bool try_take() noexcept;

 protected:
  ~tenancy() = default;
  /// Called once for each tenant: on that thread as it ends, or on Windows on the next tenant.
  virtual void vacate() noexcept = 0;

 private:
  /// On Windows it is set only while a thread looks at `thread_`.
  std::atomic<bool> is_taken_{false};
#if PARLANE_WINDOWS
  void* thread_ = nullptr;
#else
  static void end_all(void* newest) noexcept;

  /// The one that its tenant took before it.
  tenancy* earlier_ = nullptr;
  bool has_waited_ = false;
#endif
};

}  // namespace parlane::platform
