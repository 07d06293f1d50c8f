#include "core/loops/board.hpp"

#include <parlane/stop.hpp>

#include "core/loops/helper.hpp"
#include "core/platform/futex.hpp"

#include "core/settings/settings.hpp"

namespace parlane::core {
namespace {

/// Leaves the line shared in other caches if the value is the same. Relaxed: open() publishes it.
template <class T>
void update(std::atomic<T>& field, T value) noexcept {
  if (field.load(std::memory_order_relaxed) != value) field.store(value, std::memory_order_relaxed);
}

bool operator==(const environment& a, const environment& b) noexcept {
  return a.count == b.count && a.fixed == b.fixed && a.contexts == b.contexts &&
         a.states == b.states && a.stop == b.stop && a.parent == b.parent && a.host == b.host &&
         a.executors == b.executors && a.fp_mode == b.fp_mode;
}

/// Enough for every level, since each has a fraction of the tallies of the one below.
int tallies_for(int seats) noexcept { return 2 * (seats / tuning::tally_fan_in) + 8; }

}  // namespace

board::board(int seats, helpers_from kind)
    : capacity(seats),
      helpers(kind),
      born(platform::generation()),
      slots_(new slot[seats]),
      seats_at_(new seat[seats]),
      tallies_(new tally[tallies_for(seats)]) {
  for (int index = 0; index < seats; ++index) {
    seats_at_[index].run = &attend;
    seats_at_[index].table = this;
    seats_at_[index].index = index;
  }
  watch_.table = this;
  watch_.run = [](errand& self) noexcept {
    auto& watch = static_cast<seat&>(self);
    watch.taken.store(false);
    // Reading the notice first orders this after a caller that still saw the watch set.
    static_cast<void>(watch.table->latest());
    if (watch.table->is_open()) watch.table->widen();
  };
}

bool board::serve_host(std::uint64_t id) noexcept {
  if (host_id() == id) return true;
  for (int index = 1; index < capacity; ++index) {
    if (seats_at_[index].taken.load()) return false;
  }
  host_id_.store(id);
  return true;
}

void board::open(const work& what, const environment& with, const plan& how, span own,
                 const lender* source) noexcept {
  constexpr auto unordered = std::memory_order_relaxed;  // Published by the two stores at the end.
  platform::prefetch_for_write(&gate_);
  platform::prefetch_for_write(&notice_);
  const call loop(++callers.epoch, how.layout.homes);
  if (!(with_ == with)) with_ = with;
  update(seats_, how.seats);
  update(source_, source);
  update(hungry_, true);
  update(wide_, false);
  update(overdue_, false);
  slots_[0].prepare(loop.epoch(), own);
  held_call_ = loop;

  notice_.what = what;
  notice_.units.store(how.layout.units, unordered);
  notice_.split.store(how.layout.split, unordered);
  notice_.chunk.store(how.chunk, unordered);
  notice_.wanted.store(static_cast<std::uint16_t>(how.wanted), unordered);
  notice_.kind.store(how.kind, unordered);
  notice_.tiny.store(how.tiny, unordered);
  on_step(step::open);
  gate_.store(how.layout.units, std::memory_order_release);  // Pairs with hold().
  on_step(step::open);
  // Without a lender nobody lingers, so there is no wake-up to lose. Pairs with latest().
  if (source == nullptr) return notice_.call.store(loop, std::memory_order_release);
  notice_.call.store(loop);
  summon_below(0, false);
}

int board::reach() const noexcept {
  const int called = is_wide() ? seats() : is_tiny() ? 2 : relaxed(notice_.wanted);
  // The first seat beyond the CPUs is called to watch for a loop that needs the others.
  return std::min({called, seats(), is_overdue() ? called : cpu_count() + 1});
}

bool board::watch_later(const lender& source) noexcept {
  if (watch_.taken.exchange(true) || source.check_later(watch_)) return true;
  watch_.taken.store(false);
  return false;
}

void board::summon(int index) noexcept {
  const lender* from = source();
  seat& place = seats_at_[index];
  if (from == nullptr || is_orphaned()) return;
  for (call loop = notice_.call.load(); !place.taken.exchange(true);) {
    on_step(step::summon);
    if (from->summon(place, index, std::max(seats(), index + 1))) return;
    place.taken.store(false);
    // A loop that opened meanwhile saw the seat taken, and may have better luck.
    const call latest = notice_.call.load();
    if (latest == loop || index >= reach()) return;
    loop = latest;
  }
}

void board::summon_below(int index, bool deep) noexcept {
  const int first = index * tuning::summon_fan_out + 1;
  const int last = std::min(first + tuning::summon_fan_out, reach());
  for (int child = first; child < last; ++child) {
    on_step(step::look_at_seat);
    if (!seats_at_[child].taken.load()) {
      if (is_open()) summon(child);
    } else if (deep) {
      summon_below(child, true);
    }
  }
}

void board::sound_bell() noexcept {
  on_step(step::ring);
  bell_.fetch_add(1);
  if ((gate_.load() & caller_sleeps) != 0) platform::wake_all(bell_);
  if (source() != nullptr) summon_below(0, true);
}

void board::ring() noexcept {
  for (board* loop = this; loop != nullptr; loop = loop->with_.parent) {
    // Either a hungry thread's last look sees the new work, or this sees its hunger.
    if (loop->hungry_.load() && loop->hungry_.exchange(false)) loop->sound_bell();
  }
}

void board::widen() noexcept {
  if (!wide_.load() && !wide_.exchange(true)) sound_bell();
}

void board::declare_overdue() noexcept {
  overdue_.store(true);
  sound_bell();
}

bool board::hold() noexcept {
  for (std::uint32_t seen = gate_.load(); (seen & ~caller_sleeps) != 0;) {
    on_step(step::hold);
    if (gate_.compare_exchange_weak(seen, seen + 1)) return true;
  }
  return false;
}

bool board::report(const home_layout& layout, int home, std::uint32_t units) noexcept {
  tally* level = tallies_.get();
  for (int width = tuning::tally_fan_in; width < layout.homes; width *= tuning::tally_fan_in) {
    const int group = home / width;
    const std::uint32_t total =
        layout.start_of((group + 1) * width) - layout.start_of(group * width);
    on_step(step::report);
    if (level[group].done.fetch_add(units) + units != total) return false;
    // Relaxed: the next loop's lanes come after the count-down that follows.
    level[group].done.store(0, std::memory_order_relaxed);
    units = total;
    level += (layout.homes - 1) / width + 1;
  }
  return count_down(units);
}

bool board::count_down(std::uint32_t units) noexcept {
  on_step(step::report);
  const std::uint32_t left = gate_.fetch_sub(units) - units;
  if (left == caller_sleeps) {
    bell_.fetch_add(1);
    platform::wake_all(bell_);
  }
  return (left & ~caller_sleeps) == 0;
}

void board::sleep(std::uint32_t bell, platform::nanos timeout) noexcept {
  on_step(step::wait);
  if ((gate_.fetch_add(caller_sleeps) & ~caller_sleeps) != 0) {
    on_step(step::wait);
    platform::sleep_on(bell_, bell, timeout);
  }
  gate_.fetch_sub(caller_sleeps);
}

void board::fail(std::exception_ptr error) noexcept {
  if (!has_error_.exchange(true)) error_ = std::move(error);
  halted_.store(true);
}

void board::skip() noexcept {
  // Relaxed: the caller reads them after the report that follows.
  update(skipped_, true);
  update(halted_, true);
}

void board::conclude() {
  if (relaxed(raised_) != 0) platform::raise_fp_flags(raised_.exchange(0));
  if (!is_halted()) return;
  halted_.store(false);
  const bool skipped = skipped_.exchange(false);
  if (has_error_.exchange(false)) std::rethrow_exception(std::exchange(error_, nullptr));
  if (skipped) throw cancelled();
}

}  // namespace parlane::core
