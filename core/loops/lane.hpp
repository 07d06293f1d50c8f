#pragma once

#include "core/loops/board.hpp"
#include "core/thread_state.hpp"

namespace parlane::core {

/// One thread at one seat of a board: claims chunks and runs them. Seat 0 is the caller's.
class lane {
 public:
  lane(thread_state& self, board& table, int seat) noexcept
      : self_(self), table_(table), seat_(seat) {}

  /// For the caller: runs `first`, which it has claimed, and then what is in its slot. Returns the
  /// number of units, which it has yet to report. Widens the loop once it has taken `allowance`.
  std::uint32_t drain(call loop, span first, pacer& pace,
                      platform::nanos allowance = platform::forever) noexcept;

  /// For a helper: runs and reports its home in `loop`. Returns false if there is none left.
  bool run_home(call loop) noexcept;

  /// Runs what it can take from other lanes of `loop` and from loops nested in it. Returns false if
  /// that was nothing, in which case the board's news will change when there is more.
  bool scavenge(call loop) noexcept;

  /// Whether there is anything that scavenge() might take.
  [[nodiscard]] bool sees_work() const noexcept;

  /// Whether this lane has taken a home that was not its own.
  [[nodiscard]] bool took_absent_home() const noexcept { return took_absent_home_; }

  /// Whether the loop's stop has been requested. A poll that throws fails the loop.
  bool should_stop() noexcept;

 private:
  void run_chunk(span units) noexcept;
  template <class Work>
  void as_guest(Work work) noexcept;
  bool scavenge_held() noexcept;
  span steal(call loop, const home_layout& layout) noexcept;
  bool help_children() noexcept;
  bool help_child(board& child, int owner) noexcept;
  /// The `rank`th other seat, nearest first.
  [[nodiscard]] int neighbour(int rank, int seats) const noexcept;

  thread_state& self_;
  board& table_;
  int seat_;
  bool took_absent_home_ = false;
};

}  // namespace parlane::core
