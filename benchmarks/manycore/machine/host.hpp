// The real kernel and C library, whose usual names the machine has taken.
#pragma once

#include <dlfcn.h>

namespace manycore {

template <class Function>
Function* host_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Returns an error as its negated number, and touches no thread-local storage.
inline long host_system_call(long number, long a = 0, long b = 0, long c = 0, long d = 0,
                             long e = 0, long f = 0) {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

}  // namespace manycore
