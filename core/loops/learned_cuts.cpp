#include "core/loops/learned_cuts.hpp"

#include <cstdlib>
#include <utility>

namespace parlane::core {
namespace {

/// The part of a lane's lateness that two calls agree on. An interrupt then moves no cut.
std::int32_t agreed(std::int32_t one, std::int32_t other) noexcept {
  return one > 0 ? std::clamp(other, 0, one) : std::clamp(other, one, 0);
}

}  // namespace

learned_cuts::learned_cuts(int capacity)
    : stride_(static_cast<std::size_t>(capacity) + 1),
      starts_(new std::uint32_t[(most + 1) * stride_]),
      lateness_(new std::int32_t[(most + 1) * stride_]) {}

span learned_cuts::learned_home(int cuts, int lane, std::uint64_t units, int homes) const noexcept {
  // Each home gets one block, and the cuts share out the rest. Blocks start on cache lines.
  const auto count = static_cast<std::uint64_t>(homes);
  const int block_bits = std::min(platform::bit_width(units / count / 64 | 1) - 1, 6);
  const std::uint64_t rest = (units >> block_bits) - count;
  const auto start = [&](int home) {
    const std::uint64_t cut = starts_of(cuts)[home];
    const std::uint64_t low = rest % (std::uint64_t{1} << cut_bits);
    const std::uint64_t before = (rest >> cut_bits) * cut + (low * cut >> cut_bits);
    return (before + static_cast<std::uint64_t>(home)) << block_bits;
  };
  return {start(lane), lane + 1 == homes ? units : start(lane + 1)};
}

int learned_cuts::add(std::uint32_t key, int homes) noexcept {
  const int index =
      used_ < most ? used_++ : std::exchange(next_evicted_, (next_evicted_ + 1) % most);
  start_afresh(index + 1, key, homes);
  return index + 1;
}

void learned_cuts::start_afresh(int cuts, std::uint32_t key, int homes) noexcept {
  entries_[cuts - 1] = {key, homes};
  for (int home = 0; home <= homes; ++home) {
    starts_of(cuts)[home] = static_cast<std::uint32_t>((std::int64_t{home} << cut_bits) / homes);
    lateness_of(cuts)[home] = 0;
  }
}

/// How far apart the lanes of one call have finished.
struct learned_cuts::spread {
  /// 0 if too few lanes ran their own homes to tell.
  std::int32_t mean = 0;
  /// A lane that is further from the mean than this makes the call uneven.
  std::int64_t tolerance = 0;
  /// The sum of the lanes' distances from the mean.
  std::int64_t error = 0;
  bool is_uneven = false;
};

/// Also leaves each lane's lateness in the scratch row.
learned_cuts::spread learned_cuts::measure(int homes,
                                           function_ref<home_time(int)> time_of) noexcept {
  std::int32_t* const late = lateness_of(0);
  std::int64_t total = 0;
  std::int64_t unit = 0;
  int known = 0;
  for (int lane = 0; lane < homes; ++lane) {
    const home_time time = time_of(lane);
    late[lane] = static_cast<std::int32_t>(std::min(time.finish, platform::second));
    total += late[lane];
    unit += time.unit;
    known += time.finish != 0 ? 1 : 0;
  }
  spread seen;
  if (2 * known <= homes) return seen;
  seen.mean = static_cast<std::int32_t>(total / known);
  seen.tolerance = std::max<std::int64_t>(
      {seen.mean / tuning::cut_tolerance_divisor, unit / known, tuning::least_cut_tolerance});
  for (int lane = 0; lane < homes; ++lane) {
    if (late[lane] != 0) late[lane] -= seen.mean;
    seen.is_uneven = seen.is_uneven || std::abs(late[lane]) > seen.tolerance;
    seen.error += std::abs(late[lane]);
  }
  return seen;
}

void learned_cuts::learn(int cuts, std::uint32_t key, int homes,
                         function_ref<home_time(int)> time_of) noexcept {
  if (cuts != equal && entries_[cuts - 1].samples_to_skip > 0) {
    --entries_[cuts - 1].samples_to_skip;
    return;
  }
  const auto [mean, tolerance, error, is_uneven] = measure(homes, time_of);
  if (mean == 0 || (cuts == equal && !is_uneven)) return;
  if (cuts == equal) cuts = add(key, homes);

  entry& own = entries_[cuts - 1];
  const bool is_far_off = error / homes > std::max(tolerance, std::int64_t{mean} / 8);
  // Small corrections can wait for the next sample.
  own.is_moving = is_far_off || (own.is_moving && error / homes > tolerance / 2);
  own.moves = own.is_moving ? own.moves + 1 : 0;
  if (own.moves == tuning::most_cut_moves) own.is_moving = false;
  // Its heavy items move about, or hide among light ones. Stealing does better from equal homes.
  if (is_far_off && !own.is_moving) {
    // The cause may have passed, as when workers were still finding their CPUs. So it backs off.
    const int pause = own.next_pause;
    start_afresh(cuts, key, homes);
    own.samples_to_skip = pause;
    own.next_pause = std::min(tuning::next_cut_pause(pause), tuning::longest_cut_pause);
    return;
  }
  std::int32_t* const late = lateness_of(0);
  own.latest = 0;
  bool must_move = false;
  for (int lane = 0; lane < homes; ++lane) {
    const std::int32_t earlier = std::exchange(lateness_of(cuts)[lane], late[lane]);
    late[lane] = agreed(late[lane], earlier);
    own.latest = std::max(own.latest, late[lane]);
    must_move = must_move || std::abs(late[lane]) > tolerance;
  }
  if (!is_uneven) own.error = 0;
  if (!must_move) return;

  const bool has_failed = is_far_off && own.error != 0 && error > own.error - own.error / 10;
  own.failed_moves = has_failed ? own.failed_moves + 1 : 0;
  if (own.failed_moves == 2) own.blames_lanes = !own.blames_lanes, own.failed_moves = 0;
  own.error = error;
  own.blames_lanes ? move_by_lanes(cuts, homes, mean) : move_by_items(cuts, homes, mean);
}

/// Takes each lane to keep its speed, and scales its home by that.
void learned_cuts::move_by_lanes(int cuts, int homes, std::int32_t mean) noexcept {
  std::uint32_t* const starts = starts_of(cuts);
  std::uint32_t* const widths = starts_of(0);
  std::uint64_t total = 0;
  for (int lane = 0; lane < homes; ++lane) {
    const std::int64_t time = std::max(mean + lateness_of(0)[lane], mean / 4 + 1);
    const std::int64_t width = starts[lane + 1] - starts[lane];
    total += widths[lane] = static_cast<std::uint32_t>(width * mean / time + 1);
  }
  std::uint64_t before = 0;
  for (int home = 1; home < homes; ++home) {
    before += widths[home - 1];
    starts[home] = static_cast<std::uint32_t>((before << cut_bits) / total);
  }
}

/// Takes each home's time to be spread evenly over it, and cuts where the sum of the times reaches
/// each lane's share.
void learned_cuts::move_by_items(int cuts, int homes, std::int32_t mean) noexcept {
  const auto time_of = [&](int lane) {
    return std::max<std::int64_t>(mean + lateness_of(0)[lane], 1);
  };
  std::uint32_t* const starts = starts_of(cuts);
  const std::uint32_t* const old = starts_of(0);
  std::copy(starts, starts + homes + 1, starts_of(0));
  std::int64_t total = 0;
  for (int lane = 0; lane < homes; ++lane) total += time_of(lane);

  int within = 0;
  std::int64_t before = 0;
  for (int home = 1; home < homes; ++home) {
    const std::int64_t share = total * home / homes;
    while (before + time_of(within) <= share) before += time_of(within++);
    const std::int64_t width = old[within + 1] - old[within];
    starts[home] =
        old[within] + static_cast<std::uint32_t>(width * (share - before) / time_of(within));
  }
}

}  // namespace parlane::core
