#include "faults.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace parlane_test {
namespace {

// Relaxed, so that ThreadSanitizer sees no ordering that parlane did not provide.
constexpr auto relaxed = std::memory_order_relaxed;

std::atomic<long> allocations{0};
std::atomic<long> heap_bytes{0};
thread_local long allocations_left = LONG_MAX;
std::atomic<long> threads_started{0};
std::atomic<long> threads_left{LONG_MAX};

/// oneTBB can hang for good if memory runs out while it starts a worker, which may be at any time.
bool is_in_onetbb(const void* code) noexcept {
  Dl_info found{};
  return dladdr(code, &found) != 0 && std::strstr(found.dli_fname, "/libtbb.") != nullptr;
}

/// The default for `caller` is evaluated in operator new, so it names the code that called that.
void* try_allocate(std::size_t size, std::align_val_t align,
                   const void* caller = __builtin_return_address(0)) noexcept {
  allocations.fetch_add(1, relaxed);
  const auto asked = static_cast<std::size_t>(align);
  void* block = nullptr;
  if ((--allocations_left < 0 && !is_in_onetbb(caller)) ||
      posix_memalign(&block, asked > sizeof(void*) ? asked : sizeof(void*), size) != 0) {
    return nullptr;
  }
  heap_bytes.fetch_add(static_cast<long>(malloc_usable_size(block)), relaxed);
  return block;
}

void* allocate(std::size_t size, std::align_val_t align,
               const void* caller = __builtin_return_address(0)) {
  void* block = try_allocate(size, align, caller);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void deallocate(void* block) noexcept {
  if (block == nullptr) return;
  heap_bytes.fetch_sub(static_cast<long>(malloc_usable_size(block)), relaxed);
  std::free(block);
}

constexpr std::align_val_t usual{alignof(std::max_align_t)};

}  // namespace

long allocations_during(action work) {
  const long before = allocations;
  work();
  return allocations - before;
}

long live_heap_bytes() { return heap_bytes; }

bool with_allocation_limit(long allowed, action work) {
  const struct lift {
    ~lift() { allocations_left = LONG_MAX; }
  } at_exit;
  allocations_left = allowed;
  work();
  return allocations_left < 0;
}

long threads_started_during(action work) {
  const long before = threads_started;
  work();
  return threads_started - before;
}

void with_thread_limit(long allowed, action work) {
  const struct lift {
    ~lift() { threads_left = LONG_MAX; }
  } at_exit;
  threads_left = allowed;
  work();
}

}  // namespace parlane_test

using parlane_test::allocate;
using parlane_test::deallocate;
using parlane_test::try_allocate;
using parlane_test::usual;
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

// Every form, because the sanitizers' own do not forward to the basic ones.
void* operator new(size_t n) { return allocate(n, usual); }
void* operator new[](size_t n) { return allocate(n, usual); }
void* operator new(size_t n, align_val_t a) { return allocate(n, a); }
void* operator new[](size_t n, align_val_t a) { return allocate(n, a); }
void* operator new(size_t n, const nothrow_t&) noexcept { return try_allocate(n, usual); }
void* operator new[](size_t n, const nothrow_t&) noexcept { return try_allocate(n, usual); }
void* operator new(size_t n, align_val_t a, const nothrow_t&) noexcept {
  return try_allocate(n, a);
}
void* operator new[](size_t n, align_val_t a, const nothrow_t&) noexcept {
  return try_allocate(n, a);
}
void operator delete(void* p) noexcept { deallocate(p); }
void operator delete[](void* p) noexcept { deallocate(p); }
void operator delete(void* p, size_t) noexcept { deallocate(p); }
void operator delete[](void* p, size_t) noexcept { deallocate(p); }
void operator delete(void* p, align_val_t) noexcept { deallocate(p); }
void operator delete[](void* p, align_val_t) noexcept { deallocate(p); }
void operator delete(void* p, size_t, align_val_t) noexcept { deallocate(p); }
void operator delete[](void* p, size_t, align_val_t) noexcept { deallocate(p); }
void operator delete(void* p, const nothrow_t&) noexcept { deallocate(p); }
void operator delete[](void* p, const nothrow_t&) noexcept { deallocate(p); }
void operator delete(void* p, align_val_t, const nothrow_t&) noexcept { deallocate(p); }
void operator delete[](void* p, align_val_t, const nothrow_t&) noexcept { deallocate(p); }

// It is in glibc, and not in musl.
constexpr bool is_noexcept =
    noexcept(pthread_create(std::declval<pthread_t*>(), {}, std::declval<void* (*)(void*)>(), {}));

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*run)(void*), void* argument) noexcept(is_noexcept) {
  using parlane_test::relaxed;
  if (parlane_test::threads_left.fetch_sub(1, relaxed) <= 0) return EAGAIN;
  // A sanitizer has to see every thread. Clang links its version into the program, where
  // RTLD_NEXT would pass over it.
  static void* const sanitizers = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create");
  static void* const next = sanitizers != nullptr ? sanitizers : dlsym(RTLD_NEXT, "pthread_create");
  const int error =
      reinterpret_cast<decltype(&pthread_create)>(next)(thread, attributes, run, argument);
  if (error == 0) parlane_test::threads_started.fetch_add(1, relaxed);
  return error;
}
