#pragma once

#include "core/loops/board.hpp"
#include "core/loops/cost_table.hpp"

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

/// What the caller saw of a loop that it shared.
struct observation {
  /// The units of its home that it ran itself, and how long they took.
  std::uint32_t units;
  platform::nanos time;
  /// How long it then waited for the others, if that was within its patience; else negative.
  platform::nanos waited;
  /// The whole loop's time, if it was not.
  platform::nanos overall;
};

/// Decides how to share out one loop from how long it has taken before, and learns from it.
class planner {
 public:
  planner(cost_table& costs, const loop_spec& spec) noexcept : costs_(costs), spec_(spec) {
    if (const cost* known = costs.find(spec.where)) history_ = *known;
  }

  /// Runs a loop without a grain inline until it ends or proves heavy. Returns whether it ended.
  bool probe() { return wants_probe() && run_probe(); }
  [[nodiscard]] std::uint32_t probed_units() const noexcept { return probed_units_; }

  /// The time that the rest of the loop would take on one thread; negative if that is not known.
  [[nodiscard]] platform::nanos expected_work() const noexcept;

  /// For `seats` threads of which `cpus` can run at once. With `one_home`, all the work starts in
  /// the caller's slot.
  [[nodiscard]] plan make_plan(int seats, int cpus, bool one_home) const noexcept;

  void learn(const plan& how, const observation& seen) noexcept;

 private:
  /// Running an item to time it costs a loop of few heavy items some of its parallelism. So an
  /// unknown loop is probed only if it has many, and a loop of two never is.
  [[nodiscard]] bool wants_probe() const noexcept {
    if (!spec_.adaptive || spec_.stop != nullptr || spec_.units <= 2) return false;
    if (history_.key != 0) return history_.cheap || history_.doubts != 0;
    return spec_.units >= 16U * static_cast<unsigned>(spec_.count);
  }
  bool run_probe();
  void adjust_lead(cost& entry, int homes, platform::nanos waited) const noexcept;

  cost_table& costs_;
  const loop_spec& spec_;
  /// The site's history when the loop began. Its key is 0 if there was none.
  cost history_;
  std::uint32_t probed_units_ = 0;
  platform::nanos probed_time_ = 0;
};

}  // namespace parlane::core
