#include "core/loops/helper.hpp"

#include "core/loops/lane.hpp"
#include "core/platform/process.hpp"
#include "core/pool/spinner.hpp"
#include "core/settings/settings.hpp"

namespace parlane::core {
namespace {

class helper {
 public:
  explicit helper(const seat& place) noexcept
      : table_(*place.table),
        seat_(place.index),
        lane_(this_thread(), table_, seat_),
        is_reserve_(seat_ >= cpu_count()) {}

  /// Returns the last news that it has dealt with.
  news stay() noexcept {
    for (news last;;) {
      const news seen = table_.latest();
      if (seat_ >= table_.reach()) return seen;

      if (is_reserve_ && !table_.is_overdue()) {
        platform::nap(nap_);
        nap_ = std::min(2 * nap_, tuning::longest_reserve_delay);
        if (outlasted(seen.call)) {
          table_.declare_overdue();
        } else if (table_.latest() == seen || is_recalled()) {
          return seen;
        }
      } else if (table_.is_tiny()) {
        // Without looking at the board, so that the caller keeps its cache lines.
        for (spinner timer; timer.spin(tuning::hesitation);) {
        }
        if (outlasted(seen.call)) {
          table_.widen();
        } else if (is_recalled() || !await_news(seen, linger())) {
          return seen;
        }
      } else {
        table_.summon_below(seat_, seen.bell != last.bell);
        if (!help(seen)) return seen;
        last = seen;
      }
    }
  }

  [[nodiscard]] bool was_recalled() const noexcept { return recalled_; }

 private:
  /// Returns whether there is more news.
  bool help(news seen) noexcept {
    const bool worked = lane_.run_home(seen.call);
    if (worked && !is_recalled() && await_news(seen, tuning::patience)) return true;
    while (lane_.scavenge(seen.call)) {
    }
    return !is_reserve_ && !is_recalled() && await_news(seen, linger());
  }

  bool await_news(news seen, platform::nanos bound) const noexcept {
    for (spinner timer; table_.latest() == seen;) {
      if (!timer.spin(bound)) return false;
    }
    return true;
  }

  [[nodiscard]] bool outlasted(call loop) const noexcept {
    return table_.latest().call == loop && table_.is_open() && table_.latest().call == loop;
  }

  static platform::nanos linger() noexcept { return std::min(tuning::linger, spin_bound()); }

  bool is_recalled() noexcept {
    const lender* source = table_.source();
    recalled_ = source == nullptr || source->wants_thread_back(platform::now() - arrived_);
    return recalled_;
  }

  board& table_;
  int seat_;
  lane lane_;
  /// A seat beyond the number of CPUs, whose thread would only take a CPU from another lane.
  bool is_reserve_;
  platform::nanos arrived_ = platform::now();
  platform::nanos nap_ = tuning::reserve_delay;
  bool recalled_ = false;
};

}  // namespace

void attend(errand& ticket) noexcept {
  auto& place = static_cast<seat&>(ticket);
  board& table = *place.table;
  const std::uint64_t host = table.host_id();
  for (helper visitor(place);;) {
    const news seen = visitor.stay();
    platform::exit_if_forked_since(table.born);
    on_step(step::leave_seat);
    place.taken.store(false);
    // Whoever brought news before that store saw the seat taken, and summoned nobody.
    on_step(step::leave_seat);
    if (table.latest() == seen || !table.is_open() || place.index >= table.reach()) return;
    if (visitor.was_recalled()) return table.summon(place.index);
    if (place.taken.exchange(true)) return;
    if (table.host_id() != host) {
      place.taken.store(false);
      return table.summon(place.index);
    }
  }
}

void invitation::help(int seat) const noexcept {
  board& table = *table_;
  lane own(this_thread(), table, seat);
  const call loop = table.latest().call;
  const bool worked = own.run_home(loop);
  if ((worked || table.is_tiny()) && own.sees_work()) {
    for (spinner timer; table.is_open() && timer.spin(tuning::patience);) {
    }
  }
  while (own.scavenge(loop)) {
  }
  platform::exit_if_forked_since(table.born);
}

}  // namespace parlane::core
