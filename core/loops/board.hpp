// Everything that the threads of one loop share. README.md in this folder explains the protocol.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <parlane/executor.hpp>
#include <parlane/parallel_for.hpp>

#include "core/context/context.hpp"
#include "core/loops/lender.hpp"
#include "core/loops/pacer.hpp"
#include "core/loops/partition.hpp"
#include "core/loops/scratch.hpp"
#include "core/loops/slot.hpp"
#include "core/platform/fp_state.hpp"
#include "core/platform/process.hpp"

namespace parlane::core {

class stop_scope;

/// What a loop runs.
struct work {
  detail::chunk_fn run;
  void* body;
  index_t begin;
  index_t end;
  std::uint64_t unit;
};

/// What its bodies run with. It seldom changes between loops, so helpers keep it cached.
struct environment {
  int count = 0;
  /// Chunk i has lane i, and not the seat's number.
  bool fixed = false;
  int contexts = 0;
  const context_state* states = nullptr;
  stop_scope* stop = nullptr;
  /// The loop whose threads help this one; null if the backend's do.
  board* parent = nullptr;
  /// The executor that lends the threads, if any, and the caller's scoped choice of executors.
  const detail::executor_state* host = nullptr;
  detail::executor_choice* executors = nullptr;
  platform::fp_mode fp_mode{};
};

/// How a loop is shared out.
struct plan {
  home_layout layout;
  pace kind;
  std::uint32_t chunk;
  /// Seats that may ever be taken, and those that the loop can use unless others nest in it.
  int seats;
  int wanted;
  /// Expected to end before a helper could be of use, so one helper only keeps an eye on it.
  bool tiny;
};

/// Names one loop on a board, and says how many homes it has, in one word.
class call {
 public:
  call() = default;
  call(epoch_t epoch, int homes) noexcept : word_(epoch << 13 | static_cast<unsigned>(homes)) {}

  [[nodiscard]] epoch_t epoch() const noexcept { return word_ >> 13; }
  [[nodiscard]] int homes() const noexcept { return static_cast<int>(word_ & 0x1fff); }
  friend bool operator==(call a, call b) noexcept { return a.word_ == b.word_; }
  friend bool operator!=(call a, call b) noexcept { return a.word_ != b.word_; }

 private:
  std::uint64_t word_ = 0;
};

/// Changes whenever there may be work that an idle thread has not seen.
struct news {
  core::call call;
  std::uint32_t bell = 0;

  friend bool operator==(news a, news b) noexcept { return a.call == b.call && a.bell == b.bell; }
};

/// A place for one thread at a board, and the ticket that brings a thread to it.
struct alignas(platform::cache_line) seat : errand {
  /// From the summons until the thread leaves. Set by summoners, cleared by the occupant.
  std::atomic<bool> taken{false};
  board* table = nullptr;
  int index = 0;
};

/// Whose threads help at a board. They linger and come late, so a board serves one kind for good.
enum class helpers_from : std::uint8_t { backend, parent, executor };

/// A board is reused from loop to loop and never freed, so a thread may look at one at any time.
/// Members marked "held" are only for a thread that keeps the loop from ending: its caller, a
/// thread with claimed units that it has not reported, or one between hold() and let_go().
class board {
 public:
  /// Throws std::bad_alloc.
  board(int seats, helpers_from kind);

  // The caller.

  /// Returns false if tickets are still out with another executor, which may never run them.
  bool serve_host(std::uint64_t id) noexcept;
  /// Publishes a loop, with `own` unclaimed in the caller's slot, and calls for help.
  void open(const work& what, const environment& with, const plan& how, span own,
            const lender* source) noexcept;
  /// Sleeps until the loop ends, the bell changes from `bell`, or the timeout. May return early.
  void sleep(std::uint32_t bell, platform::nanos timeout) noexcept;
  /// Once the loop has ended: passes on its floating-point flags, and throws if it failed.
  void conclude();

  // Anyone.

  [[nodiscard]] bool is_open() const noexcept { return (gate_.load() & ~caller_sleeps) != 0; }
  /// Whether this is a forked child, and the board's other threads are gone.
  [[nodiscard]] bool is_orphaned() const noexcept { return born != platform::generation(); }
  [[nodiscard]] news latest() const noexcept { return {notice_.call.load(), bell_.load()}; }
  [[nodiscard]] std::uint32_t bell() const noexcept { return bell_.load(); }
  /// These describe the latest loop, so they fit `loop` only if a claim in `loop` then succeeds.
  [[nodiscard]] home_layout layout(call loop) const noexcept {
    return {relaxed(notice_.units), relaxed(notice_.split), loop.homes()};
  }
  [[nodiscard]] pacer make_pacer() const noexcept {
    return {relaxed(notice_.kind), relaxed(notice_.chunk)};
  }
  [[nodiscard]] bool is_tiny() const noexcept { return relaxed(notice_.tiny) && !is_wide(); }
  [[nodiscard]] bool is_wide() const noexcept { return wide_.load(); }
  [[nodiscard]] bool is_overdue() const noexcept { return overdue_.load(); }
  [[nodiscard]] int seats() const noexcept { return relaxed(seats_); }
  /// The id of the executor that it serves, or 0. It changes only while no seat is taken.
  [[nodiscard]] std::uint64_t host_id() const noexcept { return host_id_.load(); }
  [[nodiscard]] const lender* source() const noexcept { return relaxed(source_); }
  /// Seats below this are called for now.
  [[nodiscard]] int reach() const noexcept;
  [[nodiscard]] slot& slot_at(int index) const noexcept { return slots_[index]; }
  [[nodiscard]] seat& seat_at(int index) const noexcept { return seats_at_[index]; }

