// Marks the steps of the lock-free protocols. A test build defines PARLANE_INSTRUMENTED and
// on_step(), to count the steps or to yield at them. Otherwise they cost nothing.
#pragma once

namespace parlane::core {

enum class step {
  // Loops.
  open,
  look_at_seat,
  summon,
  claim_home,
  claim,
  look_at_slot,
  steal,
  deposit,
  hold,
  report,
  ring,
  leave_seat,
  wait,
  // Pools.
  look_at_worker,
  hand_over,
  enqueue,
  dequeue,
  fall_asleep,
  wake,
  // Tasks.
  claim_task,
  finish_task,
  continue_task,
};

#ifdef PARLANE_INSTRUMENTED
void on_step(step kind) noexcept;
#else
inline void on_step(step /*kind*/) noexcept {}
#endif

}  // namespace parlane::core
