#include "core/loops/lane.hpp"

#include <parlane/stop.hpp>

#include "core/loops/stop_scope.hpp"

namespace parlane::core {

bool lane::should_stop() noexcept {
  try {
    return table_.with().stop != nullptr && table_.with().stop->requested(self_);
  } catch (...) {
    table_.fail(std::current_exception());
    return true;
  }
}

void lane::run_chunk(span units) noexcept {
  const environment& with = table_.with();
  if (table_.is_halted() || (with.stop != nullptr && should_stop())) return table_.skip();

  const work& what = table_.what();
  const std::uint64_t from = units.first * what.unit;
  const std::uint64_t left = detail::length(what.begin, what.end) - from;
  const std::uint64_t to = from + product_up_to(units.size(), what.unit, left);
  if (with.fixed) self_.where.lanes.lane = static_cast<int>(units.first);
  try {
    what.run(what.body, detail::advance(what.begin, from), detail::advance(what.begin, to));
  } catch (const cancelled&) {
    // A nested loop's answer to this loop's stop must not hide a real error from another lane.
    if (with.stop != nullptr && with.stop->has_fired()) {
      table_.skip();
    } else {
      table_.fail(std::current_exception());
    }
  } catch (...) {
    table_.fail(std::current_exception());
  }
}

std::uint32_t lane::drain(call loop, span first, pacer& pace, platform::nanos allowance) noexcept {
  slot& own = table_.slot_at(seat_);
  const auto cut = [&](span left) { return table_.is_halted() ? left.last : pace.cut(left); };
  std::uint32_t done = 0;
  pace.start_clock();
  for (span chunk = first; !chunk.empty(); chunk = own.take_front(loop.epoch(), cut)) {
    run_chunk(chunk);
    // The body forked, and it may live on the stack of a thread that this process lacks.
    if (seat_ != 0 && table_.is_orphaned()) table_.skip();
    pace.finished(chunk.size());
    done += chunk.size();
    if (pace.spent() > allowance) table_.widen();
  }
  return done;
}

/// Calls `work` once, with the thread in the loop's environment and not its own.
template <class Work>
void lane::as_guest(Work work) noexcept {
  if (seat_ == 0) return work();
  const environment& with = table_.with();
  const scoped_value<position> inside(
      self_.where, {{seat_, with.count}, true, seat_, &table_, with.stop, with.executors});
  const scoped_value<unsigned> deeper(self_.depth, self_.depth + 1);
  const at_work_scope at_work(self_);
  const platform::fp_guard fp(with.fp_mode);
  bool called = false;
  std::exception_ptr error = run_in_context(with.states, with.contexts, [&] {
    called = true;
    work();
  });
  if (error) table_.fail(std::move(error));
  // The loop is halted now, so this only accounts for the claimed units.
  if (!called) work();
  if (const platform::fp_flags flags = fp.raised()) table_.add_fp_flags(flags);
}

bool lane::run_home(call loop) noexcept {
  if (seat_ >= loop.homes()) return false;
  const home_layout layout = table_.layout(loop);
  pacer pace = table_.make_pacer();
  const span home = layout.home(seat_);
  const span first{home.first, pace.cut(home)};
  if (!table_.slot_at(seat_).touch(loop.epoch(), {first.last, home.last})) return false;

  platform::prefetch(table_.what().body);
  std::uint32_t done = 0;
  as_guest([&] { done = drain(loop, first, pace); });
  table_.report(layout, seat_, done);
  return true;
}

int lane::neighbour(int rank, int seats) const noexcept {
  const int distance = (rank + 1) / 2;
  return (seat_ + (rank % 2 == 1 ? distance : seats - distance)) % seats;
}

bool lane::sees_work() const noexcept {
  const call loop = table_.latest().call;
  const int seats = table_.seats();
  for (int rank = 0; rank < seats && table_.is_open(); ++rank) {
    const int other = neighbour(rank, seats);
    const slot& there = table_.slot_at(other);
    if (there.has_work(loop.epoch(), other < loop.homes()) || there.child.load() != nullptr) {
      return true;
    }
  }
  return false;
}

bool lane::scavenge(call loop) noexcept {
  table_.note_hunger();
  if (!sees_work()) return false;
  if (seat_ == 0) return scavenge_held();
  if (!table_.hold()) return false;
  // A helper has duties when it first meets a loop, so it must not slip into the next from here.
  const bool worked = table_.held_call() == loop && seat_ < table_.seats() && scavenge_held();
  table_.let_go();
  return worked;
}

bool lane::scavenge_held() noexcept {
  const call loop = table_.held_call();
  // Stolen work goes into this seat's slot, whose own home in `loop` has been taken by now.

  const home_layout layout = table_.layout(loop);
  span loot = steal(loop, layout);
  if (loot.empty()) return help_children();

  as_guest([&] {
    pacer pace = table_.make_pacer();
    for (; !loot.empty(); loot = steal(loop, layout)) {
      pace.slow_down();
      const span first{loot.first, pace.cut(loot)};
      if (first.last != loot.last) {
        // Others may have looked while these units were in neither slot.
        table_.slot_at(seat_).deposit(loop.epoch(), {first.last, loot.last});
        table_.ring();
      }
      table_.report(layout, layout.home_of(loot.first), drain(loop, first, pace));
    }
  });
  return true;
}

span lane::steal(call loop, const home_layout& layout) noexcept {
  const int seats = table_.seats();
  for (int rank = 1; rank < seats; ++rank) {
    const int victim = neighbour(rank, seats);
    slot& there = table_.slot_at(victim);
    if (!there.has_work(loop.epoch(), victim < loop.homes())) continue;
    if (victim < loop.homes() && there.touch(loop.epoch(), {})) {
      took_absent_home_ = true;
      return layout.home(victim);
    }
    const span half = there.take_back(loop.epoch());
    if (!half.empty()) return half;
  }
  return {};
}

bool lane::help_children() noexcept {
  const int seats = table_.seats();
  for (int rank = 1; rank < seats && table_.is_wide() && !table_.is_orphaned(); ++rank) {
    const int owner = neighbour(rank, seats);
    board* child = table_.slot_at(owner).child.load();
    if (child != nullptr && help_child(*child, owner)) return true;
  }
  return false;
}

bool lane::help_child(board& child, int owner) noexcept {
  if (!lane(self_, child, 0).sees_work() || !child.hold()) return false;
  bool worked = false;
  // By now the board may hold a loop that is nested in some other.
  if (child.with().parent == &table_) {
    const int others = child.seats() - 1;
    // Each thread of this loop starts at a different seat, so it seldom has to try a second.
    const int start = (seat_ - owner + table_.seats()) % table_.seats() - 1;
    for (int tried = 0; tried < others; ++tried) {
      seat& place = child.seat_at(1 + (start + tried) % others);
      if (place.taken.load() || place.taken.exchange(true)) continue;
      worked = lane(self_, child, place.index).scavenge_held();
      place.taken.store(false);
      break;
    }
  }
  child.let_go();
  return worked;
}

}  // namespace parlane::core
