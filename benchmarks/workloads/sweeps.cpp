// Families of rows that vary one thing: size, grain, count, or the size of a loop without a grain.
#include <limits>
#include <set>
#include <vector>

#include "harness/machine.hpp"
#include "workloads/simple_loops.hpp"

namespace bench {
namespace {

/// Stands for the cheapest item there is, one element of an axpy.
constexpr double cheap = 0;

/// The same loop either without a grain, or with the grain that a patient user would find.
class grain_trial : public workload {
 public:
  grain_trial(const setting& given, double item_us, index_t items, bool pick_by_hand) {
    if (item_us == cheap) {
      loop_ = std::make_unique<axpy_loop>(given, items, no_grain);
    } else {
      const double serial_us = item_us * static_cast<double>(items);
      loop_ = std::make_unique<spin_loop>(given, serial_us, items, no_grain);
    }
    if (pick_by_hand) {
      for (const index_t chunks_per_thread : {1, 8, 64}) {
        candidates_.insert(divide_up(items, chunks_per_thread * given.threads));
      }
      candidates_.insert({1, items});
      pick_grain();
    }
  }

  void run(index_t times) override { loop_->run(times); }
  bool correct(index_t operations) override { return loop_->correct(operations + trials_); }

  std::map<std::string, double> figures() override {
    if (candidates_.empty()) return {};
    return {{"grain", static_cast<double>(best_)}};
  }

 private:
  /// The winner is timed afresh, since the least of several noisy times would flatter it.
  void pick_grain() {
    double least = std::numeric_limits<double>::infinity();
    const stopwatch watch;
    // The first pass starts the threads.
    for (int pass = 0; pass < 4 && watch.seconds() < 0.03; ++pass) {
      if (pass == 1) place_threads([this] { try_grain(1); });
      for (const index_t grain : candidates_) {
        const double seconds = try_grain(grain);
        if (seconds < least) {
          least = seconds;
          best_ = grain;
        }
      }
    }
    loop_->set_grain(best_);
  }

  double try_grain(index_t grain) {
    loop_->set_grain(grain);
    for (index_t times = 1;; times *= 2) {
      const stopwatch watch;
      loop_->run(times);
      const double seconds = watch.seconds();
      trials_ += times;
      if (seconds > 150e-6) return seconds / static_cast<double>(times);
    }
  }

  std::unique_ptr<simple_loop> loop_;
  std::set<index_t> candidates_;
  index_t best_ = 1;
  index_t trials_ = 0;
};

void add_no_grain_rows(catalog& rows, const std::string& weight, double item_us,
                       const std::string& what, const std::vector<index_t>& sizes) {
  for (const index_t items : sizes) {
    for (const bool by_hand : {false, true}) {
      if (by_hand && !rows.given().under_test.is_parlane) continue;
      const std::string family = (by_hand ? "bestgrain/" : "nograin/") + weight;
      const std::string about = what + (by_hand ? ", the best of 5 grains" : ", no grain given");
      row& added = rows.add<grain_trial>("nograin", family + "/" + std::to_string(items), about,
                                         item_us, items, by_hand);
      added.process = "nograin/" + weight;
      if (item_us * static_cast<double>(items) > 20e3) added.kind = row_kind::slow;
    }
  }
}

}  // namespace

void add_sweep_rows(catalog& rows) {
  const char* group = "sweeps";
  for (const index_t items : {4096, 16384, 131072, 1048576}) {
    rows.add<axpy_loop>(group, "size/" + std::to_string(items),
                        "axpy of this many floats, grain 1,024", items, 1024)
        .process = "size";
  }
  for (const index_t grain : {1, 16, 256, 2048}) {
    rows.add<spin_loop>(group, "grain/" + std::to_string(grain),
                        "4,096 equal items, 50 us in all, at this grain", 50, 4096, grain)
        .process = "grain";
  }
  const int threads = rows.given().threads;
  std::set<int> counts{threads, 2 * threads};
  for (int count = 1; count < threads; count *= 2) counts.insert(count);
  for (const int count : counts) {
    rows.add<spin_loop>(group, "threads/" + std::to_string(count),
                        "a 100 us loop on this many threads", 100)
        .threads = count;
  }

  if (rows.given().under_test.loop_without_grain == nullptr) return;
  const std::vector<index_t> sizes{1, 2, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
  add_no_grain_rows(rows, "cheap", cheap, "axpy of this many floats", sizes);
  add_no_grain_rows(rows, "heavy", 1, "this many items of 1 us", sizes);
  add_no_grain_rows(rows, "coarse", 50, "this many items of 50 us", {2, 10});
}

}  // namespace bench
