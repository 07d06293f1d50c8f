#include "core/loops/job.hpp"

#include <stdexcept>

#include "backends/backend.hpp"
#include "core/loops/helper.hpp"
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
  const bool usable =
      outer != nullptr && outer->born == platform::generation() && count <= outer->with().count;
  return usable ? outer : nullptr;
}

/// `time * whole / part`, for a time that may be huge or, after a jump of the clock, negative.
nanos extrapolate(nanos time, std::uint32_t part, std::uint32_t whole) noexcept {
  const nanos bounded = std::clamp<nanos>(time, 0, UINT32_MAX);
  return part == whole ? bounded : bounded * whole / part;
}

std::uint32_t chunks_per_lane(nanos work) noexcept {
  std::uint32_t chunks = tuning::fewest_chunks;
  while (chunks < tuning::most_chunks && tuning::chunk_scale * 2 * chunks * chunks < work) {
    chunks *= 2;
  }
  return chunks;
}

/// The units by which one step of lead grows the caller's home.
std::uint32_t lead_step(std::uint32_t units, int homes) noexcept {
  return std::max(units / static_cast<std::uint32_t>(homes) / 32, 1U);
}

}  // namespace

job::job(thread_state& self, const loop_spec& spec)
    : self_(self),
      spec_(spec),
      parent_(parent_for(self.where, spec.count)),
      parent_seat_(self.where.seat),
      lease_(self) {
  if (const cost* known = self.costs.find(spec.where)) history_ = *known;
}

void job::execute() {
  const position outer = self_.where;
  const scoped_value<position> inside(self_.where,
                                      {{0, spec_.count}, true, outer.seat, outer.loop, spec_.stop});
  if (wants_probe() && probe()) return;

  table_ = &table();
  if (parent_ != nullptr) {
    run_nested();
  } else {
    backend::lend(*this);
  }
  if (orphaned_) {
    throw std::runtime_error("parlane: fork() was called in a loop, whose other threads are gone");
  }
  table_->conclude();
}

/// Running an item to time it costs a loop of few heavy items some of its parallelism. So an
/// unknown loop is probed only if it has many, and a loop of two never is.
bool job::wants_probe() const noexcept {
  if (!spec_.adaptive || spec_.stop != nullptr || spec_.units <= 2) return false;
  if (history_.key != 0) return history_.cheap || history_.doubts != 0;
  return spec_.units >= 16U * static_cast<unsigned>(spec_.count);
}

/// Runs the loop inline until it ends or proves heavy, and returns whether it ended.
bool job::probe() {
  const work& what = spec_.what;
  const nanos start = platform::now();
  const std::uint32_t fraction = std::max(spec_.units / 16, 1U);
  for (std::uint32_t size = history_.cheap ? fraction : 1; probed_units_ < spec_.units;) {
    const index_t from = detail::advance(what.begin, probed_units_ * what.unit);
    probed_units_ = std::min(probed_units_ + size, spec_.units);
    const bool last = probed_units_ == spec_.units;
    what.run(what.body, from,
             last ? what.end : detail::advance(what.begin, probed_units_ * what.unit));
    probed_time_ = platform::now() - start;
    if (probed_time_ > tuning::probe_budget && !last) return false;
    size = history_.cheap ? spec_.units : std::min(8 * size, fraction);
  }

  cost& entry = self_.costs.add(spec_.where);
  const bool slow = probed_time_ > tuning::worth_sharing;
  const bool doubtful = slow && probed_time_ <= tuning::probe_budget && entry.doubts < 2;
  entry.doubts = doubtful ? entry.doubts + 1 : 0;
  entry.cheap = !slow;
  entry.work = 0;
  entry.observe(spec_.where, probed_time_);
  return true;
}

plan job::make_plan(int seats, int cpus) const noexcept {
  const std::uint32_t units = spec_.units - probed_units_;
  const int wanted = static_cast<int>(std::min(static_cast<std::uint32_t>(seats), units));
  const int lanes = std::min(wanted, cpus);

  const bool known = probed_units_ != 0 || history_.key != 0;
  const nanos work = probed_units_ != 0 ? extrapolate(probed_time_, probed_units_, units)
                     : known            ? history_.work_at(spec_.where)
                                        : 0;
  plan how{};
  how.seats = seats;
  how.wanted = wanted;
  how.tiny = wanted > 1 && (known ? work < tuning::worth_sharing : spec_.adaptive);
  // The threads of a parent come one by one, if at all, so homes would wait for nobody.
  const int homes = how.tiny || parent_ != nullptr ? 1 : lanes;

  std::uint32_t lead = 0;
  std::uint32_t chunks = known ? chunks_per_lane(work / lanes) : tuning::most_chunks / 4;
  if (spec_.fixed) {
    how.kind = pace::steady;
    chunks = units;
  } else if (spec_.stop != nullptr) {
    how.kind = pace::stoppable;
    chunks = tuning::most_chunks;
  } else if (seats == 1) {
    how.kind = pace::steady;
    chunks = 1;
  } else if (!known || work / lanes >= tuning::worth_timing) {
    how.kind = pace::timed;
  } else if (how.tiny) {
    how.kind = pace::doubling;
  } else {
    how.kind = pace::steady;
    lead = history_.lead * lead_step(units, homes);
  }
  how.layout = lay_out_homes(spec_.units, probed_units_, homes, lead);
  how.chunk = std::max(units / chunks / static_cast<std::uint32_t>(wanted), 1U);
  return how;
}

