#include "core/platform/thread.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <thread>

#include "core/platform/cpus.hpp"

#if PARLANE_WINDOWS
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#if PARLANE_LINUX
#include <sys/syscall.h>
#endif

namespace parlane::platform {
namespace {

thread_local thread* own_thread = nullptr;

/// What glibc takes out of each new thread's stack, above all for thread-local data.
std::size_t stack_overhead = 0;
std::size_t systems_stack = 0;

// At load, because it takes the loader's lock.
__attribute__((constructor(101))) void measure_stacks() noexcept {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return;
  pthread_attr_getstacksize(&attributes, &systems_stack);
#if defined(__GLIBC__)
  using least_fn = std::size_t (*)(const pthread_attr_t*);
  const auto least = reinterpret_cast<least_fn>(dlsym(RTLD_DEFAULT, "__pthread_get_minstack"));
  if (least != nullptr) stack_overhead = least(&attributes);
  if (least == nullptr) dlerror();
#endif
  pthread_attr_destroy(&attributes);
}

/// At least what a main thread usually has, so that a body fits wherever it runs.
std::size_t default_stack_size(const pthread_attr_t& attributes) noexcept {
  std::size_t systems = 0;
  pthread_attr_getstacksize(&attributes, &systems);
  return std::max<std::size_t>(systems, std::size_t{8} << 20);
}

}  // namespace

int thread::start(void (*main)(void*), void* argument, const char* prefix, int index,
                  std::size_t stack_size) noexcept {
  main_ = main;
  argument_ = argument;
  char name[64];
  std::snprintf(name, sizeof name, "%s%d", prefix, index);
  std::copy_n(name, sizeof name_ - 1, name_);

  pthread_attr_t attributes;
  if (const int error = pthread_attr_init(&attributes)) return error;
  // Some systems want whole pages, and some a minimum of 128 KiB.
  constexpr std::size_t step = std::size_t{64} << 10;
  const std::size_t size =
      (stack_size != 0 ? stack_size : default_stack_size(attributes)) + stack_overhead;
  if (pthread_attr_setstacksize(&attributes, (size + step - 1) / step * step) != 0) {
    pthread_attr_setstacksize(&attributes, 2 * step);
  }

#if !PARLANE_WINDOWS
  // Blocked before the thread exists, so that it never takes a signal meant for the host. Faults
  // must stay deliverable, and profilers sample with SIGPROF.
  sigset_t blocked;
  sigset_t own;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF}) {
    sigdelset(&blocked, signal);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &own);
  host_signals_ = own_thread != nullptr ? own_thread->host_signals_ : own;
#endif
  const int users_errno = errno;
  usable_cpus();  // The new thread may not ask the loader what an OpenMP runtime has taken.
  const int error = pthread_create(&handle_, &attributes, &enter, this);
  errno = users_errno;
#if !PARLANE_WINDOWS
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
#endif
  pthread_attr_destroy(&attributes);
  return error;
}

void* thread::enter(void* self) noexcept {
  own_thread = static_cast<thread*>(self);
#if defined(__APPLE__)
  pthread_setname_np(own_thread->name_);
#elif defined(__linux__) || defined(__FreeBSD__)
  pthread_setname_np(pthread_self(), own_thread->name_);
#endif
#if PARLANE_LINUX
  own_thread->kernel_id_ = syscall(SYS_gettid);
#endif
  run_on_usable_cpus();
  own_thread->main_(own_thread->argument_);
  return nullptr;
}

void thread::join() noexcept {
  const uncancellable waiting;
  pthread_join(handle_, nullptr);
#if PARLANE_LINUX
  // The kernel lets pthread_join return just before it stops counting the thread, and callers go on
  // to things that need it gone, such as unshare().
  const nanos deadline = exact_now() + 100 * millisecond;
  while (syscall(SYS_tgkill, getpid(), kernel_id_, 0) == 0 && exact_now() < deadline) yield();
#endif
}

void restore_signals_after_fork() noexcept {
#if !PARLANE_WINDOWS
  if (own_thread != nullptr) pthread_sigmask(SIG_SETMASK, &own_thread->host_signals_, nullptr);
#endif
  own_thread = nullptr;
}

bool is_cramped(std::size_t stack_size) noexcept {
  // Every program has some, and whoever chooses a tiny stack has allowed for that.
  constexpr std::size_t ordinary = std::size_t{1} << 20;
  return stack_overhead > std::max((stack_size != 0 ? stack_size : systems_stack) / 4, ordinary);
}

bool is_own_thread() noexcept { return own_thread != nullptr; }

std::string thread_name() {
#if PARLANE_LINUX
  char name[16];
  if (pthread_getname_np(pthread_self(), name, sizeof name) == 0) return name;
#endif
  return own_thread != nullptr ? own_thread->name_ : "thread";
}

void yield() noexcept { std::this_thread::yield(); }

void nap(nanos duration) noexcept {
  const uncancellable waiting;
  std::this_thread::sleep_for(std::chrono::nanoseconds(duration));
}

stack_bounds own_stack() noexcept {
#if defined(__linux__)
  void* low = nullptr;
  std::size_t size = 1;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  return {reinterpret_cast<std::uintptr_t>(low), reinterpret_cast<std::uintptr_t>(low) + size};
#elif defined(__APPLE__)
  const auto high = reinterpret_cast<std::uintptr_t>(pthread_get_stackaddr_np(pthread_self()));
  return {high - pthread_get_stacksize_np(pthread_self()), high};
#elif PARLANE_WINDOWS
  MEMORY_BASIC_INFORMATION pages{};
  VirtualQuery(&pages, &pages, sizeof pages);
  return {reinterpret_cast<std::uintptr_t>(pages.AllocationBase),
          reinterpret_cast<std::uintptr_t>(pages.BaseAddress) + pages.RegionSize};
#else
  return {0, 1};
#endif
}

}  // namespace parlane::platform
