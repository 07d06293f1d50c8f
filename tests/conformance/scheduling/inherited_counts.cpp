// Which count holds in the tasks and loops that a body starts.
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Starts a task in each way from a body of `loop`, lowers the default count from 4 to 1, and
/// expects `count` in all of them.
void expect_count_in_tasks(int count, function_ref<void(action)> loop) {
  set_num_threads(4);
  latch lowered;
  std::atomic<int> started{0};
  std::atomic<int> ran{0};
  const auto task = [&](const char* way) {
    ++started;
    return [&, way] {
      lowered.wait();
      EXPECT_EQ(get_num_threads(), count) << "in a task of " << way;
      ++ran;
    };
  };
  task_group group;
  stream queue;
  loop([&] {
    launch(task("launch"));
    post(task("post"));
    launch([] {}).then(task("then"));
    group.run(task("a group"));
    queue.launch(task("a stream"));
  });
  set_num_threads(1);
  lowered.arrive();
  wait_for_tasks();
  EXPECT_GE(ran, 5);
  EXPECT_EQ(ran, started);
}

/// The same on the inline path, on the caller and a helper, and in a nested loop and a reduction.
void expect_count_in_tasks_of_bodies(int count, const options& opts) {
  expect_count_in_tasks(count, [&](action start) {
    parallel_for(0, 1, options(opts).grain(1), [&](index_t, index_t) { start(); });
  });
  expect_count_in_tasks(count, [&](action start) {
    latch both_in(2);
    parallel_for(0, 2, options(opts).schedule(schedule::fixed), [&](index_t, index_t) {
      both_in.arrive_and_wait();
      start();
    });
  });
  expect_count_in_tasks(count, [&](action start) {
    parallel_for(0, 2, opts, [&](index_t, index_t) {
      parallel_for(0, 2, 1, [&](index_t, index_t) { start(); });
    });
  });
  expect_count_in_tasks(count, [&](action start) {
    const auto fold = [&](index_t, index_t, int) { return start(), 1; };
    EXPECT_EQ(parallel_reduce(0, 2, options(opts).grain(1), 0, fold, std::plus<>()), 2);
  });
}

TEST(T5_task_from_a_body, follows_the_default_count) { expect_count_in_tasks_of_bodies(1, {}); }

TEST(T5_task_from_a_body, inherits_a_scoped_count) {
  const scoped_threads scope(3);
  expect_count_in_tasks_of_bodies(3, {});
}

TEST(T5_task_from_a_body, inherits_the_count_of_the_loops_options) {
  expect_count_in_tasks_of_bodies(3, options().threads(3));
}

/// Runs `inner` in one body of a loop whose other seven threads have come and are free.
void in_a_loop_of_eight(action inner) {
  for (const int lane : {0, 5}) {
    on_every_lane(8, [&](int own) {
      if (own == lane) inner();
    });
  }
}

TEST(L10_lowered_count, bounds_a_nested_loop_together_with_those_inside_it) {
  for (const int count : {1, 2, 3}) {
    gauge running;
    std::atomic<index_t> items{0};
    in_a_loop_of_eight([&] {
      parallel_for(0, 6, options().threads(count).grain(1), [&](index_t b, index_t e) {
        parallel_for(8 * b, 8 * e, 1, [&](index_t first, index_t last) {
          EXPECT_EQ(get_num_threads(), count);
          running.raise();
          pause_us(500);
          items += last - first;
          running.lower();
        });
      });
    });
    EXPECT_EQ(items, 2 * 48);
    EXPECT_LE(running.peak(), count);
  }
}

TEST(L10_lowered_count, still_gets_helpers_also_for_the_loops_inside) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "a team's members do not wait for nested loops";
  in_a_loop_of_eight([] {
    on_every_lane(3, [](int) {});
    on_every_lane(3, [](int lane) {
      if (lane == 1) on_every_lane(3, [](int) { EXPECT_EQ(get_num_threads(), 3); });
    });
  });
}

TEST(L10_lowered_count, has_unique_lanes_below_it_at_every_level) {
  const auto with_unique_lanes = [](int count, action body) {
    std::atomic<int> in_lane[8] = {};
    parallel_for(0, 6, options().threads(count).grain(1), [&](index_t, index_t) {
      const int lane = get_thread_num();
      ASSERT_TRUE(lane >= 0 && lane < count) << "lane " << lane << " of " << count;
      EXPECT_EQ(++in_lane[lane], 1);
      body();
      --in_lane[lane];
    });
  };
  for (const int innermost : {2, 4}) {
    in_a_loop_of_eight([&] {
      with_unique_lanes(4, [&] { with_unique_lanes(innermost, [] { pause_us(500); }); });
    });
  }
}

}  // namespace
}  // namespace parlane_test