void job::open(int seats, int cpus, const lender* source) noexcept {
  plan_ = make_plan(seats, cpus);
  // Claimed before anyone can steal, since the first chunk of a fixed schedule is the caller's.
  const span home{probed_units_, plan_.layout.split};
  first_ = {home.first, pacer(plan_.kind, plan_.chunk).cut(home)};

  environment with;
  with.count = spec_.count;
  with.fixed = spec_.fixed;
  with.contexts = contexts_.count();
  with.states = contexts_.states();
  with.stop = spec_.stop;
  with.parent = parent_;
  with.fp_mode = platform::fp_mode::current();
  table_->open(spec_.what, with, plan_, {first_.last, home.last}, source);
  call_ = call(table_->callers.epoch, plan_.layout.homes);
}

void job::run(int seats, const lender& source) noexcept {
  open(seats, cpu_count(), &source);
  lead();
}

void job::run_nested() noexcept {
  open(std::min(spec_.count, parent_->seats()), cpu_count(), nullptr);
  std::atomic<board*>& published = parent_->slot_at(parent_seat_).child;
  published.store(table_);
  parent_->widen();
  parent_->ring();
  lead();
  // Relaxed: a thread that finds a stale child checks whose child it is.
  published.store(nullptr, std::memory_order_relaxed);
}

void job::help(int seat) const noexcept { help_once(*table_, seat); }

void job::lead() noexcept {
  self_.where.loop = table_;
  self_.where.seat = 0;
  lane own(self_, *table_, 0);
  pacer pace(plan_.kind, plan_.chunk);

  const nanos start = platform::now();
  const std::uint32_t done = own.drain(call_, first_, pace);
  const nanos home_end = platform::now();
  const bool ended = table_->report(plan_.layout, 0, probed_units_ + done);

  nanos work = extrapolate(home_end - start, done, spec_.units - probed_units_);
  const bool had_absentees = table_->callers.helpers_absent;
  spinner timer(home_end);
  bool open = !ended;
  while (open && !had_absentees && timer.spin(tuning::patience)) open = table_->is_open();
  if (open) {
    wait(home_end);
    work = std::max(work, platform::now() - start);
  } else if (had_absentees) {
    table_->callers.helpers_absent = false;
  }
  if (table_->is_halted()) return;

  cost& entry = self_.costs.add(spec_.where);
  entry.observe(spec_.where, work + probed_time_);
  entry.doubts = 0;
  entry.cheap = entry.work < tuning::worth_sharing && probed_units_ + done == spec_.units;
  if (plan_.kind == pace::steady && plan_.layout.homes > 1 && !spec_.fixed && !had_absentees) {
    adjust_lead(entry, ended ? 0 : timer.elapsed());
  }
}

/// Takes over what others have not started, helps nested loops, and otherwise spins, then sleeps.
void job::wait(nanos since) noexcept {
  lane own(self_, *table_, 0);
  const bool polls = spec_.stop != nullptr && spec_.stop->is_polled_by(self_);
  const nanos spin = cpu_count() > 1 ? spin_bound() : 0;
  while (table_->is_open()) {
    const std::uint32_t bell = table_->bell();
    if (own.scavenge()) {
      since = platform::now();
      continue;
    }
    if (table_->born != platform::generation()) {
      orphaned_ = table_->is_open();
      break;
    }
    for (spinner timer(since); table_->is_open() && table_->bell() == bell;) {
      if (timer.spin(polls ? std::min(spin, tuning::poll_interval) : spin)) continue;
      const bool polling = polls && !table_->is_halted() && !own.should_stop();
      table_->sleep(bell, polling ? tuning::poll_interval : platform::forever);
    }
  }
  table_->callers.helpers_absent = own.took_absent_home();
}

/// Helpers start later than the caller, and their reports take time to arrive. The caller's home
/// grows until that is made up for. It moves on lasting evidence only, since data moves with it.
void job::adjust_lead(cost& entry, nanos waited) const noexcept {
  constexpr int votes_needed = 32;
  const nanos step =
      extrapolate(entry.work, spec_.units, lead_step(spec_.units, plan_.layout.homes));
  if (waited == 0) --entry.lead_votes;
  if (waited > 2 * step + tuning::chunk_scale) ++entry.lead_votes;
  if (std::abs(entry.lead_votes) < votes_needed) return;
  if (entry.lead_votes < 0 && entry.lead > 0) --entry.lead;
  if (entry.lead_votes > 0 && entry.lead < 16 && entry.lead * step < tuning::longest_lead)
    ++entry.lead;
  entry.lead_votes = 0;
}

}  // namespace parlane::core
