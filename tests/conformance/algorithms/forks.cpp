// parallel_invoke inside another call, where it is a fork and no loop.
#include <cstdint>

#include "support/os.hpp"
#include "support/sanitizers.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Runs `work` in a loop whose helpers are free.
void in_a_loop(action work) {
  parallel_invoke(work, [] {});
}

TEST(forks, functions_run_side_by_side_in_lanes_of_their_own) {
  const scoped_threads four(4);
  latch all(4);
  std::atomic<int> lanes{0};
  const auto meet = [&] {
    lanes |= 1 << get_thread_num();
    EXPECT_EQ(get_num_threads(), 4);
    EXPECT_TRUE(in_parallel_region());
    all.arrive_and_wait();
  };
  in_a_loop([&] { parallel_invoke(meet, meet, meet, meet); });
  EXPECT_EQ(lanes, 15);
}

TEST(forks, a_stolen_function_has_the_state_at_the_fork_and_gives_back_its_flags) {
  const scoped_threads two(2);
  const context_registration registered = register_host_flag();
  in_a_loop([] {
    const flag_scope flag(7);
    const float_mode upward(FE_UPWARD, false);
    std::feclearexcept(FE_ALL_EXCEPT);
    latch stolen;
    parallel_invoke([&] { stolen.wait(); },
                    [&] {
                      EXPECT_EQ(host_flag(), 7);
                      EXPECT_TRUE(rounds(FE_UPWARD));
                      std::feraiseexcept(FE_DIVBYZERO);
                      stolen.arrive();
                    });
    EXPECT_TRUE(has_raised(FE_DIVBYZERO));
  });
}

TEST(forks, an_exception_waits_for_the_function_that_was_stolen) {
  const scoped_threads two(2);
  for (const int thrower : {0, 1}) {
    latch both(2);
    std::atomic<bool> other_ended{false};
    const auto side = [&](int own) {
      both.arrive_and_wait();
      if (own == thrower) throw failure{own};
      pause_us(2000);
      other_ended = true;
    };
    in_a_loop([&] {
      EXPECT_EQ(failure_from([&] { parallel_invoke([&] { side(0); }, [&] { side(1); }); }),
                thrower);
      EXPECT_TRUE(other_ended);
    });
  }
}

TEST(forks, the_caller_helps_with_what_its_thief_has_forked) {
  const scoped_threads two(2);
  latch stolen;
  latch both(2);
  const auto meet = [&] { both.arrive_and_wait(); };
  in_a_loop([&] {
    parallel_invoke([&] { stolen.wait(); }, [&] { stolen.arrive(), parallel_invoke(meet, meet); });
  });
}

void busy_tree(int depth, gauge& busy) {
  if (depth == 0) return busy.raise(), pause_us(100), busy.lower();
  parallel_invoke([&] { busy_tree(depth - 1, busy); }, [&] { busy_tree(depth - 1, busy); });
}

TEST(invoke, a_lower_count_bounds_a_whole_recursion) {
  const scoped_threads eight(8);
  for (const int count : {1, 2, 3}) {
    gauge busy;
    in_a_loop([&] {
      const scoped_threads fewer(count);
      busy_tree(6, busy);
    });
    EXPECT_LE(busy.peak(), count);
  }
}

TEST(invoke, a_stop_skips_the_later_functions_at_any_depth) {
  for (const bool own_token : {false, true}) {
    const stop_source source;
    const options opts = options().stop(source.get_token());
    const auto stop = [&] { source.request_stop(); };
    const auto late = [] { ADD_FAILURE(); };
    const auto inner = [&] {
      own_token ? parallel_invoke(opts, stop, late)
                : parallel_invoke(options().stop(current_stop_token()), stop, late);
    };
    const scoped_executor no_helpers(executor(1, [](work_item) { return false; }));
    const scoped_threads two(2);
    EXPECT_THROW(parallel_invoke(own_token ? options() : opts, inner, [] {}), cancelled);
  }
}

std::uintptr_t frame_below(int depth) {
  auto deepest = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (depth > 0) parallel_invoke([&] { deepest = frame_below(depth - 1); }, [] {});
  return deepest;
}

TEST(invoke, a_level_of_recursion_takes_little_stack) {
  if (under_address_sanitizer || under_thread_sanitizer) GTEST_SKIP() << "their frames are larger";
  const auto expect_small_frames = [] {
    // Half of it is this file's own four functions, which are not optimised.
    EXPECT_LT((frame_below(1) - frame_below(201)) / 200, stack_for_a_level);
  };
  const scoped_executor no_helpers(executor(1, [](work_item) { return false; }));
  for_each_count([&](int) { expect_small_frames(); });
  const context_registration registered = register_host_flag();
  const scoped_threads two(2);
  EXPECT_LE((frame_below(1) - frame_below(201)) / 200, 1200U);
}

}  // namespace
}  // namespace parlane_test
