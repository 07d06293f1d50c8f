// What one loop costs: on an idle machine, and under load.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "harness/machine.hpp"
#include "workloads/simple_loops.hpp"

namespace bench {
namespace {

class empty_loop : public simple_loop {
 public:
  empty_loop(const setting& given, index_t items, index_t grain)
      : simple_loop(given, items, grain, body_of(kernel_)), twin_(given, 1, items, grain) {}

  /// An empty body leaves no trace, so a loop of the same shape is checked in its place.
  bool correct(index_t /*operations*/) override {
    twin_.run(1);
    return twin_.correct(++checks_);
  }

 private:
  kernels::nothing kernel_;
  spin_loop twin_;
  index_t checks_ = 0;
};

class reduction : public workload {
 public:
  reduction(const setting& given, index_t items, index_t grain)
      : runtime_(given.under_test), grain_(grain), values_(items), kernel_{values_.begin()} {
    // Whole numbers, so that every order of addition gives the same sum.
    for (index_t i = 0; i < items; ++i) values_[i] = static_cast<double>(i + 1);
    expected_ = kernel_(0, items);
  }

  void run(index_t times) override {
    for (index_t i = 0; i < times; ++i) {
      if (runtime_.sum(values_.size(), grain_, body_of(kernel_)) != expected_) correct_ = false;
    }
  }

  bool correct(index_t /*operations*/) override { return correct_; }

 private:
  const runtime& runtime_;
  index_t grain_;
  buffer<double> values_;
  kernels::sum kernel_;
  double expected_;
  bool correct_ = true;
};

class nested_loops : public workload {
 public:
  nested_loops(const setting& given, int outer_items, double inner_us)
      : runtime_(given.under_test) {
    for (int i = 0; i < outer_items; ++i) {
      inner_.push_back(std::make_unique<spin_loop>(given, inner_us));
    }
  }

  void operator()(index_t begin, index_t end) const {
    for (index_t i = begin; i < end; ++i) inner_[i]->run(1);
  }

  void run(index_t times) override {
    const auto items = static_cast<index_t>(inner_.size());
    for (index_t i = 0; i < times; ++i) runtime_.loop(items, 1, body_of(*this));
  }

  bool correct(index_t operations) override {
    return std::all_of(inner_.begin(), inner_.end(),
                       [=](const auto& inner) { return inner->correct(operations); });
  }

 private:
  const runtime& runtime_;
  std::vector<std::unique_ptr<spin_loop>> inner_;
};

class after_serial_work : public spin_loop {
 public:
  using spin_loop::spin_loop;
  void pause() override {
    const stopwatch watch;
    while (watch.seconds() < 100e-6) {
    }
  }
};

class after_sleep : public spin_loop {
 public:
  using spin_loop::spin_loop;
  void pause() override { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }
};

class beside_neighbour : public spin_loop {
 public:
  using spin_loop::spin_loop;

 private:
  busy_process neighbour_;
};

/// The callers share the operations, so the time per operation is the inverse of their throughput.
class many_callers : public workload {
 public:
  many_callers(const setting& given, int count, double loop_us) : busy_(count) {
    for (int i = 0; i < count; ++i) callers_.push_back(std::make_unique<caller>(given, loop_us));
    for (const auto& each : callers_) {
      each->thread = std::thread([this, &self = *each] { serve(self); });
    }
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [this] { return busy_ == 0; });
  }

  ~many_callers() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    started_.notify_all();
    for (const auto& each : callers_) each->thread.join();
  }

  void run(index_t times) override {
    std::unique_lock lock(mutex_);
    remaining_ = times;
    busy_ = callers_.size();
    ++batch_;
    started_.notify_all();
    finished_.wait(lock, [this] { return busy_ == 0; });
  }

  bool correct(index_t operations) override {
    for (const auto& each : callers_) {
      if (!each->loop.correct(each->loops)) return false;
      operations -= each->loops - 1;
    }
    return operations == 0;
  }

 private:
  struct caller {
    caller(const setting& given, double loop_us) : loop(given, loop_us) {}
    spin_loop loop;
    index_t loops = 1;
    std::thread thread;
  };

  void serve(caller& self) {
    // Some runtimes keep threads for each caller, which must start before the timer does.
    self.loop.run(1);
    for (index_t served = 0;; ++served) {
      {
        std::unique_lock lock(mutex_);
        if (--busy_ == 0) finished_.notify_one();
        started_.wait(lock, [&] { return closing_ || batch_ > served; });
        if (closing_) return;
      }
      for (; remaining_.fetch_sub(1) > 0; ++self.loops) self.loop.run(1);
    }
  }

  std::vector<std::unique_ptr<caller>> callers_;
  std::atomic<index_t> remaining_{0};
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  std::size_t busy_;
  index_t batch_ = 0;
  bool closing_ = false;
};

}  // namespace

void add_loop_rows(catalog& rows) {
  const char* group = "loops";
  constexpr row_kind brief = row_kind::brief;
  rows.add<empty_loop>(group, "inline", "8 empty items under a grain of 1,024", 8, 1024);
  rows.add<empty_loop>(group, "empty", "one empty item per thread", rows.given().threads, 1).kind =
      brief;
  rows.add<spin_loop>(group, "even2us", "256 equal items, grain 1, 2 us in all", 2).kind = brief;
  rows.add<spin_loop>(group, "even10us", "256 equal items, grain 1, 10 us in all", 10).kind = brief;
  rows.add<spin_loop>(group, "even100us", "256 equal items, grain 1, 100 us in all", 100);
  rows.add<axpy_loop>(group, "axpy", "65,536 floats in cache, grain 1,024", 65536, 1024).kind =
      brief;
  if (rows.given().under_test.sum != nullptr) {
    rows.add<reduction>(group, "reduce", "the sum of 32,768 doubles, grain 1,024", 32768, 1024)
        .kind = brief;
  }
  rows.add<spin_loop>(group, "skewed", "512 items of which item i costs i^2, 230 us in all", 230,
                      512, 1, item_cost::squared);
  rows.add<nested_loops>(group, "nested", "3 outer items, each a 100 us loop", 3, 100);
}

void add_load_rows(catalog& rows) {
  const char* group = "load";
  constexpr double loop_us = 50;
  constexpr double many_slices = 4;
  const int threads = rows.given().threads;

  rows.add<after_serial_work>(group, "gap", "a 50 us loop after 100 us of serial work", loop_us)
      .samples = 10;
  rows.add<after_sleep>(group, "asleep", "a 50 us loop after a 5 ms sleep", loop_us).samples = 1.5;
  row& active = rows.add<after_sleep>(group, "asleep_active",
                                      "the same, under the active wait policy", loop_us);
  active.samples = 1.5;
  active.environment = "PARLANE_WAIT_POLICY=active OMP_WAIT_POLICY=active";

  row& crowded = rows.add<spin_loop>(group, "crowded", "50 us loops, 4 threads per CPU", loop_us);
  crowded.threads = 4 * threads;
  crowded.time_scale = many_slices;
  rows.add<beside_neighbour>(group, "neighbour", "50 us loops beside a busy process", loop_us)
      .time_scale = many_slices;
  row& callers = rows.add<many_callers>(group, "callers", "50 us loops from 2 callers per CPU",
                                        2 * threads, loop_us);
  callers.time_scale = many_slices;
  callers.placed = false;
}

}  // namespace bench
