// on_thread_entry(): every helper of every kind, once, before its work.
#include <map>
#include <memory>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// this_thread(), also in `leave`, where MinGW has freed all thread-local variables.
int hooked_thread(bool leaves) {
  static std::mutex mutex;
  static auto& numbers = *new std::map<std::thread::id, int>;
  const std::lock_guard<std::mutex> lock(mutex);
  int& number = numbers[std::this_thread::get_id()];
  return leaves ? number : number = this_thread();
}

class visitors {
 public:
  void expect_entered() const { EXPECT_EQ(times(entered_, this_thread()), 1); }
  [[nodiscard]] int entries(int thread) const { return times(entered_, thread); }
  [[nodiscard]] int leaves(int thread) const { return times(left_, thread); }
  void end() { registration_ = {}; }

 private:
  using counts = std::map<int, int>;

  void note(counts& in) {
    const std::lock_guard<std::mutex> lock(mutex_);
    ++in[hooked_thread(&in == &left_)];
  }
  int times(const counts& in, int thread) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return in.count(thread) != 0 ? in.at(thread) : 0;
  }

  mutable std::mutex mutex_;
  counts entered_;
  counts left_;
  hook_registration registration_ = on_thread_entry([&] { note(entered_); }, [&] { note(left_); });
};

TEST(L15_entry, each_hook_runs_once_on_each_helper_before_its_work) {
  on_every_lane(4, [](int) {});
  const int caller = this_thread();
  const visitors early;
  using way = void (*)(action work);
  const way ways[] = {[](action work) { on_every_lane(4, [&](int) { work(); }); },
                      [](action work) { on_a_team_of(3, [&](team&) { work(); }); },
                      [](action work) { run_concurrent(9, [&](int) { work(); }); },
                      [](action work) { in_a_task(work); },
                      [](action work) { post(work), wait_for_tasks(); },
                      [](action work) {
                        latch both(2);
                        task_scope scope;
                        for (int i = 0; i < 2; ++i)
                          scope.run([&] { both.arrive_and_wait(), work(); });
                        EXPECT_TRUE(scope.wait());
                      },
                      [](action work) {
                        latch ran;
                        task_group group;
                        group.run([&] { work(), ran.arrive(); });
                        ran.wait();
                        EXPECT_TRUE(group.wait());
                      }};
  for (const way run : ways) {
    const visitors late;
    for (int round = 0; round < 2; ++round) {
      run([&] {
        if (this_thread() != caller) early.expect_entered(), late.expect_entered();
      });
    }
  }
  EXPECT_EQ(early.entries(caller), 0);
}

TEST(L15_entry, a_thread_that_waits_enters_before_it_helps) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "no helper can reach a nested loop";
  on_every_lane(2, [&](int lane) {
    if (lane == 0) return;
    const visitors late;
    const int caller = this_thread();
    on_every_lane(2, [&](int) {
      if (this_thread() != caller) late.expect_entered();
    });
  });
}

/// Runs `work` on the one thread of an executor, for a loop or a task, and returns it once it has
/// ended.
int on_a_hosts_thread(executor_use use, action work) {
  latch submitted;
  work_item item{};
  int thread = 0;
  const auto run = [&] { thread = this_thread(), work(); };
  const scoped_executor host({1,
                              [&](work_item given) {
                                if (item.run == nullptr) item = given, submitted.arrive();
                              }},
                             use);
  side_by_side(
      [&] {
        if (use == executor_use::tasks) return in_a_task(run);
        on_every_lane(2, [&](int lane) {
          if (lane == 1) run();
        });
      },
      [&] { submitted.wait(), item(); });
  return thread;
}

TEST(L15_entry, leave_runs_when_the_thread_ends_unless_the_registration_has) {
  for (const executor_use use : {executor_use::loops, executor_use::tasks}) {
    const visitors kept;
    visitors ended;
    std::unique_ptr<visitors> too_late;
    const int thread = on_a_hosts_thread(use, [&] {
      kept.expect_entered();
      EXPECT_EQ(kept.leaves(this_thread()), 0);
      ended.end();
      too_late = std::make_unique<visitors>();
    });
    EXPECT_EQ(kept.leaves(thread), 1);
    EXPECT_EQ(ended.leaves(thread), 0);
    EXPECT_EQ(too_late->leaves(thread), too_late->entries(thread));
  }
}

TEST(L15_entry, many_hooks_enter_in_order_and_leave_in_reverse) {
  std::mutex mutex;
  std::map<int, std::vector<int>> calls;
  const auto note = [&](int call, bool leaves) {
    const std::lock_guard<std::mutex> lock(mutex);
    calls[hooked_thread(leaves)].push_back(call);
  };
  std::vector<int> expected(2000);
  std::vector<hook_registration> all;
  for (int i = 0; i < 1000; ++i) {
    all.push_back(on_thread_entry([&, i] { note(i, false); }, [&, i] { note(-i, true); }));
    expected[i] = i, expected[1999 - i] = -i;
  }
  const int thread = on_a_hosts_thread(executor_use::loops, [] {});
  all.clear();
  EXPECT_EQ(calls[thread], expected);
}

TEST(L15_entry, a_hook_may_run_loops_and_its_exception_is_reported) {
  static std::atomic<int> reported;
  reported = 0;
  set_unhandled_exception_handler([](auto) { ++reported; });
  const hook_registration hooks =
      on_thread_entry([] { expect_loops_work(), throw failure{1}; }, [] {});
  const visitors next;
  on_every_lane(2, [&](int lane) {
    if (lane == 1) next.expect_entered();
  });
  EXPECT_GE(reported, 1);
}

TEST(L15_entry, the_end_of_a_registration_waits_for_its_calls) {
  latch entered;
  std::atomic<int> inside{0};
  hook_registration hooks = on_thread_entry(
      [&] {
        ++inside;
        entered.arrive();
        pause_us(5000);
        --inside;
      },
      [] {});
  side_by_side([] { on_every_lane(2, [](int) {}); },
               [&] {
                 entered.wait();
                 hooks = {};
                 EXPECT_EQ(inside, 0);
               });
}

}  // namespace
}  // namespace parlane_test
