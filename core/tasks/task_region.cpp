#include "core/tasks/task_region.hpp"

#include "core/scheduler/helper.hpp"

namespace parlane::core {
namespace {

using platform::nanos;

void run_first(const loot& part, lane& /*own*/) noexcept { static_cast<task*>(part.work)->run(); }

/// Keeps a thief from slowing a lane whose owner is busy with tasks too short to be worth taking
/// one by one. Meanwhile the owner runs them itself, or they form a batch.
class backoff {
 public:
  void after(const loot& part, std::uint32_t visits, nanos start, nanos end) noexcept {
    const nanos new_visits = visits - std::exchange(visits_, visits);
    const bool is_attended = std::exchange(victim_, part.victim) == part.victim &&
                             new_visits * 4 * tuning::hand_off >= start - start_;
    start_ = start;
    const bool is_in_the_way = is_attended && part.has_more && end - start < 2 * tuning::hand_off;
    pause_ = is_in_the_way ? std::clamp(2 * pause_, tuning::patience, tuning::turn) : 0;
    if (is_in_the_way) pause_for(pause_);
  }

 private:
  int victim_ = -1;
  std::uint32_t visits_ = 0;
  nanos start_ = 0;
  nanos pause_ = 0;
};

}  // namespace

bool task_lane::give(lane& /*victim*/, thief& to, loot& part) noexcept {
  auto& first = static_cast<task&>(*loose.pop());
  first.queued_in.store(0, std::memory_order_relaxed);
  part.run = &run_first;
  part.work = &first;
  part.join = nullptr;
  // A guest is not going to run them, and would pay for each visit. The thief's lock is only tried,
  // since it holds this one.
  auto& own = static_cast<task_lane&>(to.own);
  if (!loose.empty() && index < home.first_helper && own.jobs.try_lock()) {
    if (own.loose.empty()) own.jobs.push(own);
    own.loose.splice(loose);
    ++batch;
    home.list_as_offering(own);
    own.jobs.unlock();
    part.has_more = true;
  }
  jobs.remove(*this);
  // To the back, so that the lane's groups get their turn.
  if (!loose.empty()) jobs.push(*this);
  return true;
}

task_region::task_region(thread_source& source, int most_helpers)
    : region(source, guest_lanes, guest_lanes + most_helpers) {
  set_helpers(0);
}

std::unique_ptr<lane> task_region::make_lane(int index) {
  return std::make_unique<task_lane>(*this, index);
}

void task_region::set_helpers(int count) {
  grow(guest_lanes + count);
  set_reach(guest_lanes + count);
  pass_on(0, -1, wake::more_lanes);
}

task_lane* task_region::lane_of(const thread_state& self) const noexcept {
  auto* own = static_cast<task_lane*>(self.task_lane);
  while (own != nullptr && &own->home != this) own = static_cast<task_lane*>(own->outer);
  return own;
}

task_lane& task_region::lane_for(thread_state& self) const noexcept {
  task_lane* own = lane_of(self);
  return own != nullptr
             ? *own
             : static_cast<task_lane&>(at(static_cast<int>(number_of(self) % guest_lanes)));
}

void task_region::queue(task& item) noexcept {
  task_lane& own = lane_for(this_thread());
  push(own, nullptr, [&] {
    if (own.loose.empty()) own.jobs.push(own);
    own.loose.push(item);
    item.batch = own.batch;
    item.queued_in.store(static_cast<std::uint16_t>(own.index + 1), std::memory_order_release);
  });
}

bool task_region::unqueue(task& item) noexcept {
  const int index = item.queued_in.load() - 1;
  if (index < 0) return false;
  auto& from = static_cast<task_lane&>(at(index));
  const std::lock_guard<spin_lock> lock(from.jobs);
  if (item.queued_in.load() == 0 || item.batch != from.batch) return false;
  ++from.visits;
  from.loose.remove(item);
  if (from.loose.empty()) from.jobs.remove(from);
  return true;
}

/// Returns false once the helper has left. If the last look finds work, it sets `part.run`.
bool task_region::rest(helper& self, loot& part) noexcept {
  const int index = self.own.index;
  self.go_idle();
  // One that the count no longer allows may have been woken before it fell.
  if (index >= reach()) pass_on(index, -1, wake::more_lanes);
  const bool found = self.steal_last(part);
  const bool has_cpu = index - guest_lanes < cpu_count() && cpu_count() > 1;
  if (!found && !self.linger([&] { return self.is_woken(); }, has_cpu, false) && self.leave()) {
    return false;
  }
  self.resume();
  if (!found) part.run = nullptr;
  return true;
}

void task_region::serve(helper& self) noexcept {
  auto& own = static_cast<task_lane&>(self.own);
  own.outer = self.thread.task_lane;
  const scoped_value<lane*> occupied(self.thread.task_lane, &own);
  backoff manners;
  for (nanos turn_start = platform::now(), now = turn_start;;) {
    loot part;
    // Near work comes first, but not for ever: tasks that queue more would starve the others.
    const bool is_fair = now - turn_start < tuning::turn;
    if (!is_fair) turn_start = now;
    const auto no_news = [] { return false; };
    const bool found = (!is_fair && !self.has_victim() &&
                        self.search(part, self.anywhere(), bitmap::search::quick, no_news)) ||
                       self.steal(part, no_news);
    if (!found && !rest(self, part)) return;
    if (!found && part.run == nullptr) continue;

    const nanos start = platform::now();
    const std::uint32_t visits = self.victims_visits();
    self.run(part);
    now = platform::now();
    for (loot next;
         now - turn_start < tuning::turn && offering.has(own.index) && self.rob(own.index, next);
         now = platform::now()) {
      self.run(next);
    }
    if (part.victim != own.index) manners.after(part, visits, start, now);
    if (self.is_recalled(now) && offering.may_have_any() && send(own)) return;
  }
}

}  // namespace parlane::core
