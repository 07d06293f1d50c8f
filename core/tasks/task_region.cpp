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
  /// A thief that takes the last CPU may take it from that owner, and a batch does not help then.
  explicit backoff(bool takes_last_cpu) noexcept : takes_last_cpu_(takes_last_cpu) {}

  /// After `tasks` tasks, which came from one steal.
  void after(const loot& part, std::uint32_t visits, int tasks, nanos start, nanos end) noexcept {
    const nanos new_visits = visits - std::exchange(visits_, visits);
    const bool is_attended = std::exchange(victim_, part.victim) != part.victim ||
                             new_visits * 4 * tuning::hand_off >= start - start_;
    start_ = start;
    const nanos worth = tuning::worth_a_lane * (takes_last_cpu_ ? tasks : 1);
    const bool is_in_the_way = is_attended && part.has_more && end - start < worth;
    const nanos least = takes_last_cpu_ ? tuning::turn : tuning::patience;
    pause_ = is_in_the_way ? std::clamp(2 * pause_, least, tuning::turn) : 0;
    if (is_in_the_way) pause_for(pause_);
  }

 private:
  const bool takes_last_cpu_;
  int victim_ = -1;
  std::uint32_t visits_ = 0;
  nanos start_ = 0;
  nanos pause_ = 0;
};

/// A guest that has just given a task often has another soon. Watching its lane saves both sides a
/// trip through the bitmap.
bool watch(helper& self, const lane& feeder, std::uint32_t visits, nanos now, loot& part) noexcept {
  const auto has_changed = [&] { return feeder.visits.load(std::memory_order_relaxed) != visits; };
  if (!part.has_more &&
      !spinner(now).until(has_changed, std::min(waiter_spin(), tuning::patience))) {
    return false;
  }
  platform::prefetch_for_write(&static_cast<const task_lane&>(feeder).loose);
  return self.rob(feeder.index, part);
}

}  // namespace

task& task_lane::pop_loose() noexcept {
  auto& first = static_cast<task&>(*loose.pop());
  first.queued_in.store(0, std::memory_order_relaxed);
  if (loose.empty()) {
    jobs.remove(*this);
  } else {
    static_cast<task*>(loose.oldest())->prefetch();
  }
  return first;
}

task* task_lane::take_own() noexcept {
  const std::lock_guard<spin_lock> lock(jobs);
  // Where a group is waiting too, the way of a thief lets them take turns.
  if (jobs.oldest() != this || jobs.newest() != this || index >= home.reach()) return nullptr;
  note_visit();
  return &pop_loose();
}

bool task_lane::give(lane& /*victim*/, thief& to, loot& part) noexcept {
  part.work = &pop_loose();
  part.run = &run_first;
  part.join = nullptr;
  if (loose.empty()) return true;
  jobs.remove(*this);
  // A guest is not going to run them, and would pay for each visit. The thief's lock is only tried,
  // since it holds this one.
  auto& own = static_cast<task_lane&>(to.own);
  if (index < home.first_helper && own.jobs.try_lock()) {
    if (own.loose.empty()) own.jobs.push(own);
    own.loose.splice(loose);
    ++batch;
    home.list_as_offering(own);
    own.jobs.unlock();
    part.has_more = true;
  }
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
  platform::prefetch_for_write(&own.loose);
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
  from.note_visit();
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
  backoff manners(own.index - guest_lanes + 1 >= cpu_count());
  const lane* feeder = nullptr;
  std::uint32_t visits = 0;
  loot part{};
  for (nanos turn_start = platform::now(), now = turn_start;;) {
    // Near work comes first, but not for ever: tasks that queue more would starve the others.
    const bool is_fair = now - turn_start < tuning::turn;
    if (!is_fair) turn_start = now;
    const auto no_news = [] { return false; };
    const bool found =
        (!self.has_victim() &&
         (is_fair ? feeder != nullptr && watch(self, *feeder, visits, now, part)
                  : self.search(part, self.anywhere(), bitmap::search::quick, no_news))) ||
        self.steal(part, no_news);
    feeder = nullptr;
    if (!found && !rest(self, part)) return;
    if (!found && part.run == nullptr) continue;

    // Only needed where there is more to take.
    const nanos start = part.has_more ? platform::now() : now;
    visits = self.victims_visits();
    if (part.victim < guest_lanes) feeder = &at(part.victim);
    self.run(part);
    int tasks = 1;
    while (task* next = own.take_own()) {
      next->run();
      if (++tasks % 4 == 0 && platform::now() - turn_start > tuning::turn) break;
    }
    now = platform::now();
    if (part.victim != own.index) manners.after(part, visits, tasks, start, now);
    if (self.is_recalled(now) && offering.may_have_any(size()) && send(own)) return;
  }
}

}  // namespace parlane::core
