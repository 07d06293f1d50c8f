#pragma once

#include <exception>

#if defined(__GLIBC__) && defined(__GLIBCXX__)
#include <cxxabi.h>
#endif

namespace parlane::platform {

/// A thread's, as the Itanium ABI lays them out.
struct exceptions_in_flight {
  void* handled;
  unsigned uncaught;
};

/// Null where pthread_exit() does not unwind a thread as an exception would.
inline exceptions_in_flight* own_exceptions() noexcept {
#if defined(__GLIBC__) && defined(__GLIBCXX__)
  return reinterpret_cast<exceptions_in_flight*>(abi::__cxa_get_globals());
#else
  return nullptr;
#endif
}

}  // namespace parlane::platform
