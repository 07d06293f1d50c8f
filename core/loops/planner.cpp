#include "core/loops/planner.hpp"

#include <cstdlib>

namespace parlane::core {
namespace {

using platform::nanos;

/// `time * whole / part`, for a time that may be huge or, after a jump of the clock, negative.
nanos extrapolate(nanos time, std::uint64_t part, std::uint64_t whole) noexcept {
  const auto bounded = static_cast<std::uint64_t>(std::clamp<nanos>(time, 0, UINT32_MAX));
  return static_cast<nanos>(part == whole ? bounded
                                          : product_up_to(bounded, whole, INT64_MAX) / part);
}

/// In coarse steps, since data and threads move whenever the number changes.
int homes_for(nanos work, int most) noexcept {
  const auto worth = static_cast<std::uint64_t>(work / tuning::worth_a_lane);
  if (worth >= static_cast<std::uint64_t>(most)) return most;
  const int shift = std::max(platform::bit_width(worth | 1) - 2, 0);
  return std::max(static_cast<int>(worth >> shift << shift), 1);
}

/// The square root weighs the cost of a claim against the imbalance that the last chunk leaves.
/// Where some items are known to be far heavier than others, imbalance is the greater risk.
std::uint64_t chunks_for(nanos work_per_lane, bool uneven) noexcept {
  const auto worth = static_cast<std::uint64_t>(work_per_lane / tuning::worth_a_chunk);
  std::uint64_t chunks = 2;
  while (4 * chunks * chunks < worth) chunks *= 2;
  return uneven ? std::max(chunks, std::min(worth / 4, many_chunks)) : chunks;
}

/// Helpers start later than the caller, and their reports take time to arrive. The caller's home
/// grows until that is made up for. It moves on lasting evidence only, since data moves with it.
void adjust_lead(cost& entry, std::uint64_t units, int homes, nanos waited) noexcept {
  constexpr int votes_needed = 8;
  const nanos step = extrapolate(entry.work, units, lead_step(units, homes));
  if (waited == 0) --entry.lead_votes;
  if (waited > 2 * step) ++entry.lead_votes;
  if (std::abs(entry.lead_votes) < votes_needed) return;

  const bool may_grow =
      entry.lead < most_lead && entry.lead * step + step / 2 < 4 * tuning::hand_off;
  if (entry.lead_votes > 0 && may_grow) ++entry.lead;
  if (entry.lead_votes < 0 && entry.lead > 0) --entry.lead;
  entry.lead_votes = 0;
}

}  // namespace

plan make_plan(const loop_spec& spec, const cost& past, int threads, int cpus,
               bool nested) noexcept {
  const std::uint64_t units = spec.what.units();
  const bool known = past.key != 0;
  const nanos work = known ? past.work_at(spec.where) : 0;
  const int most = static_cast<int>(std::min<std::uint64_t>(std::min(threads, cpus), units));

  plan how{};
  // A steal costs both sides several hand-offs, where a home costs one.
  how.homes = spec.quiet      ? 1
              : known         ? homes_for(nested ? work / 8 : work, most)
              : spec.adaptive ? 1
                              : most;
  how.uneven = past.uneven != 0;
  // One home may be shared after all.
  const int sharers = known ? std::max(how.homes, 2) : most;
  const nanos per_lane = sharers == 2 ? work / 2 : work / sharers;
  const bool is_timed = !known || spec.quiet || how.uneven || per_lane >= tuning::worth_timing;
  how.kind = spec.fixed             ? pace::untimed
             : spec.stop != nullptr ? pace::stoppable
             : is_timed             ? pace::timed
                                    : pace::untimed;
  how.measured =
      how.kind != pace::untimed || per_lane >= tuning::worth_timing || past.calls_to_measure == 0;
  // The region's threads come one by one, if at all, so homes would wait for nobody.
  if (nested) how.homes = 1;
  if (spec.fixed) {
    how.sizes = {1, 1};
    return how;
  }

  if (how.kind == pace::untimed && how.homes > 1) how.lead = past.lead;
  const std::uint64_t chunks =
      known && how.kind != pace::stoppable ? chunks_for(per_lane, how.uneven) : many_chunks;
  const std::uint64_t lead = how.lead == 0 ? 0 : how.lead * lead_step(units, how.homes);
  how.sizes.largest =
      units <= chunks ? 1 : std::max<std::uint64_t>((units / sharers + lead) / chunks, 1);
  // Where there is a thread for each unit, one that blocks must not hold up another.
  const bool starts_small = how.kind != pace::untimed || units <= static_cast<unsigned>(threads);
  how.sizes.first = starts_small ? 1 : how.sizes.largest;
  return how;
}

void learn(cost& entry, const loop_spec& spec, const plan& how, const observation& seen) noexcept {
  ++entry.calls;
  if (!how.measured) {
    // Stolen work is always measured. Any of that, or a long wait, calls the estimate into doubt.
    const bool is_as_expected = seen.waited >= 0 && seen.busy == 0;
    entry.calls_to_measure = is_as_expected ? std::max(entry.calls_to_measure - 1, 0) : 0;
    if (seen.busy > entry.work) entry.observe(spec.where, seen.busy);
    return;
  }
  const nanos expected = entry.work;
  entry.observe(spec.where, seen.busy);
  entry.calls_to_measure = seen.busy > expected / 2 && seen.busy < expected * 2 ? 7 : 0;
  if (how.homes == 1) {
    entry.uneven = static_cast<std::uint8_t>(entry.uneven << 1);
    return;
  }
  // A heavy stretch anywhere moves the mean away from the caller's share.
  const nanos own = extrapolate(seen.own_time, seen.own_units, spec.what.units()) / how.homes;
  const nanos mean = seen.busy / how.homes;
  // It leans one way, because the caller also has duties of its own.
  const bool uneven = std::max(mean * 7 / 8 - own, own - mean * 3 / 2) > 2 * tuning::patience;
  entry.uneven = static_cast<std::uint8_t>(entry.uneven << 1 | (uneven ? 1 : 0));
  if (how.kind == pace::untimed && !spec.fixed && seen.waited >= 0) {
    adjust_lead(entry, spec.what.units(), how.homes, seen.waited);
  }
}

}  // namespace parlane::core
