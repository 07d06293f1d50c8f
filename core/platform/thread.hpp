// Starts parlane's own threads, and answers questions about the calling thread.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <new>
#include <string>

#include "core/platform/clock.hpp"
#include "core/platform/target.hpp"

#if !PARLANE_WINDOWS
#include <pthread.h>

#include <csignal>
#endif

namespace parlane::platform {

/// The usual size of a main thread's stack. By default a worker gets at least this, so that a body
/// that fits on the caller also fits on a worker.
/// Emscripten's is 64 KiB, and all stacks come out of a heap of 16 MiB. A worker gets twice that,
/// for the scheduler's frames.
inline constexpr std::size_t usual_stack_size = std::size_t{1} << (PARLANE_WASM ? 17 : 23);

/// When a thread that the calling thread starts will run.
enum class thread_supply {
  prompt,
  /// Perhaps only after the caller has returned to its event loop, as on a browser's main thread.
  after_return,
  /// Never. That is so in WebAssembly without threads, and at the end of a Windows process.
  none,
};

#if PARLANE_POSIX
constexpr thread_supply new_threads() noexcept { return thread_supply::prompt; }
#else
thread_supply new_threads() noexcept;
#endif

inline bool has_threads() noexcept { return new_threads() != thread_supply::none; }

inline constexpr bool has_event_loop = PARLANE_WASM;

/// Has the main thread's event loop call `work(argument)` after `delay`. Node.js stays alive until
/// then, unless the program exits. One such call may be pending at a time.
#if PARLANE_WASM
void call_from_event_loop(void (*work)(void*), void* argument, nanos delay) noexcept;
#else
inline void call_from_event_loop(void (* /*work*/)(void*), void* /*argument*/,
                                 nanos /*delay*/) noexcept {}
#endif

/// A library's thread needs what std::thread cannot give: a name, a chosen stack size, the host's
/// signals blocked, and all of the process's CPUs even if its creator is pinned. This class starts
/// such a thread. The object must not move until join().
class thread {
 public:
  /// Runs `main(argument)` on a thread named `<prefix><index>`, with `stack_size` left for its
  /// frames. Returns 0 or an errno value.
  int start(void (*main)(void*), void* argument, const char* prefix, int index,
            std::size_t stack_size) noexcept;

  void join() noexcept;
  /// Detaches the calling thread, which nobody will join. Its object may be started again
  /// afterwards.
  static void detach_this() noexcept;

 private:
  friend void restore_signals_after_fork() noexcept;
  friend std::string thread_name();

  void describe(void (*main)(void*), void* argument, const char* prefix, int index) noexcept {
    main_ = main;
    argument_ = argument;
    index_ = index;
    char name[64] = {};
    std::snprintf(name, sizeof name, "%s%d", prefix, index);
    std::copy_n(name, sizeof name_ - 1, name_);
  }

  void (*main_)(void*) = nullptr;
  void* argument_ = nullptr;
  int index_ = 0;
  char name_[16] = {};
#if PARLANE_WINDOWS
  static unsigned __stdcall enter(void* self) noexcept;
  void* handle_ = nullptr;
#else
  static void* enter(void* self) noexcept;
  pthread_t handle_{};
  [[maybe_unused]] long kernel_id_ = 0;
  sigset_t host_signals_{};
#endif
};

/// If one of parlane's threads called fork(), restores the host's signal mask in the child.
/// Otherwise the child would block the signals that should end it.
void restore_signals_after_fork() noexcept;

/// Whether another runtime's threads have too little stack left, because glibc takes the host's
/// thread-local data out of each stack. `stack_size` returns the size of those stacks, or 0 for the
/// system's default. It may be slow, so it is called only if there is much thread-local data.
bool stacks_are_too_small(std::size_t (*stack_size)() noexcept) noexcept;

/// Whether the calling thread is parlane's own, started by thread::start().
bool is_own_thread() noexcept;

/// The system's number for the calling thread, as debuggers and profilers show it.
std::uint64_t thread_id() noexcept;

/// The calling thread's name, or "thread" where the system does not tell.
std::string thread_name();

/// Calls a handler when a thread ends. A thread_local object could do that, but constructing one
/// takes the loader's lock, which a caller inside dlopen() holds. The handler runs after the
/// thread's thread_local objects are destroyed, or on Windows before.
class thread_end {
 public:
  constexpr explicit thread_end(void (*handler)(void*)) noexcept : handler_(handler) {}

  /// Allocates the system's key. Call this before expect(), and on one thread at a time. Throws
  /// std::bad_alloc.
  void prepare();
  /// Asks for `handler(argument)` when the calling thread ends. A later call replaces the argument,
  /// which must not be null.
  void expect(void* argument) const noexcept;

 private:
  void (*const handler_)(void*);
  bool has_key_ = false;
#if PARLANE_WINDOWS
  struct pending {
    void (*handler)(void*);
    void* argument;
  };
  unsigned long key_ = 0;
#else
  pthread_key_t key_{};
#endif
};

/// pthread_cancel() unwinds a thread at its next wait or I/O, which some code cannot survive. This
/// guard defers cancellation while it exists.
class uncancellable {
 public:
  uncancellable(const uncancellable&) = delete;
  uncancellable& operator=(const uncancellable&) = delete;
#if PARLANE_WINDOWS
  uncancellable() noexcept {}  // NOLINT(modernize-use-equals-default): avoids "unused" warnings.
#else
  uncancellable() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  ~uncancellable() { pthread_setcancelstate(before_, &before_); }

 private:
  int before_ = 0;
#endif
};

void yield() noexcept;
/// How often the calling thread has lost its CPU while it could have run, which includes yields.
/// Negative if the system does not say.
long involuntary_switches() noexcept;
/// Sleeps for `duration`. It keeps errno, and is not a cancellation point.
void nap(nanos duration) noexcept;

struct stack_bounds {
  std::uintptr_t low;
  std::uintptr_t high;
};

/// The bounds of the calling thread's stack, or {0, 1} if the system does not say.
stack_bounds own_stack() noexcept;

}  // namespace parlane::platform
