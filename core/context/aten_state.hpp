// What a thread keeps for <ATen/Parallel.h>. Unlike parlane's own, ATen's count is per thread.
#pragma once

#include <atomic>
#include <parlane/settings.hpp>
#include <string_view>

#include "core/settings/environment.hpp"
#include "core/settings/settings.hpp"
#include "include/compat/ATen/detail/state.h"

namespace parlane::core::aten {

/// 0 until the thread first needs it.
inline thread_local int kept_count = 0;
inline thread_local bool in_intraop_task = false;

inline bool decided_by(std::string_view source) noexcept {
  return source == default_count_source();
}

/// The process's default as the layer first found it, with MKL's variable in second place.
inline int default_count() noexcept {
  static variable<int> mkl("MKL_NUM_THREADS", &parse_count_list, "a whole number from 1 to 4096");
  static std::atomic<int> known{0};
  if (known.load() == 0) {
    const std::optional<int> asked = decided_by("PARLANE_NUM_THREADS") ? std::nullopt : mkl.read();
    int unknown = 0;
    known.compare_exchange_strong(unknown, asked.value_or(decide_default_count()));
  }
  return known.load();
}

inline void init_count() noexcept {
  const int first = default_count();
  kept_count = decided_by("set_num_threads") ? decide_default_count() : first;
}

inline int count() noexcept {
  if (kept_count == 0) init_count();
  const int enclosing = this_thread().where.lanes.count;
  return enclosing != 0 ? enclosing : kept_count;
}

inline void set_count(int count) {
  default_count();  // Before it is overwritten.
  set_num_threads(count);
  kept_count = count;
  // A task may have inherited a count. A loop's must stay, since its lanes are numbered by it.
  position& where = this_thread().where;
  if (where.lanes.count != 0 && !where.in_region) where.lanes.count = count;
}

}  // namespace parlane::core::aten
