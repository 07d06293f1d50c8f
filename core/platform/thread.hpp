#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <string>

#include "core/platform/clock.hpp"
#include "core/platform/target.hpp"

#if !PARLANE_WINDOWS
#include <csignal>
#endif

namespace parlane::platform {

/// A thread that is a good guest: named, deaf to the host's signals, and free to use every CPU of
/// the process. The object must stay in place until join().
class thread {
 public:
  /// Runs `main(argument)` on a thread named `<prefix><index>`, with `stack_size` left for its
  /// frames. Returns 0 or an errno value.
  int start(void (*main)(void*), void* argument, const char* prefix, int index,
            std::size_t stack_size) noexcept;

  void join() noexcept;

 private:
  friend void restore_signals_after_fork() noexcept;
  friend std::string thread_name();
  static void* enter(void* self) noexcept;

  pthread_t handle_{};
  void (*main_)(void*) = nullptr;
  void* argument_ = nullptr;
  char name_[16] = {};
  [[maybe_unused]] long kernel_id_ = 0;
#if !PARLANE_WINDOWS
  sigset_t host_signals_{};
#endif
};

/// Gives a child forked from one of our threads the host's signal mask, so that it can be killed.
void restore_signals_after_fork() noexcept;

/// Whether the host's thread-local data takes much of a stack that another runtime has given this
/// size, or 0 for the system's default.
bool is_cramped(std::size_t stack_size) noexcept;

/// Whether the calling thread was started by `thread`.
bool is_own_thread() noexcept;

/// The calling thread's name, or "thread" where the system does not tell.
std::string thread_name();

/// For a thread that nobody will join. Its object may be started again once its `main` runs.
inline void detach_this_thread() noexcept { pthread_detach(pthread_self()); }

/// A call at the end of each thread that asks for it, after its thread_local objects have ended.
/// Making one of those would take the loader's lock, which a caller inside dlopen() holds.
class thread_end {
 public:
  constexpr explicit thread_end(void (*handler)(void*)) noexcept : handler_(handler) {}

  /// Must come before expect(), and not on two threads at once. Throws std::bad_alloc.
  void prepare() {
    if (!has_key_ && pthread_key_create(&key_, handler_) != 0) throw std::bad_alloc();
    has_key_ = true;
  }
  /// For the calling thread. The last `argument` counts, and must not be null.
  void expect(void* argument) const noexcept { pthread_setspecific(key_, argument); }

 private:
  void (*const handler_)(void*);
  pthread_key_t key_{};
  bool has_key_ = false;
};

/// Around a wait or I/O in code that cannot be unwound, where a pthread_cancel() would take effect.
class uncancellable {
 public:
  uncancellable() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  uncancellable(const uncancellable&) = delete;
  uncancellable& operator=(const uncancellable&) = delete;
  ~uncancellable() { pthread_setcancelstate(before_, &before_); }

 private:
  int before_ = 0;
};

void yield() noexcept;
void nap(nanos duration) noexcept;

struct stack_bounds {
  std::uintptr_t low;
  std::uintptr_t high;
};

/// The calling thread's own stack. From 0 to 1 where the system does not tell.
stack_bounds own_stack() noexcept;

}  // namespace parlane::platform
