#include "core/loops/loop_region.hpp"

#include <optional>

#include "core/scheduler/helper.hpp"

namespace parlane::core {

std::unique_ptr<lane> loop_region::make_lane(int index) {
  auto made = std::make_unique<loop_lane>(*this, index);
  if (index != 0) {
    made->home_join.attach(parent_of(index) == 0 ? root.done : at(parent_of(index)).home_join);
  }
  return made;
}

void loop_region::open(offer next, const work& what, chunk_sizes sizes, range& own,
                       bool quietly) noexcept {
  int children = 0;
  for_each_child(0, next.homes(), [&](int /*child*/) { ++children; });
  root.done.open(nullptr, range::weight + children);
  {
    const std::lock_guard<spin_lock> lock(at(0).jobs);
    // In one go, since helpers that watch this line take it back between any two writes.
    root.what = what;
    root.sizes = sizes;
    root.latest.store(next);
    on_step();
    // Afterwards, so that lanes that are still searching go to their homes and not to this range.
    own.offer_quietly();
    for_each_child(0, next.homes(), [&](int child) { offering.add(child); });
  }
  if (!quietly) call_children(0, next);
}

/// Under the lock of `place`, which has a home in the loop. Whoever takes it answers for the lanes
/// below, so the homes of absent helpers come into view one level at a time.
span loop_region::take_home(loop_lane& place, offer seen) noexcept {
  place.home_taken = seen.epoch();
  int children = 0;
  for_each_child(place.index, seen.homes(), [&](int child) {
    offering.add(child);
    ++children;
  });
  if (children != 0 && sleeping_waiters.load() != 0) {
    event_count::of(whole).notify(wake::sleeping_waiter);
  }
  place.home_join.add(range::weight + children);
  return home_of(place.index, root.what.units(), seen.homes(), seen.lead());
}

/// The lane after the last home is called too, as a lookout: if the loop lasts, it steals, and that
/// wakes the others.
void loop_region::call_children(int parent, offer seen) noexcept {
  if (threads_are == thread_source::kind::team) return;
  for_each_child(parent, std::min(seen.homes() + 1, reach()), [&](int child) {
    if (idle.has(child) && idle.remove(child)) {
      wake_lane(child, lane::called, child < seen.homes() ? wake::home : wake::lookout);
    }
  });
}

bool loop_region::give_unclaimed(lane& victim, thief& to, loot& part) noexcept {
  auto& place = static_cast<loop_lane&>(victim);
  const offer seen = latest();
  if (!has_home(place, seen) || !range::admit(root, to, part)) return false;
  const span units = take_home(place, seen);
  part.first = units.first;
  part.last = units.last;
  part.least_chunk = 1;
  part.join = &place.home_join;
  part.run = [](const loot& home, lane& own) noexcept {
    auto& self = static_cast<loop_region&>(own.home);
    if (own.index == 0) self.callers.helpers_absent = true;
    self.call_children(home.victim, self.latest());
    range::run_stolen(home, own, *home.join);
  };
  return true;
}

void loop_region::withdraw(lane& empty) noexcept {
  const auto& place = static_cast<loop_lane&>(empty);
  if (has_home(place, latest())) return;
  region::withdraw(empty);
  // The parent of a home that has just been offered may have seen the lane still listed.
  if (!has_home(place, latest())) return;
  offering.add(place.index);
  event_count::of(whole).notify(wake::sleeping_waiter);
}

/// Returns how long that took.
platform::nanos loop_region::run_home(helper& self, offer seen) noexcept {
  auto& own = static_cast<loop_lane&>(self.own);
  on_step();
  std::unique_lock<spin_lock> lock(own.jobs);
  if (!has_home(own, seen)) return 0;
  platform::prefetch(root.what.body);
  range home(root, own, take_home(own, seen), own.home_join, root.make_pacer());
  if (!seen.is_measured()) home.skip_measuring();
  home.offer_quietly();
  lock.unlock();
  call_children(own.index, seen);
  home.drain_as_guest(self.thread, own.index);
  platform::exit_if_forked_since(born);
  home.report(false);
  return home.busy_time();
}

void loop_region::steal_while_running(helper& self, offer seen) noexcept {
  const bool is_team = threads_are == thread_source::kind::team;
  const auto has_news = [&] { return is_team ? root.done.is_done() : latest() != seen; };
  for (loot part; !has_news() && self.steal(part, has_news);) {
    self.last_job = seen.epoch();
    self.run(part);
    platform::exit_if_forked_since(born);
  }
}

/// Returns false once the helper has left.
bool loop_region::rest(helper& self, offer seen, bool has_looked) noexcept {
  const int index = self.own.index;
  const bool has_cpu = index < cpu_count();
  const auto is_woken = [&] { return self.is_woken(); };
  self.go_idle();
  // Later loops will see the lane idle, so the last look is for this one. It is put off for a loop
  // that has no need of this lane, so that a crowd does not fall on a short one.
  const offer now = latest();
  const bool is_wanted = now != seen && (index <= now.homes() || index == cpu_count());
  if (!is_wanted && (now != seen || !has_looked) && has_cpu) {
    spinner().until(is_woken, patience_for(now));
  }
  loot part;
  const bool may_help = index < reach() && !is_woken() && is_running(now);
  const bool found = may_help && !is_wanted && self.steal_last(part);
  if (!found && !(may_help && is_wanted) && !self.linger(is_woken, has_cpu, true) && self.leave()) {
    return false;
  }
  self.resume();
  if (found) self.run(part);
  platform::exit_if_forked_since(born);
  return true;
}

/// Leaves the loop `seen` to the lanes that have it for a while, and if it ends, watches for the
/// next. Returns whether that came.
bool loop_region::outwait(helper& self, offer seen, platform::nanos busy) noexcept {
  const auto has_news = [&] { return latest() != seen; };
  spinner timer;
  if (self.is_recalled(timer.start())) return false;
  if (self.own.index >= seen.homes()) {
    // Without looking, so that the caller of a tiny loop keeps its cache lines.
    timer.until([] { return false; }, patience_for(seen));
  }
  const bool is_patient = self.own.index >= seen.homes() || !seen.is_uneven();
  if (timer.until(has_news, is_patient ? patience_for(seen, busy) : 0)) return true;
  return root.done.is_done() ? self.linger(has_news, true, true) : has_news();
}

void loop_region::serve(helper& self) noexcept {
  // A source may run this inside send(), or while a body waits for the source's own work. Helping
  // from there could enter a body under its own lock.
  if (self.thread.in_shared_loop) return vacate(self.own);
  const scoped_value<position> outside_loops(self.thread.where, {});
  const int index = self.own.index;
  if (index >= cpu_count()) return serve_as_surplus(self);

  for (offer met;;) {
    const offer seen = latest();
    const bool is_new = seen != std::exchange(met, seen);
    // One that has helped lately stays on the watch, since the next loop may be like that one.
    const bool is_called =
        index < reach() && (index <= seen.homes() || seen.epoch() - self.last_job <= 2);
    platform::nanos busy = 0;
    if (is_new && index < seen.homes()) {
      busy = run_home(self, seen);
      self.last_job = seen.epoch();
    }
    if (index == seen.homes()) self.keep_lookout();
    if (is_new && is_called && !self.has_victim() && outwait(self, seen, busy)) continue;
    const bool looks = is_called || self.has_victim() || !is_new;
    if (looks) steal_while_running(self, seen);
    if (looks && latest() != seen && !self.is_recalled(platform::now())) continue;
    if (!rest(self, seen, looks)) return;
  }
}

/// A thread beyond the number of CPUs would only take one from another lane, unless bodies block.
/// So the first of them joins only a loop that outlasts its nap, and lets the others in if it does.
void loop_region::serve_as_surplus(helper& self) noexcept {
  platform::nanos nap = tuning::surplus_delay;
  bool was_recalled = false;
  for (offer outlasted;;) {
    const offer seen = latest();
    if (self.own.index == cpu_count() && self.own.index < reach() && seen != outlasted) {
      // It has stayed for a loop in spite of a recall, so a release need not wait for it.
      std::optional<at_work_scope> in_use;
      if (was_recalled) in_use.emplace(self.thread);
      platform::nap(nap);
      nap = std::min(2 * nap, tuning::longest_surplus_delay);
      was_recalled = self.is_recalled(platform::now());
      if (latest() != seen && !was_recalled) continue;
      outlasted = seen;
      self.keep_lookout();
    }
    steal_while_running(self, seen);
    if (!rest(self, seen, true)) return;
  }
}

void loop_region::serve_in_team(int index) noexcept {
  const offer seen = latest();
  const auto is_over = [&] { return root.done.is_done(); };
  if (index >= seen.homes() && is_over()) return;
  helper self(at(index));
  const scoped_value<position> outside_loops(self.thread.where, {});
  const platform::nanos busy = index < seen.homes() ? run_home(self, seen) : 0;
  // With more members than CPUs, one that waits keeps another from its home.
  const bool has_cpu = root.with.region_lanes <= cpu_count();
  const bool is_patient = has_cpu && !seen.is_uneven();
  if (is_over() || spinner().until(is_over, is_patient ? patience_for(seen, busy) : 0)) return;

  for (bool has_work = true; has_work;) {
    if (has_cpu) steal_while_running(self, seen);
    self.go_idle();
    loot part;
    const bool found = self.steal_last(part);
    has_work = found || (self.linger([&] { return self.is_woken() || is_over(); }, has_cpu, true) &&
                         !is_over());
    self.resume();
    if (found) self.run(part);
    platform::exit_if_forked_since(born);
  }
  vacate(self.own);
}

}  // namespace parlane::core
