// What the threads of one loop share. README.md in this folder follows a loop from start to end.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <parlane/parallel_for.hpp>

#include "core/loops/pacer.hpp"
#include "core/platform/fp_state.hpp"
#include "core/scheduler/job.hpp"
#include "core/state/context.hpp"
#include "core/state/thread_state.hpp"

namespace parlane::core {

class quota;

/// What a loop runs.
struct work {
  detail::chunk_fn run;
  void* body;
  index_t begin;
  std::uint64_t length;
  std::uint64_t unit;

  [[nodiscard]] std::uint64_t units() const noexcept { return divide_up(length, unit); }
  /// Where a unit starts, or where the last one ends.
  [[nodiscard]] index_t bound(std::uint64_t index) const noexcept {
    return detail::advance(begin, product_up_to(index, unit, length));
  }
  /// The same work without the units before `index`.
  [[nodiscard]] work from(std::uint64_t index) const noexcept {
    return {run, body, bound(index), length - index * unit, unit};
  }
};

/// What its bodies run with. It seldom changes between loops, so helpers keep it cached.
struct environment {
  const context_state* states;
  stop_scope* stop;
  detail::executor_choice* executors;
  /// Null if any of the region's lanes may help.
  core::quota* quota;
  int contexts;
  int count;
  /// The most threads that it can have, the caller's slot among them, and the lanes of the region
  /// that they come from.
  int threads;
  int callers_slot;
  int region_lanes;
  bool count_was_chosen;
  /// Chunk i has lane i.
  bool fixed;
  pace kind;
  platform::fp_mode fp_mode;

  friend bool operator==(const environment& a, const environment& b) noexcept {
    return a.states == b.states && a.stop == b.stop && a.executors == b.executors &&
           a.quota == b.quota && a.contexts == b.contexts && a.count == b.count &&
           a.threads == b.threads && a.callers_slot == b.callers_slot &&
           a.region_lanes == b.region_lanes && a.count_was_chosen == b.count_was_chosen &&
           a.fixed == b.fixed && a.kind == b.kind && a.fp_mode == b.fp_mode;
  }
};

/// Names one outermost loop of a region, and says how it is shared out, in one word.
class offer {
 public:
  offer() = default;
  offer(std::uint64_t epoch, int homes, int lead, bool uneven, bool measured) noexcept
      : word_(epoch << 19 | (measured ? 1U << 18 : 0) | (uneven ? 1U << 17 : 0) |
              static_cast<unsigned>(lead << 13 | homes)) {}

  /// Counts the region's loops.
  [[nodiscard]] std::uint64_t epoch() const noexcept { return word_ >> 19; }
  [[nodiscard]] int homes() const noexcept { return static_cast<int>(word_ & 0x1fff); }
  [[nodiscard]] int lead() const noexcept { return static_cast<int>(word_ >> 13 & most_lead); }
  /// Its homes have taken unequal times before.
  [[nodiscard]] bool is_uneven() const noexcept { return (word_ >> 17 & 1) != 0; }
  /// Its homes are to report their busy time.
  [[nodiscard]] bool is_measured() const noexcept { return (word_ >> 18 & 1) != 0; }
  friend bool operator==(offer a, offer b) noexcept { return a.word_ == b.word_; }
  friend bool operator!=(offer a, offer b) noexcept { return a.word_ != b.word_; }

 private:
  std::uint64_t word_ = 0;
};

/// A nested loop's is on its caller's stack, and an outermost one's in its region. But for `latest`
/// and `done`, it is only for the caller and for threads that hold some of its units.
struct loop : scope {
  /// Whether the loop's stop has been requested. A poll that throws fails the loop.
  bool should_stop(thread_state& self) noexcept;
  /// Unless the loop is halted.
  void run_chunk(thread_state& self, span units, pacer& pace) noexcept;
  [[nodiscard]] pacer make_pacer() const noexcept { return {with.kind, sizes}; }
  /// Halts the loop. The first error is kept.
  void fail(std::exception_ptr thrown) noexcept;
  /// For the caller, once the loop has ended: passes on its floating-point flags, and throws if it
  /// failed. The record is then as new.
  void conclude() {
    if (raised.load(std::memory_order_relaxed) != 0) platform::raise_fp_flags(raised.exchange(0));
    if (halted.load(std::memory_order_relaxed)) throw_outcome();
  }

  // Written by the caller when it changes, and by lanes when something goes wrong.
  environment with{};
  std::atomic<platform::fp_flags> raised{0};
  std::atomic<bool> skipped{false};
  std::atomic<bool> has_error{false};
  std::exception_ptr error;

  // Written by the caller for each loop. All that a helper needs to start, in one transfer.
  alignas(platform::cache_line) std::atomic<offer> latest{offer()};
  work what{};
  chunk_sizes sizes{};
  static_assert(sizeof(offer) + sizeof(work) + sizeof(chunk_sizes) <= 64);

  /// Written by lanes as they finish.
  alignas(platform::cache_line) join_counter done;

 private:
  void skip() noexcept;
  void throw_outcome();
};

}  // namespace parlane::core
