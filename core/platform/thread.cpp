#include "core/platform/thread.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <thread>

#if PARLANE_CPU_MASKS
#include <sched.h>
#include <sys/syscall.h>
#elif PARLANE_WINDOWS
#include <windows.h>
#endif

namespace parlane::platform {
namespace {

thread_local thread* own_thread = nullptr;

#if PARLANE_CPU_MASKS
/// The main thread's CPUs. The calling thread's would do wrong when the host has pinned it.
struct cpu_mask {
  cpu_set_t sets[8]{};  // For 8192 CPUs, the most that the kernel supports.

  bool read() noexcept {
    return sched_getaffinity(getpid(), sizeof sets, sets) == 0 ||
           sched_getaffinity(0, sizeof sets, sets) == 0;
  }
};
#endif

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
  const std::size_t size = stack_size != 0 ? stack_size : default_stack_size(attributes);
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

std::string thread_name() {
#if PARLANE_LINUX
  char name[16];
  if (pthread_getname_np(pthread_self(), name, sizeof name) == 0) return name;
#endif
  return own_thread != nullptr ? own_thread->name_ : "thread";
}

void yield() noexcept { std::this_thread::yield(); }

void nap(nanos duration) noexcept {
  std::this_thread::sleep_for(std::chrono::nanoseconds(duration));
}

int usable_cpus() noexcept {
#if PARLANE_CPU_MASKS
  cpu_mask mask;
  if (mask.read()) return std::max(CPU_COUNT_S(sizeof mask.sets, mask.sets), 1);
#elif PARLANE_WINDOWS
  DWORD_PTR process = 0;
  DWORD_PTR system = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process != system) {
    return std::max(__builtin_popcountll(process), 1);
  }
  return std::max(static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)), 1);
#endif
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

std::vector<int> usable_cpu_numbers() {
  std::vector<int> numbers;
#if PARLANE_CPU_MASKS
  cpu_mask mask;
  const int end = mask.read() ? static_cast<int>(8 * sizeof mask.sets) : 0;
  for (int cpu = 0; cpu < end; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask.sets, mask.sets)) numbers.push_back(cpu);
  }
#endif
  return numbers;
}

void run_only_on([[maybe_unused]] int cpu) noexcept {
#if PARLANE_CPU_MASKS
  cpu_mask mask;
  CPU_SET_S(cpu, sizeof mask.sets, mask.sets);
  sched_setaffinity(0, sizeof mask.sets, mask.sets);
#endif
}

void run_on_usable_cpus() noexcept {
#if PARLANE_CPU_MASKS
  cpu_mask mask;
  if (mask.read()) sched_setaffinity(0, sizeof mask.sets, mask.sets);
#endif
}

int current_cpu() noexcept {
#if PARLANE_CPU_MASKS
  return sched_getcpu();
#else
  return -1;
#endif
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
