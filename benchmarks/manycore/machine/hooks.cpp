// What simulated code calls: the functions of machine.h, and those that GCC's -fsanitize=thread
// inserts. An atomic operation can be a plain one here, because only one fiber runs at a time.
#include <cstddef>
#include <cstdint>

#include "caches.hpp"
#include "fibers.hpp"
#include "machine.h"
#include "model.hpp"

using namespace manycore;

#define CALLER __builtin_return_address(0)

extern "C" {

void manycore_work(double ns) { spend(ns); }
double manycore_now() { return self->clock; }
int manycore_cores() { return cores; }
unsigned long manycore_transfers() { return transfers; }

unsigned long long manycore_rdtsc() {
  constexpr int gigahertz = 3;
  spend(cost::counter);
  return static_cast<unsigned long long>(self->clock * gigahertz);
}

// The load that a spin loop makes next lets the others run.
void manycore_pause() { self->clock += cost::pause; }

void manycore_prefetch(const volatile void* address, int for_write) {
  prefetch(address, for_write != 0);
}

// Every simulated source calls this before its own static constructors.
void __tsan_init() { power_on(); }
void __tsan_func_entry(void*) { self->clock += cost::call; }
void __tsan_func_exit() {}

void __tsan_vptr_update(void** p, void*) { touch(p, operation::store, false, CALLER); }
void __tsan_read_range(void* p, std::size_t n) { touch_range(p, n, operation::load, CALLER); }
void __tsan_write_range(void* p, std::size_t n) { touch_range(p, n, operation::store, CALLER); }

// As on x86, only sequential consistency costs anything.
void __tsan_atomic_signal_fence(int) {}
void __tsan_atomic_thread_fence(int order) {
  if (order == __ATOMIC_SEQ_CST) full_fence();
}

#define PLAIN(size)                                                             \
  void __tsan_read##size(void* p) { touch(p, operation::load, false, CALLER); } \
  void __tsan_write##size(void* p) { touch(p, operation::store, false, CALLER); }

PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)

#define UPDATE(bits, name, value)                                                   \
  std::uint##bits##_t __tsan_atomic##bits##_##name(volatile std::uint##bits##_t* p, \
                                                   std::uint##bits##_t v, int) {    \
    touch(p, operation::update, true, CALLER);                                      \
    const auto old = *p;                                                            \
    *p = (value);                                                                   \
    return old;                                                                     \
  }

#define COMPARE(bits, name)                                                            \
  int __tsan_atomic##bits##_compare_exchange_##name(volatile std::uint##bits##_t* p,   \
                                                    std::uint##bits##_t* expected,     \
                                                    std::uint##bits##_t v, int, int) { \
    touch(p, operation::update, true, CALLER);                                         \
    if (*p != *expected) {                                                             \
      *expected = *p;                                                                  \
      return 0;                                                                        \
    }                                                                                  \
    *p = v;                                                                            \
    return 1;                                                                          \
  }

#define ATOMIC(bits)                                                                           \
  std::uint##bits##_t __tsan_atomic##bits##_load(const volatile std::uint##bits##_t* p, int) { \
    touch(p, operation::load, true, CALLER);                                                   \
    return *p;                                                                                 \
  }                                                                                            \
  void __tsan_atomic##bits##_store(volatile std::uint##bits##_t* p, std::uint##bits##_t v,     \
                                   int order) {                                                \
    touch(p, order == __ATOMIC_SEQ_CST ? operation::update : operation::store, true, CALLER);  \
    *p = v;                                                                                    \
  }                                                                                            \
  UPDATE(bits, exchange, v)                                                                    \
  UPDATE(bits, fetch_add, old + v)                                                             \
  UPDATE(bits, fetch_sub, old - v)                                                             \
  UPDATE(bits, fetch_and, (old & v))                                                           \
  UPDATE(bits, fetch_or, old | v)                                                              \
  UPDATE(bits, fetch_xor, old ^ v)                                                             \
  COMPARE(bits, strong)                                                                        \
  COMPARE(bits, weak)

ATOMIC(8)
ATOMIC(16)
ATOMIC(32)
ATOMIC(64)

}  // extern "C"
