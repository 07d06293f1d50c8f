// L10: loops inside loops, and many callers.
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Visits each cell of a grid with `depth` dimensions of 5, one random kind of loop for each.
void visit_grid(int depth, int* cells, std::uint64_t seed) {
  if (depth == 0) {
    ++*cells;
    return;
  }
  index_t stride = 1;
  for (int level = 1; level < depth; ++level) stride *= 5;
  random_source random(seed);
  options opts = random.between(0, 2) == 0 ? fixed() : balanced();
  if (random.between(0, 2) != 0) opts = opts.grain(random.between(1, 5));
  if (random.between(0, 4) == 0) opts = opts.threads(random.between(1, 8));
  const std::uint64_t inner_seed = random.next();
  parallel_for(0, 5, opts, [&](index_t b, index_t e) {
    for (index_t i = b; i < e; ++i) visit_grid(depth - 1, cells + i * stride, inner_seed + i);
  });
}

void expect_grid_visited_once(std::uint64_t seed) {
  std::vector<int> cells(625);
  visit_grid(4, cells.data(), seed);
  EXPECT_EQ(cells, std::vector<int>(625, 1));
}

TEST(L10_nesting, random_nests_visit_each_cell_once) {
  for_each_seed(60, [](random_source& random, int) { expect_grid_visited_once(random.next()); });
}

int depth_reached(int depth) {
  if (depth == 0) return 0;
  const auto fold = [depth](index_t b, index_t, int) {
    return b == depth % 2 ? 1 + depth_reached(depth - 1) : 0;
  };
  return parallel_reduce(0, 2, 1, 0, fold, std::plus<>());
}

TEST(L10_nesting, loops_nest_a_hundred_deep) {
  for_each_count([](int) { EXPECT_EQ(depth_reached(100), 100); });
}

TEST(L10_nesting, many_threads_may_call_at_once) {
  for_each_count([](int) {
    on_threads(6, [](int caller) {
      for (int round = 0; round < 3; ++round) {
        expect_loops_work();
        expect_grid_visited_once(10 * caller + round);
      }
    });
  });
}

TEST(L10_nesting, inner_loops_use_idle_helpers) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "this backend runs a nested loop alone";
  for (const int count : {4, 8}) {
    set_num_threads(count);
    latch all_in(count);
    parallel_for(0, 2, 1, [&](index_t, index_t) {
      parallel_for(0, count / 2, 1, [&](index_t, index_t) { all_in.arrive_and_wait(); });
    });
  }
}

TEST(L10_nesting, a_lane_that_ran_out_of_work_joins_an_inner_loop) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "this backend runs a nested loop alone";
  for (const int nesting_lane : {0, 1}) {
    on_every_lane(2, [&](int lane) {
      if (lane == nesting_lane) on_every_lane(2, [](int) {});
    });
  }
}

TEST(L10_nesting, a_loop_inside_an_inline_one_gets_helpers) {
  parallel_for(0, 1, 1, [](index_t, index_t) { on_every_lane(4, [](int) {}); });
}

TEST(L10_nesting, a_raised_inner_count_gets_helpers_of_its_own) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "this backend runs a nested loop alone";
  on_every_lane(2, [](int lane) {
    if (lane == 0) on_every_lane(4, [](int) { EXPECT_EQ(get_num_threads(), 4); });
  });
}

TEST(L10_nesting, the_count_bounds_a_loop_together_with_those_inside) {
  on_every_lane(8, [](int) {});
  for_each_count([](int count) {
    gauge running;
    const auto innermost = [&](index_t, index_t) {
      running.raise();
      pause_us(1500);
      running.lower();
    };
    const auto middle = [&](index_t, index_t) { parallel_for(0, 6, fixed(), innermost); };
    parallel_for(0, 2, 1, [&](index_t, index_t) { parallel_for(0, 3, 1, middle); });
    EXPECT_LE(running.peak(), count);
  });
}

TEST(L10_nesting, a_waiting_caller_runs_nothing_of_other_callers) {
  const int waiter = this_thread();
  const auto not_on_waiter = [waiter] {
    EXPECT_NE(this_thread(), waiter);
    pause_us(200);
  };
  latch waiting;
  latch done;
  side_by_side(
      [&] { on_every_lane(2, [&](int lane) { lane == 0 ? waiting.arrive() : done.wait(); }); },
      [&] {
        waiting.wait();
        for (int round = 0; round < 5; ++round) {
          post(not_on_waiter);
          launch(not_on_waiter);
          parallel_for(0, 32, 1, [&](index_t, index_t) { not_on_waiter(); });
        }
        done.arrive();
      });
}

TEST(L10_nesting, a_lane_waiting_for_its_inner_loop_runs_no_outer_or_sibling_chunk) {
  for_each_count([](int) {
    static thread_local index_t open_item = -1;
    parallel_for(0, 12, 1, [](index_t item, index_t) {
      EXPECT_EQ(std::exchange(open_item, item), -1);
      parallel_for(0, 4, 1, [item](index_t b, index_t) {
        EXPECT_TRUE(open_item == -1 || open_item == item);
        pause_us(b == 0 ? 50 : 400);
      });
      open_item = -1;
    });
  });
}

TEST(L10_nesting, helpers_are_bounded_by_the_count_and_not_by_the_callers) {
  in_child([] {
    set_num_threads(3);
    gauge helping;
    on_threads(8, [&](int) {
      const int caller = this_thread();
      for (int round = 0; round < 5; ++round) {
        parallel_for(0, 6, 1, [&](index_t, index_t) {
          const bool is_helper = this_thread() != caller;
          if (is_helper) helping.raise();
          pause_us(1500);
          if (is_helper) helping.lower();
        });
      }
    });
    EXPECT_LE(helping.peak(), 2);
  });
}

}  // namespace
}  // namespace parlane_test
