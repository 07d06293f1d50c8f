// Work that keeps coming does not hold up other work, or a call that has to wait for the workers.
#include <algorithm>
#include <functional>
#include <vector>

#include "conformance/streams/common.hpp"

namespace parlane_test {
namespace {

using task_queue = function_ref<void(const std::function<void()>&)>;

/// Keeps 16 tasks in `crawl`, each of which queues the next, and expects a later task of a group,
/// of launch() and of a stream to run meanwhile with nobody waiting.
void expect_turns_beside(task_queue crawl) {
  for_each_interop_count([&] {
    std::atomic<bool> over{false};
    latch under_way(32);
    const std::function<void()> step = [&] {
      pause_us(50);
      under_way.arrive();
      if (!over) crawl(step);
    };
    for (int i = 0; i < 16; ++i) crawl(step);
    under_way.wait();

    std::atomic<bool> ran[3] = {};
    task_group group;
    group.run([&] { ran[0] = true; });
    EXPECT_TRUE(eventually([&] { return ran[0].load(); })) << "a group was starved";
    launch([&] { ran[1] = true; });
    EXPECT_TRUE(eventually([&] { return ran[1].load(); })) << "a launch was starved";
    stream queue;
    queue.launch([&] { ran[2] = true; });
    EXPECT_TRUE(eventually([&] { return ran[2].load(); })) << "a stream was starved";
    over = true;
    wait_for_tasks();
  });
}

TEST(T1_fairness, later_tasks_are_not_starved_by_a_group_that_feeds_itself) {
  task_group crawler;
  expect_turns_beside([&](const std::function<void()>& step) { crawler.run(std::cref(step)); });
}

TEST(T1_fairness, later_tasks_are_not_starved_by_chains_of_launches) {
  expect_turns_beside([](const std::function<void()>& step) { launch(std::cref(step)); });
}

TEST(settings_waiting, a_release_does_not_wait_for_another_threads_short_loops_to_stop) {
  if (!owns_loop_threads()) GTEST_SKIP() << "the loop threads are not parlane's to release";
  in_child([] {
    const int count = get_num_threads() + 2;
    set_num_threads(count);
    std::atomic<int> loops{0};
    std::atomic<bool> over{false};
    std::vector<int> loops_during(21);
    side_by_side(
        [&] {
          for (int& outlasted : loops_during) {
            loops = 0;
            EXPECT_TRUE(eventually([&] { return loops >= 50; }));
            loops = 0;
            release_threads();
            outlasted = loops;
          }
          over = true;
        },
        [&] {
          for (; !over; ++loops) {
            parallel_for(0, 2 * count, 1, [](index_t b, index_t e) {
              for (volatile index_t spins = 2000 * (e - b); spins > 0;) spins = spins - 1;
            });
            pause_us(50);
          }
        });
    // The median, since a release that loses its CPU outlasts any number.
    std::sort(loops_during.begin(), loops_during.end());
    EXPECT_LT(loops_during[10], 100 * count);
  });
}

}  // namespace
}  // namespace parlane_test
