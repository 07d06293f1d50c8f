#include "core/scheduler/region.hpp"

#include "core/platform/race_checker.hpp"
#include "core/platform/topology.hpp"
#include "core/scheduler/call.hpp"

namespace parlane::core {

void lane::run() noexcept { region.serve(*this); }
void lane::cancel() noexcept { region.vacate(*this); }

region::region(thread_source& source, int first_helper, int capacity)
    : first_helper(first_helper),
      capacity(capacity),
      threads_are(source.threads_are),
      waiting(source.waiting()),
      follows_runtime(source.follows_runtime()),
      demand(source.demand),
      offering(capacity, bitmap::shape_for(platform::topology::get())),
      idle(capacity, bitmap::shape_for(platform::topology::get())),
      lineage(new std::atomic<std::uint64_t>[capacity]()),
      source_(source),
      lanes_(new std::unique_ptr<lane>[capacity]) {}

region::~region() {
  for (int index = 0; index < size(); ++index) PARLANE_ASSERT(at(index).jobs.empty());
  PARLANE_ASSERT(is_deserted());
}

void region::grow(int lanes) {
  for (int index = size(); index < lanes; ++index) {
    lanes_[index] = make_lane(index);
    size_.store(index + 1);
    if (index >= first_helper && threads_are != thread_source::kind::broadcast) idle.insert(index);
    note_leaving();
  }
}

void region::destroy(region* unused) noexcept {
  unused->note_taking();
  delete unused;
}

bool region::is_deserted() const noexcept {
  for (int index = first_helper; index < size(); ++index) {
    if (at(index).mailbox.load() != lane::vacant) return false;
  }
  return true;
}

void region::unlock_and_wake_waiters(lane& locked, const call* owner) noexcept {
  // Once the lock is released the work may be done, and the calls may end.
  event_count::pending waiters;
  for (; owner != nullptr; owner = owner->parent) waiters.add(owner);
  locked.jobs.unlock();
  waiters.notify(wake::sleeping_waiter);
}

bool region::wake_nearest(int near, int victim, wake site) noexcept {
  int chosen = 0;
  const auto choose = [&](int index) { return chosen = index, true; };
  if (!idle.find(near, 0, reach(), bitmap::search::quick, choose)) return true;
  // If another thread is first, that lane looks for work all the same, and wakes the next.
  bool hid_others = false;
  const bool was_taken = !idle.remove(chosen, &hid_others) || wake_lane(chosen, victim, site);
  // The removal hid other idle lanes for a moment, so another thread may have found none to wake.
  if (hid_others) pass_on(near, -1, site);
  return was_taken;
}

bool region::wake_lane(int index, int mail, wake site) noexcept {
  PARLANE_ASSERT(deque_locks_held == 0 && index >= first_helper && index < size());
  lane& target = at(index);
  on_step();
  if (!delivers(site)) return true;
  if (target.mailbox.exchange(mail) != lane::vacant) {
    if (threads_are == thread_source::kind::broadcast)
      event_count::of(&target).notify(wake::member);
    return true;
  }
  if (send(target)) return true;
  vacate(target);
  return false;
}

void region::pass_on(int near, int emptied, wake site) noexcept {
  if (!idle.may_have_any(reach())) return;
  offering.find(near, 0, size(), bitmap::search::thorough, [&](int victim) {
    if (victim != emptied) wake_nearest(near, victim, site);
    return victim != emptied;
  });
}

bool region::send(lane& to) noexcept {
  const int number = to.index - first_helper + 1;
  // The first helper is sent for first, by the region's caller, so this is the caller's CPU.
  if (number == 1) first_place_.store(platform::current_place(), std::memory_order_relaxed);
  const int first = first_place_.load(std::memory_order_relaxed);
  const int place = first < 0 ? -1 : platform::topology::get().place_for_lane(first, number);
  // If the source runs the lane on this thread, inside send(), the lane must return at once.
  // Otherwise the sender's own work would stall behind it.
  const scoped_value<bool> no_helper(this_thread().in_shared_loop, true);
  return source_.send(to, {std::max(threads_wanted(), number), place, number, arena});
}

void region::vacate(lane& left) noexcept {
  // A broadcast cannot send for the thread again, so the lane does not count as idle.
  if (threads_are == thread_source::kind::broadcast) return left.mailbox.store(lane::vacant);
  // The region may be destroyed once the lane is vacant, so that comes last.
  int seen = lane::waiting;
  do {
    left.mailbox.store(seen = lane::waiting);
    idle.insert(left.index);
  } while (!left.mailbox.compare_exchange_strong(seen, lane::vacant));
}

}  // namespace parlane::core
