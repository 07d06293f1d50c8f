// What a thread keeps for <ATen/Parallel.h>. Unlike parlane's own, ATen's count is per thread.
#include <parlane/settings.hpp>

#include "core/state/settings.hpp"
#include "include/compat/ATen/detail/state.h"

namespace parlane {
namespace {

thread_local bool in_intraop_task = false;

}  // namespace

inline namespace v1 {

int detail::aten_default_count() noexcept { return core::aten_default(); }

void detail::aten_init_count() noexcept {
  core::this_thread().aten_count =
      core::default_count_was_set() ? core::decide_default_count() : aten_default_count();
}

int detail::aten_count() noexcept {
  const core::thread_state& self = core::this_thread();
  if (self.aten_count == 0) aten_init_count();
  return self.where.lanes.count != 0 ? self.where.lanes.count : self.aten_count;
}

void detail::aten_set_count(int count) {
  set_num_threads(count);
  core::this_thread().aten_count = count;
  // A task may have inherited a count. A loop's must stay, since its lanes are numbered by it.
  core::position& where = core::this_thread().where;
  if (where.lanes.count != 0 && !where.in_region) where.lanes.count = count;
}

bool& detail::aten_in_intraop_task() noexcept { return in_intraop_task; }

}  // namespace v1
}  // namespace parlane
