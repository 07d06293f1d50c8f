#pragma once

#include "core/executors/executors.hpp"
#include "core/loops/board_lease.hpp"
#include "core/loops/helper.hpp"
#include "core/loops/lender.hpp"
#include "core/loops/planner.hpp"

namespace parlane::core {

/// One loop, from its caller's side. It lives on the caller's stack, and helpers never touch it.
class job {
 public:
  job(thread_state& self, const loop_spec& spec);

  /// Runs the whole loop. Throws what it threw.
  void execute();

  /// Throws std::bad_alloc.
  scratch& workspace() { return table().callers.scratch; }

  /// Whether a body forked, and this is the child, where the loop can never end.
  [[nodiscard]] bool is_orphaned() const noexcept {
    return table_ != nullptr && table_->is_orphaned() && table_->is_open();
  }

  // For backend::lend(), which calls either run(), or open() and then lead().

  /// The most threads that the loop may have, its caller included.
  [[nodiscard]] int count() const noexcept { return spec_.count; }

  /// Runs the loop on the calling thread and on up to `seats - 1` that `source` sends.
  void run(int seats, const lender& source) noexcept;

  /// Opens the loop for a team of up to `seats` threads that come by themselves.
  invitation open(int seats) noexcept;
  /// The caller's part. Returns when the loop has ended, whether or not any helper came.
  void lead() noexcept;

 private:
  board& table();
  void run_nested() noexcept;
  bool run_unshared(int seats, const lender& source) noexcept;
  void open(const plan& how, const lender* source) noexcept;
  void wait(call loop) noexcept;

  thread_state& self_;
  const loop_spec& spec_;
  /// The loop whose threads help this one, and the caller's seat there.
  board* parent_;
  int parent_seat_;
  /// The executor that stands in for the backend, if any.
  ref<executor_state> host_;
  board_lease lease_;
  board* table_ = nullptr;
  planner planner_;
  plan plan_{};
  span first_;
  /// How long the caller works before it calls all seats.
  platform::nanos allowance_ = platform::forever;
  context_snapshot contexts_;
};

}  // namespace parlane::core
