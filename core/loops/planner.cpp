#include "core/loops/planner.hpp"

#include <cstdlib>

namespace parlane::core {
namespace {

using platform::nanos;

/// `time * whole / part`, for a time that may be huge or, after a jump of the clock, negative.
nanos extrapolate(nanos time, std::uint32_t part, std::uint32_t whole) noexcept {
  const nanos bounded = std::clamp<nanos>(time, 0, UINT32_MAX);
  return part == whole ? bounded : bounded * whole / part;
}

/// Near sqrt(work / lanes / chunk_scale).
std::uint32_t chunks_per_lane(nanos work, int lanes) noexcept {
  std::uint32_t chunks = tuning::fewest_chunks;
  while (chunks < tuning::most_chunks && tuning::chunk_scale * 2 * chunks * chunks * lanes < work) {
    chunks *= 2;
  }
  return chunks;
}

/// The units by which one step of lead grows the caller's home.
std::uint32_t lead_step(std::uint32_t units, int homes) noexcept {
  return std::max(units / (32 * static_cast<std::uint32_t>(homes)), 1U);
}

}  // namespace

bool planner::run_probe() {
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

  cost& entry = costs_.add(spec_.where);
  const bool slow = probed_time_ > tuning::worth_sharing;
  const bool doubtful = slow && probed_time_ <= tuning::probe_budget && entry.doubts < 2;
  entry.doubts = doubtful ? entry.doubts + 1 : 0;
  entry.cheap = !slow;
  entry.work = 0;
  entry.observe(spec_.where, probed_time_);
  return true;
}

nanos planner::expected_work() const noexcept {
  if (probed_units_ != 0) {
    return extrapolate(probed_time_, probed_units_, spec_.units - probed_units_);
  }
  return history_.key != 0 ? history_.work_at(spec_.where) : -1;
}

plan planner::make_plan(int seats, int cpus, bool one_home) const noexcept {
  const std::uint32_t units = spec_.units - probed_units_;
  const nanos work = expected_work();
  const bool known = work >= 0;

  plan how{};
  how.seats = seats;
  how.wanted = static_cast<int>(std::min(static_cast<std::uint32_t>(seats), units));
  how.tiny = how.wanted > 1 && (known ? work < tuning::worth_sharing : spec_.adaptive);
  const int lanes = std::min(how.wanted, cpus);
  const int homes = how.tiny || one_home ? 1 : lanes;

  std::uint32_t lead = 0;
  std::uint32_t chunks = known ? chunks_per_lane(work, lanes) : tuning::most_chunks / 4;
  if (spec_.fixed) {
    how.kind = pace::steady;
    chunks = units;
  } else if (spec_.stop != nullptr) {
    how.kind = pace::stoppable;
    chunks = tuning::most_chunks;
  } else if (seats == 1) {
    how.kind = pace::steady;
    chunks = 1;
  } else if (!known || work >= tuning::worth_timing * lanes) {
    how.kind = pace::timed;
  } else if (how.tiny) {
    how.kind = pace::doubling;
  } else {
    how.kind = pace::steady;
    lead = history_.lead * lead_step(units, homes);
  }
  how.layout = lay_out_homes(spec_.units, probed_units_, homes, lead);
  // With its lead, the caller's home still takes that many claims.
  const std::uint32_t share = units / static_cast<std::uint32_t>(how.wanted) + lead;
  how.chunk = std::max(share / chunks, 1U);
  return how;
}

void planner::learn(const plan& how, const observation& seen) noexcept {
  const nanos work = extrapolate(seen.time, seen.units, spec_.units - probed_units_);
  cost& entry = costs_.add(spec_.where);
  entry.observe(spec_.where, probed_time_ + std::max(work, seen.overall));
  entry.doubts = 0;
  entry.cheap = entry.work < tuning::worth_sharing && probed_units_ + seen.units == spec_.units;
  if (how.kind == pace::steady && how.layout.homes > 1 && !spec_.fixed && seen.waited >= 0) {
    adjust_lead(entry, how.layout.homes, seen.waited);
  }
}

/// Helpers start later than the caller, and their reports take time to arrive. The caller's home
/// grows until that is made up for. It moves on lasting evidence only, since data moves with it.
void planner::adjust_lead(cost& entry, int homes, nanos waited) const noexcept {
  constexpr int votes_needed = 32;
  constexpr int most_steps = 16;
  const nanos step = extrapolate(entry.work, spec_.units, lead_step(spec_.units, homes));
  if (waited == 0) --entry.lead_votes;
  if (waited > 2 * step) ++entry.lead_votes;
  if (std::abs(entry.lead_votes) < votes_needed) return;

  const bool may_grow = entry.lead < most_steps && entry.lead * step < tuning::longest_lead;
  if (entry.lead_votes > 0 && may_grow) ++entry.lead;
  if (entry.lead_votes < 0 && entry.lead > 0) --entry.lead;
  entry.lead_votes = 0;
}

}  // namespace parlane::core
