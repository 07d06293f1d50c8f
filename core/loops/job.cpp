#include "core/loops/job.hpp"

#include <stdexcept>

#include "backends/backend.hpp"
#include "core/loops/lane.hpp"
#include "core/loops/stop_scope.hpp"
#include "core/platform/process.hpp"
#include "core/pool/spinner.hpp"
#include "core/settings/settings.hpp"

namespace parlane::core {
namespace {

using platform::nanos;

/// A loop that raises the count above its parent's needs more threads than the parent has.
board* parent_for(const position& where, int count) noexcept {
  board* outer = where.loop;
  return outer != nullptr && !outer->is_orphaned() && count <= outer->with().count ? outer
                                                                                   : nullptr;
}

}  // namespace

job::job(thread_state& self, const loop_spec& spec)
    : self_(self),
      spec_(spec),
      parent_(parent_for(self.where, spec.count)),
      parent_seat_(self.where.seat),
      host_(parent_ == nullptr ? executor_for(self.where.executors, executor_use::loops)
                               : ref<executor_state>()),
      lease_(self),
      planner_(self.costs, spec) {}

board& job::table() {
  if (host_) return lease_.get({spec_.count, helpers_from::executor, host_->id});
  return lease_.get(
      {spec_.count, parent_ != nullptr ? helpers_from::parent : helpers_from::backend, 0});
}

void job::execute() {
  const scoped_value<position> inside(self_.where,
                                      self_.where.inside(spec_.count, true, spec_.stop));
  if (planner_.probe()) return;

  table_ = &table();
  if (parent_ != nullptr) {
    run_nested();
  } else if (host_) {
    run(std::min(spec_.count, host_->threads + 1), executor_lender);
  } else {
    backend::lend(*this);
  }
  if (is_orphaned()) {
    throw std::runtime_error("parlane: fork() was called in a loop, whose other threads are gone");
  }
  table_->conclude();
}

invitation job::open(int seats) noexcept {
  open(planner_.make_plan(seats, seats, false), nullptr);
  return invitation(*table_);
}

void job::open(const plan& how, const lender* source) noexcept {
  plan_ = how;
  // Claimed before anyone can steal, since the first chunk of a fixed schedule is the caller's.
  const span home{planner_.probed_units(), how.layout.split};
  first_ = {home.first, pacer(how.kind, how.chunk).cut(home)};

  environment with;
  with.count = spec_.count;
  with.fixed = spec_.fixed;
  with.contexts = contexts_.count();
  with.states = contexts_.states();
  with.stop = spec_.stop;
  with.parent = parent_;
  with.host = host_.get();
  with.executors = self_.where.executors;
  with.fp_mode = platform::fp_mode::current();
  table_->open(spec_.what, with, how, {first_.last, home.last}, source);
}

void job::run(int seats, const lender& source) noexcept {
  auto& recent = table_->callers;
  const bool may_sleep = seats > 1 && !table_->seat_at(1).taken.load();
  const nanos start = may_sleep ? platform::now() : 0;
  const bool after_pause = may_sleep && start - recent.last_end > spin_bound();
  if (after_pause && run_unshared(seats, source)) return;

  open(planner_.make_plan(seats, cpu_count(), false), &source);
  if (after_pause && plan_.wanted > 1) recent.wake_cost = platform::now() - start;
  lead();
}

/// Runs a short loop without waking anybody, unless it turns out to be long. Returns false, having
/// done nothing, if a wake-up may pay.
bool job::run_unshared(int seats, const lender& source) noexcept {
  auto& recent = table_->callers;
  const nanos payoff = std::min(tuning::wake_payoff * recent.wake_cost, tuning::longest_unshared);
  const nanos work = planner_.expected_work();
  // With few units, the first would be much of the loop before its time could tell anything.
  if (source.check_later == nullptr || spec_.stop != nullptr || work < 0 || work >= payoff ||
      spec_.units < 8U * static_cast<unsigned>(seats)) {
    return false;
  }
  // Now and then the cost of a wake-up is measured afresh.
  if (++recent.unshared_loops % 16 == 0 || !table_->watch_later(source)) return false;

  plan how = planner_.make_plan(seats, cpu_count(), true);
  how.wanted = 1;
  how.tiny = false;
  how.kind = pace::timed;
  allowance_ = payoff;
  open(how, &source);
  // The watch may have run between then and now, and found nothing open.
  if (!table_->is_watched()) table_->widen();
  lead();
  return true;
}

void job::run_nested() noexcept {
  // The parent's threads come one by one, if at all, so homes would wait for nobody.
  open(planner_.make_plan(std::min(spec_.count, parent_->seats()), cpu_count(), true), nullptr);
  std::atomic<board*>& published = parent_->slot_at(parent_seat_).child;
  published.store(table_);
  parent_->widen();
  parent_->ring();
  lead();
  // Relaxed: a thread that finds a stale child checks whose child it is.
  published.store(nullptr, std::memory_order_relaxed);
}

void job::lead() noexcept {
  auto& recent = table_->callers;
  self_.where.loop = table_;
  self_.where.seat = 0;
  const call loop(recent.epoch, plan_.layout.homes);
  pacer pace(plan_.kind, plan_.chunk);

  const nanos start = platform::now();
  const std::uint32_t done = lane(self_, *table_, 0).drain(loop, first_, pace, allowance_);
  recent.last_end = platform::now();
  observation seen{done, recent.last_end - start, -1, 0};
  bool ended = table_->report(plan_.layout, 0, planner_.probed_units() + done);

  if (!std::exchange(recent.helpers_absent, false)) {
    spinner timer(recent.last_end);
    while (!ended && timer.spin(tuning::patience)) ended = !table_->is_open();
    seen.waited = timer.elapsed();
  }
  if (!ended) {
    wait(loop);
    recent.last_end = platform::now();
    seen.overall = recent.last_end - start;
  }
  if (!table_->is_halted()) planner_.learn(plan_, seen);
}

/// Takes over what others have not started, helps nested loops, and otherwise spins, then sleeps.
void job::wait(call loop) noexcept {
  lane own(self_, *table_, 0);
  const bool polls = spec_.stop != nullptr && spec_.stop->is_polled_by(self_);
  const nanos spin = std::min(cpu_count() > 1 ? spin_bound() : 0,
                              polls ? tuning::poll_interval : platform::forever);
  while (table_->is_open()) {
    const std::uint32_t bell = table_->bell();
    if (own.scavenge(loop)) continue;
    if (table_->is_orphaned()) return;
    for (spinner timer; table_->is_open() && table_->bell() == bell;) {
      if (timer.spin(spin)) continue;
      const bool polling = polls && !table_->is_halted() && !own.should_stop();
      if (table_->is_orphaned()) return;
      table_->sleep(bell, polling ? tuning::poll_interval : platform::forever);
    }
  }
  table_->callers.helpers_absent = own.took_absent_home();
}

}  // namespace parlane::core
