#include "core/loops/loop.hpp"

namespace parlane::core {

void loop::run_chunk(thread_state& self, span units, pacer& pace) noexcept {
  if (!may_start(self)) return;
  if (with.stop != nullptr) pace.checked();
  if (with.fixed) self.where.lanes.lane = static_cast<int>(units.first);
  guard(self, [&] { what.run(what.body, what.bound(units.first), what.bound(units.last)); });
  pace.finished(units.size());
}

}  // namespace parlane::core