  /// Keeps the loop from ending until let_go(). Returns false if there is none.
  bool hold() noexcept;
  void let_go() noexcept { count_down(1); }
  /// Before a last look for work, so that whoever makes more will ring.
  void note_hunger() noexcept {
    if (!hungry_.load()) hungry_.store(true);
  }
  /// Calls all seats, because the loop has nested loops or is not tiny after all.
  void widen() noexcept;
  /// Calls the seats beyond the number of CPUs too.
  void declare_overdue() noexcept;
  /// Arranges for a loop that called nobody to be widened if it is still open after a while.
  /// Returns false if `source` cannot do that for nothing.
  bool watch_later(const lender& source) noexcept;
  [[nodiscard]] bool is_watched() const noexcept { return watch_.taken.load(); }
  void summon(int index) noexcept;
  /// Summons the seats that `index` answers for. With `deep`, also those below a seat that is
  /// taken, whose occupant may be too busy to hear the bell.
  void summon_below(int index, bool deep) noexcept;

  // Held.

  [[nodiscard]] call held_call() const noexcept { return held_call_; }
  [[nodiscard]] const work& what() const noexcept { return notice_.what; }
  [[nodiscard]] const environment& with() const noexcept { return with_; }
  /// Tells the idle threads of this loop, and of those around it, that there is new work.
  void ring() noexcept;
  /// Counts units of one home as done. This may end the loop, and returns true if it did.
  bool report(const home_layout& layout, int home, std::uint32_t units) noexcept;
  [[nodiscard]] bool is_halted() const noexcept { return relaxed(halted_); }
  /// Halts the loop. The first error is kept.
  void fail(std::exception_ptr error) noexcept;
  /// Halts the loop, and records that some of its work will not run.
  void skip() noexcept;
  void add_fp_flags(platform::fp_flags flags) noexcept { raised_.fetch_or(flags); }

  // Fixed at construction.
  alignas(platform::cache_line) const int capacity;
  const helpers_from helpers;
  const std::uint32_t born;
  board* next_in_store = nullptr;

 private:
  const std::unique_ptr<slot[]> slots_;
  const std::unique_ptr<seat[]> seats_at_;
  struct alignas(platform::cache_line) tally {
    std::atomic<std::uint32_t> done{0};
  };
  const std::unique_ptr<tally[]> tallies_;

 public:
  /// Belongs to whichever caller set `in_use`.
  struct alignas(platform::cache_line) {
    std::atomic<bool> in_use{true};
    epoch_t epoch = 0;
    /// Whether the last loop's caller had to take a home that no helper came for.
    bool helpers_absent = false;
    /// When the last loop ended, and how long the summons took the last time threads were asleep.
    platform::nanos last_end = 0;
    platform::nanos wake_cost = 0;
    unsigned unshared_loops = 0;
    core::scratch scratch;
  } callers;

 private:
  static constexpr std::uint32_t caller_sleeps = 1U << 31;

  /// For fields that open() publishes through `call` and the gate, and for hints.
  template <class T>
  static T relaxed(const std::atomic<T>& field) noexcept {
    return field.load(std::memory_order_relaxed);
  }

  bool count_down(std::uint32_t units) noexcept;
  void sound_bell() noexcept;

  /// Written by the caller for each loop. All that a helper needs to start, in one transfer.
  struct alignas(platform::cache_line) notice {
    std::atomic<core::call> call{core::call()};
    std::atomic<std::uint32_t> units{0};
    std::atomic<std::uint32_t> split{0};
    std::atomic<std::uint32_t> chunk{0};
    std::atomic<std::uint16_t> wanted{0};
    std::atomic<pace> kind{pace::steady};
    std::atomic<bool> tiny{false};
    work what{};
  } notice_;
  static_assert(offsetof(notice, what) + sizeof(work) <= 64);

  // Written by the caller when they change, and by lanes when something goes wrong.
  alignas(platform::cache_line) environment with_;
  std::atomic<int> seats_{0};
  std::atomic<const lender*> source_{nullptr};
  std::atomic<std::uint64_t> host_id_{0};
  std::atomic<bool> halted_{false};
  std::atomic<bool> skipped_{false};
  std::atomic<bool> has_error_{false};
  std::atomic<platform::fp_flags> raised_{0};
  std::exception_ptr error_;

  // Written by anyone, but only once work is stolen, nested or overdue.
  alignas(platform::cache_line) std::atomic<std::uint32_t> bell_{0};
  std::atomic<bool> hungry_{true};
  std::atomic<bool> wide_{false};
  std::atomic<bool> overdue_{false};

  /// The errand of watch_later(). It is taken until it has run.
  seat watch_;

  /// Units not reported plus holds; the loop ends at 0. Written by lanes and tallies as they
  /// finish.
  alignas(platform::cache_line) std::atomic<std::uint32_t> gate_{0};
  /// A thread can hold a loop before `notice_.call` shows it.
  call held_call_;
};

}  // namespace parlane::core
