#include "core/loops/loop_region.hpp"

#include "core/loops/arrivals.hpp"
#include "core/loops/planner.hpp"
#include "core/platform/race_checker.hpp"

namespace parlane::core {

std::unique_ptr<lane> loop_region::make_lane(int index) {
  auto made = std::make_unique<loop_lane>(*this, index);
  if (index != 0) {
    made->home_join.attach(parent_of(index) == 0 ? root.done : at(parent_of(index)).home_join);
  }
  return made;
}

void loop_region::open(announcement next, const work& what, chunk_sizes sizes, range& own,
                       bool quietly) noexcept {
  PARLANE_ASSERT(root.done.is_done() && next.homes() <= reach());
  int children = 0;
  for_each_child(0, next.homes(), [&](int /*child*/) { ++children; });
  root.done.open(nullptr, range::weight + children);
  {
    const std::lock_guard lock(at(0).jobs);
    // These are written together, because each read by a spinning helper takes the cache line away.
    root.what = what;
    root.sizes = sizes;
    root.latest.store(next);
    on_step();
    // This comes second, so that lanes which are still searching go to their homes and not to this
    // range.
    own.offer_quietly();
    for_each_child(0, next.homes(), [&](int child) { offering.add(child); });
  }
  if (!quietly) call_children(0, next);
}

/// Takes the home of `target`, under that lane's lock. The taker lists the lanes below it in the
/// tree, so the homes of absent helpers come into view one level at a time.
span loop_region::take_home(loop_lane& target, announcement seen) noexcept {
  PARLANE_ASSERT(has_home(target, seen) && !root.done.is_done());
  target.home_taken.store(seen.epoch(), std::memory_order_relaxed);
  int children = 0;
  for_each_child(target.index, seen.homes(), [&](int child) {
    offering.add(child);
    ++children;
  });
  target.home_join.add(std::int64_t{range::weight} + children);
  return cuts.home(seen.cuts(), target.index, root.what.units(), seen.homes());
}

/// Wakes the lanes below `parent` in the tree. The lane after the last home is woken too, as a
/// standby: if the loop lasts it steals, and that wakes the others.
void loop_region::call_children(int parent, announcement seen) noexcept {
  for_each_child(parent, std::min(seen.homes() + 1, reach()), [&](int child) {
    // Should that helper never come, the caller has to run its home.
    if (parent != 0 && child < seen.homes() && sleeping_waiters.load() != 0) {
      event_count::of(whole).notify(wake::sleeping_waiter);
    }
    if (waiting.can_be_sent_for && idle.has(child) && idle.remove(child)) {
      wake_lane(child, lane::called, child < seen.homes() ? wake::home : wake::standby);
    }
  });
}

void loop_region::await_homes(thread_state& self) noexcept {
  const announcement seen = latest();
  const int coming = threads_are == thread_source::kind::broadcast
                         ? std::min(callers.members, seen.homes())
                         : seen.homes();
  int next = 1;
  const bool are_promised = threads_are != thread_source::kind::borrowed &&
                            platform::new_threads() == platform::thread_supply::prompt;
  await_arrivals(self, are_promised, [&] {
    while (next < coming && !has_home(at(next), seen)) ++next;
    return next == coming || root.halted.load() || is_orphaned() || source().is_exhausted();
  });
  if (next == seen.homes() || is_orphaned()) return;
  root.is_reserved.store(false);
  pass_on(0, -1, wake::after_steal);
}

bool loop_region::give_unclaimed(lane& victim, thief& to, stolen_work& stolen) noexcept {
  auto& target = static_cast<loop_lane&>(victim);
  const announcement seen = latest();
  if (!has_home(target, seen) || !range::admit(root, to, stolen)) return false;
  const span units = take_home(target, seen);
  stolen.first = units.first;
  stolen.last = units.last;
  stolen.least_chunk = 1;
  stolen.join = &target.home_join;
  stolen.run = [](const stolen_work& home, lane& own) noexcept {
    auto& self = static_cast<loop_region&>(own.region);
    if (own.index == 0) self.callers.helpers_absent = true;
    self.call_children(home.victim, self.latest());
    range::run_stolen(home, own, *home.join);
  };
  return true;
}

void loop_region::withdraw_and_unlock(lane& empty) noexcept {
  const auto& target = static_cast<loop_lane&>(empty);
  const bool withdraws = !has_home(target, latest());
  if (withdraws) withdraw(empty);
  // A new loop may have given it a home just now, and seen no need to list it.
  const bool comes_back = withdraws && has_home(target, latest());
  if (comes_back) offering.add(target.index);
  empty.jobs.unlock();
  if (comes_back) event_count::of(whole).notify(wake::sleeping_waiter);
}

platform::nanos loop_region::run_home(thief& self, announcement seen) noexcept {
  auto& own = static_cast<loop_lane&>(self.own);
  on_step();
  std::unique_lock lock(own.jobs);
  if (!has_home(own, seen)) return 0;
  platform::prefetch(root.what.body);
  range home(root, own, take_home(own, seen), own.home_join, root.make_pacer());
  home.offer_quietly();
  lock.unlock();
  call_children(own.index, seen);
  home.drain_as_helper(self.thread, own.index);
  exit_if_forked_since(born);
  own.last_home = {seen.epoch(), home.units_run(), home.busy_time(), home.end_time()};
  home.report(false);
  return home.busy_time();
}

void loop_region::learn_cuts(std::uint32_t key, const home_run& own) noexcept {
  note_taking();
  const announcement seen = latest();
  cuts.learn(seen.cuts(), key, seen.homes(), [&](int lane) {
    const home_run& run = lane == 0 ? own : at(lane).last_home;
    if (lane != 0 && run.epoch != seen.epoch()) return home_time{};
    const span home = cuts.home(seen.cuts(), lane, root.what.units(), seen.homes());
    // A longer delay was a wake-up, which the next call may not need.
    const platform::nanos delay = std::clamp<platform::nanos>(
        (run.end - run.busy) - (own.end - own.busy), 0, patience_for(seen.homes()));
    const platform::nanos whole = extrapolate(run.busy, run.units, home.size());
    return home_time{1 + delay + std::min(whole, platform::second),
                     extrapolate(run.busy, run.units, 1)};
  });
  note_leaving();
}

}  // namespace parlane::core
