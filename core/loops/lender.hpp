#pragma once

#include "core/platform/clock.hpp"
#include "core/pool/errand.hpp"

namespace parlane::core {

/// Threads that can be sent to a loop one at a time. Any thread may call these at any time.
struct lender {
  /// Has some thread run `ticket` once, as soon as it can, or returns false. Coming late or never
  /// costs only speed. `seat` is from 1 to `seats - 1`, and the same thread for the same seat keeps
  /// caches warm. At most one ticket per seat and caller is out at a time, and it stays valid.
  bool (*summon)(errand& ticket, int seat, int seats) noexcept;

  /// Whether a thread that is between loops, `stayed` after it took its ticket, has other work.
  bool (*wants_thread_back)(platform::nanos stayed) noexcept;

  /// May be null. If its threads are asleep and one will wake by itself within some tens of
  /// milliseconds, has that one run `check` once. Otherwise returns false.
  bool (*check_later)(errand& check) noexcept = nullptr;
};

}  // namespace parlane::core
