#include <algorithm>
#include <list>

#include "support/support.hpp"

namespace parlane_test {
namespace {

struct record : activity {
  std::string label;
  int thread;
};

/// Keeps what has finished, and checks that each thread's reports nest.
class recorder : public observer {
 public:
  void started(const activity& what) noexcept override { open_.push_back(&what); }

  void finished(const activity& what) noexcept override {
    EXPECT_TRUE(!open_.empty() && open_.back() == &what);
    open_.pop_back();
    const std::lock_guard<std::mutex> lock(mutex_);
    records_.push_back({what, what.name != nullptr ? what.name : "", this_thread()});
  }

  std::vector<record> of(activity_kind kind) {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::vector<record> found;
    for (const record& each : records_) {
      if (each.kind == kind) found.push_back(each);
    }
    std::stable_sort(found.begin(), found.end(),
                     [](const record& a, const record& b) { return a.begin < b.begin; });
    return found;
  }

 private:
  static inline thread_local std::vector<const activity*> open_;
  std::mutex mutex_;
  std::vector<record> records_;
};

TEST(observers, see_a_loop_and_each_of_its_chunks_with_lane_and_thread) {
  for_each_count([](int) {
    for (const options& opts : {balanced(), balanced().grain(7), fixed()}) {
      recorder seen;
      const chunk_log log;
      {
        const scoped_observer watching(seen);
        parallel_for(5, 500, opts.name("gemm"), log);
      }
      const std::vector<record> loops = seen.of(activity_kind::loop);
      ASSERT_EQ(loops.size(), 1U);
      EXPECT_TRUE(loops[0].label == "gemm" && loops[0].begin == 5 && loops[0].end == 500);
      const std::vector<record> told = seen.of(activity_kind::chunk);
      const std::vector<chunk> ran = log.chunks();
      ASSERT_EQ(told.size(), ran.size());
      for (std::size_t i = 0; i < ran.size(); ++i) {
        EXPECT_TRUE(told[i].begin == ran[i].begin && told[i].end == ran[i].end);
        EXPECT_TRUE(told[i].lane == ran[i].lane && told[i].thread == ran[i].thread);
        EXPECT_TRUE(told[i].id == loops[0].id && told[i].label == "gemm");
      }
    }
  });
}

TEST(observers, see_reductions_whose_result_stays_the_same) {
  const auto spell = [] {
    return parallel_reduce(
        0, 100, balanced().grain(3), std::string(),
        [](index_t begin, index_t, const std::string&) { return std::to_string(begin); },
        [](const std::string& a, const std::string& b) { return "(" + a + " " + b + ")"; });
  };
  const std::string unobserved = spell();
  recorder seen;
  const scoped_observer watching(seen);
  EXPECT_EQ(spell(), unobserved);
  index_t covered = 0;
  for (const record& each : seen.of(activity_kind::chunk)) {
    EXPECT_EQ(std::exchange(covered, each.end), each.begin);
  }
  EXPECT_EQ(covered, 100);
}

TEST(observers, see_a_loop_under_its_grain_only_if_it_has_a_name) {
  recorder seen;
  const scoped_observer watching(seen);
  parallel_for(0, 4, 8, [](index_t, index_t) {});
  EXPECT_TRUE(seen.of(activity_kind::loop).empty());
  parallel_for(0, 4, balanced().grain(8).name("small"),
               [](index_t, index_t) { EXPECT_FALSE(in_parallel_region()); });
  EXPECT_EQ(seen.of(activity_kind::chunk).size(), 1U);
}

TEST(observers, see_tasks_and_work_that_throws) {
  recorder seen;
  const scoped_observer watching(seen);
  const auto throwing_loop = [] {
    parallel_for(0, 9, 1, [](index_t, index_t) { throw failure{3}; });
  };
  EXPECT_EQ(failure_from([&] { launch("load", throwing_loop).get(); }), 3);
  post("save", [] {});
  wait_for_tasks();
  const std::vector<record> tasks = seen.of(activity_kind::task);
  ASSERT_EQ(tasks.size(), 2U);
  EXPECT_TRUE(tasks[0].label == "load" && tasks[1].label == "save" && tasks[0].id != tasks[1].id);
  EXPECT_EQ(seen.of(activity_kind::loop).size(), 1U);
}

TEST(observers, may_come_and_go_while_loops_run) {
  struct counter : observer {
    void started(const activity&) noexcept override {
      parallel_for(0, 4, 1, [](index_t, index_t) {});
      EXPECT_FALSE(gone);
      ++calls;
    }
    std::atomic<int> calls{0};
    bool gone = false;
  };
  std::atomic<bool> done{false};
  side_by_side(
      [&] {
        for (int round = 0; round < 20; ++round) {
          counter seen;
          {
            const scoped_observer watching(seen);
            EXPECT_TRUE(eventually([&] { return seen.calls > 0; }));
          }
          seen.gone = true;
        }
        done = true;
      },
      [&] {
        while (!done) parallel_for(0, 64, 1, [](index_t, index_t) {});
      });
}

TEST(observers, a_ninth_is_refused) {
  recorder seen;
  std::list<scoped_observer> watching;
  for (int i = 0; i < 8; ++i) watching.emplace_back(seen);
  EXPECT_THROW(watching.emplace_back(seen), std::length_error);
  watching.pop_front();
  EXPECT_NO_THROW(watching.emplace_back(seen));
}

TEST(observers, are_told_nothing_of_their_own_loops_on_any_lane) {
  struct looper : observer {
    void started(const activity& what) noexcept override {
      if (what.kind != activity_kind::task) {
        ++others;
        return;
      }
      on_every_lane(2, [&](int) {
        parallel_for(0, 4, balanced().name("nested"),
                     [&](index_t b, index_t e) { items += e - b; });
      });
    }
    std::atomic<int> others{0};
    std::atomic<index_t> items{0};
  } seen;
  const scoped_observer watching(seen);
  launch([] {}).get();
  EXPECT_EQ(seen.items, 8);
  EXPECT_EQ(seen.others, 0);
  on_every_lane(2, [](int) {});
  EXPECT_EQ(seen.others, 3) << "a loop and its two chunks";
}

}  // namespace
}  // namespace parlane_test
