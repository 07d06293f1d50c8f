#pragma once

#include "core/loops/board_lease.hpp"
#include "core/loops/cost_table.hpp"
#include "core/loops/lender.hpp"

namespace parlane::core {

/// A loop that did not take the inline path, as parallel_for or parallel_reduce describes it.
struct loop_spec {
  work what;
  std::uint32_t units;
  int count;
  bool fixed;
  /// The user gave no grain, so the loop may stay on the caller if it is cheap.
  bool adaptive;
  stop_scope* stop;
  site where;
};

/// One loop, from its caller's side. It lives on the caller's stack, and helpers never touch it
/// except through help().
class job {
 public:
  job(thread_state& self, const loop_spec& spec);

  /// Runs the whole loop. Throws what it threw.
  void execute();

  /// Throws std::bad_alloc.
  scratch& workspace() { return table().callers.scratch; }

  /// Whether a body forked, and this is the child, where the loop can never end.
  [[nodiscard]] bool is_orphaned() const noexcept { return orphaned_; }

  // For backend::lend(), which calls either run(), or open() and then lead().

  /// The most threads that the loop may have, its caller included.
  [[nodiscard]] int count() const noexcept { return spec_.count; }

  /// Runs the loop on the calling thread and on up to `seats - 1` that `source` sends.
  void run(int seats, const lender& source) noexcept;

  /// Opens the loop for a team of up to `seats` threads that come by themselves.
  void open(int seats) noexcept { open(seats, seats, nullptr); }
  /// The caller's part. Returns when the loop has ended, whether or not any helper came.
  void lead() noexcept;
  /// The part of a team's other threads, each with a different seat from 1 to `seats - 1`.
  void help(int seat) const noexcept;

 private:
  board& table() { return lease_.get(spec_.count, parent_ != nullptr); }
  [[nodiscard]] bool wants_probe() const noexcept;
  bool probe();
  void run_nested() noexcept;
  [[nodiscard]] plan make_plan(int seats, int cpus) const noexcept;
  void open(int seats, int cpus, const lender* source) noexcept;
  void wait(platform::nanos since) noexcept;
  void adjust_lead(cost& entry, platform::nanos waited) const noexcept;

  thread_state& self_;
  const loop_spec& spec_;
  /// The loop whose threads help this one, and the caller's seat there.
  board* parent_;
  int parent_seat_;
  board_lease lease_;
  board* table_ = nullptr;
  /// The site's history when the loop began. Its key is 0 if there was none.
  cost history_;
  /// What the caller ran before it opened the loop.
  std::uint32_t probed_units_ = 0;
  platform::nanos probed_time_ = 0;
  plan plan_{};
  call call_;
  span first_;
  bool orphaned_ = false;
  context_snapshot contexts_;
};

}  // namespace parlane::core
