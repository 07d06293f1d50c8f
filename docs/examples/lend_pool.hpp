#pragma once

#include <parlane/tasks.hpp>

// Give this to another copy of parlane as the `submit` of a parlane_executor.
inline int submit_to_our_pool(void* /*context*/, void (*run)(void*), void* argument) {
  try {
    parlane::post([=] { run(argument); });
    return 0;
  } catch (...) {
    return -1;
  }
}
