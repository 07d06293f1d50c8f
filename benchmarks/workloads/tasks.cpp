// What a task costs, in time and in memory.
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "harness/machine.hpp"
#include "workloads/simple_loops.hpp"

namespace bench {
namespace {

/// Launches tasks in bursts, and watches a counter to see each burst finish. Waiting on a future
/// would not do, because the waiter may run the task itself.
class task_bursts : public workload {
 public:
  task_bursts(const setting& given, index_t burst) : runtime_(given.under_test), burst_(burst) {}

  void run(index_t times) override {
    for (; times > 0; times -= burst_) {
      launch(std::min(times, burst_), finish);
      wait();
    }
  }

  bool correct(index_t operations) override { return shared_.finished == operations; }

 protected:
  struct alignas(kernels::line) shared_state {
    std::atomic<index_t> finished{0};
    std::atomic<bool> held{false};
  };

  static void finish(void* state) { ++static_cast<shared_state*>(state)->finished; }

  void launch(index_t count, void (*work)(void*)) {
    for (index_t i = 0; i < count; ++i) runtime_.launch({work, &shared_});
    launched_ += count;
  }

  void wait() const {
    // Yields after a while, in case the task is queued behind this thread on its CPU.
    for (int spins = 0; shared_.finished < launched_;) {
      if (spins < 200) {
        ++spins;
        relax_cpu();
      } else {
        std::this_thread::yield();
      }
    }
  }

  const runtime& runtime_;
  index_t burst_;
  index_t launched_ = 0;
  shared_state shared_;
};

class memory_use : public task_bursts {
 public:
  explicit memory_use(const setting& given)
      : task_bursts(given, 1000),
        loop_(given, 10),
        allocations_(reinterpret_cast<counter>(dlsym(RTLD_DEFAULT, "bench_allocations"))) {
    if (!counter_works()) throw std::runtime_error("the allocation counter is not in force");
  }

  bool correct(index_t /*operations*/) override {
    return loop_.correct(2 * repeats) && task_bursts::correct(launched_);
  }

  std::map<std::string, double> figures() override {
    const double per_loop = allocations_per_operation(loop_);
    const double per_launch = allocations_per_operation(*this);
    return {{"allocations_per_loop", per_loop},
            {"allocations_per_launch", per_launch},
            {"bytes_per_task", bytes_per_queued_task()}};
  }

 private:
  using counter = long (*)();
  static constexpr index_t repeats = 2000;

  /// A counter that saw nothing would meet every target.
  [[nodiscard]] bool counter_works() const {
    if (allocations_ == nullptr) return false;
    const long before = allocations_();
    void* volatile probe = ::operator new(1);
    ::operator delete(probe);
    return allocations_() == before + 1;
  }

  double allocations_per_operation(workload& work) const {
    work.run(repeats);
    const long before = allocations_();
    work.run(repeats);
    return static_cast<double>(allocations_() - before) / repeats;
  }

  static void finish_when_released(void* state) {
    while (static_cast<shared_state*>(state)->held) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    finish(state);
  }

  /// Resident memory counts the allocator's overhead too, and any pool that bypasses malloc.
  double bytes_per_queued_task() {
    constexpr index_t queued = 1000000;
    shared_.held = true;
    const double before = resident_bytes();
    launch(queued, finish_when_released);
    const double growth = resident_bytes() - before;
    shared_.held = false;
    wait();
    return std::max(growth, 0.0) / queued;
  }

  spin_loop loop_;
  counter allocations_;
};

}  // namespace

void add_task_rows(catalog& rows) {
  const runtime& under_test = rows.given().under_test;
  if (under_test.launch == nullptr) return;
  rows.add<task_bursts>("tasks", "launch_one", "launch a task and see it finish", 1).kind =
      row_kind::brief;
  rows.add<task_bursts>("tasks", "launch_many", "per task, in bursts of 1,000", 1000).kind =
      row_kind::brief;
  if (!under_test.is_parlane) return;
  row& memory = rows.add<memory_use>(
      "tasks", "memory", "allocations per warm loop and per launch; bytes per queued task");
  memory.kind = row_kind::untimed;
  memory.environment = "LD_PRELOAD=$ORIGIN/libcount_allocations.so";
}

}  // namespace bench
