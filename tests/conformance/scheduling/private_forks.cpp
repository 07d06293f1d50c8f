// Forks and small nested loops after many cheap ones, when other threads no longer see them at
// once. This file is optimised, so that forks of two functions run in the header.
#include <parlane/parlane.h>

#include <optional>
#include <parlane/per_lane.hpp>

#include "support/os.hpp"
#include "support/sanitizers.hpp"
#include "support/support.hpp"

#if defined(__linux__)
#include <sys/syscall.h>

#include "support/fork.hpp"
#include "support/os_linux.hpp"
#endif

namespace parlane_test {
namespace {

/// Runs two actions as one call of some kind.
using pair_fn = void (*)(action first, action second);

void by_two_functions(action first, action second) { parallel_invoke(first, second); }
void by_three_functions(action first, action second) {
  parallel_invoke(
      first, [] {}, second);
}
void by_loop(action first, action second) {
  parallel_for(0, 7, 2, [&](index_t begin, index_t end) {
    if (begin == 0) first();
    if (end == 7) second();
  });
}

void for_each_way(function_ref<void(pair_fn)> check) {
  int number = 0;
  for (const pair_fn way : {by_two_functions, by_three_functions, by_loop}) {
    SCOPED_TRACE("way " + std::to_string(number++));
    check(way);
  }
}

void fork_cheaply() {
  for (int i = 0; i < 5000; ++i) parallel_invoke([] {}, [] {});
}

/// Runs `work` after cheap forks, at a thread count of 2. The other thread is busy until `work`
/// calls its argument, so nothing asks for the forks before that. With `on_helper`, `work` runs in
/// lane 1.
void after_cheap_forks(function_ref<void(action free_thief)> work, bool on_helper = false) {
  const scoped_threads two(2);
  latch both(2);
  latch freed;
  const auto forker = [&] {
    both.arrive_and_wait();
    fork_cheaply();
    work([&] { freed.arrive(); });
  };
  const auto thief = [&] { both.arrive_and_wait(), freed.wait(); };
  on_helper ? parallel_invoke(thief, forker) : parallel_invoke(forker, thief);
}

/// The first action blocks, with no call to parlane, until another thread has run `stolen`.
void with_second_stolen(pair_fn way, action free_thief, action stolen) {
  latch ended;
  way([&] { free_thief(), ended.wait(); }, [&] { stolen(), ended.arrive(); });
}

void expect_thief_to_reach_forks() {
  for_each_way([](pair_fn way) {
    for (const bool on_helper : {false, true}) {
      after_cheap_forks(
          [&](action free_thief) {
            const int own_lane = get_thread_num();
            way([] { EXPECT_EQ(get_thread_num(), 0); }, [] { EXPECT_EQ(get_thread_num(), 0); });
            with_second_stolen(way, free_thief, [] { EXPECT_EQ(get_thread_num(), 1); });
            EXPECT_EQ(get_thread_num(), own_lane);
          },
          on_helper);
    }
  });
}

TEST(private_forks, a_thief_reaches_them_while_their_thread_is_in_one_long_leaf) {
  expect_thief_to_reach_forks();
}

TEST(private_forks, every_level_gets_a_thread_of_its_own) {
  for_each_way([](pair_fn way) {
    const scoped_threads four(4);
    latch started(4);
    latch freed;
    latch all(4);
    const auto meet = [&] { all.arrive_and_wait(); };
    const auto thief = [&] { started.arrive(), freed.wait(); };
    const auto forker = [&] {
      started.arrive_and_wait();
      fork_cheaply();
      way([&] { way([&] { way([&] { freed.arrive(), meet(); }, meet); }, meet); }, meet);
    };
    parallel_invoke(forker, thief, thief, thief);
  });
}

TEST(private_forks, a_stolen_function_has_the_floating_point_mode_of_its_fork) {
  for_each_way([](pair_fn way) {
    after_cheap_forks([&](action free_thief) {
      const float_mode at_fork(FE_UPWARD, true);
      const std::uint64_t expected = float_fingerprint();
      std::feclearexcept(FE_ALL_EXCEPT);
      latch ended;
      const auto first = [&] {
        const float_mode later(FE_DOWNWARD, false);
        free_thief(), ended.wait();
      };
      way(first, [&] {
        EXPECT_EQ(float_fingerprint(), expected);
        std::feraiseexcept(FE_DIVBYZERO);
        ended.arrive();
      });
      EXPECT_TRUE(has_raised(FE_DIVBYZERO));
    });
  });
}

TEST(private_forks, a_thief_gets_the_stop_token_of_the_fork_and_not_of_an_earlier_one) {
  for_each_way([](pair_fn way) {
    for (const bool is_hidden : {false, true}) {
      const stop_source source;
      parallel_for(0, 1, options().stop(source.get_token()), [&](index_t, index_t) {
        source.request_stop();
        after_cheap_forks([&](action free_thief) {
          std::optional<scoped_no_stop> hidden;
          if (is_hidden) hidden.emplace();
          with_second_stolen(way, free_thief,
                             [&] { EXPECT_EQ(current_stop_token().stop_requested(), !is_hidden); });
        });
      });
    }
  });
}

TEST(private_forks, a_context_that_is_registered_among_them_reaches_the_thief) {
  for_each_way([](pair_fn way) {
    after_cheap_forks([&](action free_thief) {
      const context_registration registered = register_host_flag();
      const flag_scope flag(7);
      with_second_stolen(way, free_thief, [] { EXPECT_EQ(host_flag(), 7); });
    });
  });
}

TEST(private_forks, an_exception_skips_the_rest_or_waits_for_the_thief) {
  for_each_way([](pair_fn way) {
    after_cheap_forks([&](action free_thief) {
      const auto fails = [] { throw failure{1}; };
      EXPECT_EQ(failure_from([&] { way([&] { way(fails, [] { FAIL(); }); }, [] { FAIL(); }); }), 1);
      fork_cheaply();
      EXPECT_EQ(failure_from([&] { way([] {}, fails); }), 1);
      fork_cheaply();
      latch both(2);
      std::atomic<bool> has_ended{false};
      const auto first = [&] { free_thief(), both.arrive_and_wait(), fails(); };
      const auto second = [&] { both.arrive_and_wait(), pause_us(2000), has_ended = true; };
      EXPECT_EQ(failure_from([&] { way(first, second); }), 1);
      EXPECT_TRUE(has_ended);
    });
  });
}

TEST(private_forks, a_thiefs_exception_reaches_the_caller) {
  for_each_way([](pair_fn way) {
    after_cheap_forks([&](action free_thief) {
      latch started;
      const auto second = [&] { started.arrive(), throw failure{2}; };
      EXPECT_EQ(failure_from([&] { way([&] { free_thief(), started.wait(); }, second); }), 2);
    });
  });
}

TEST(private_forks, each_function_frees_its_per_lane_value) {
  for_each_way([](pair_fn way) {
    for (const int user : {0, 1}) {
      after_cheap_forks([&](action free_thief) {
        per_lane<int> values;
        int* used = nullptr;
        const auto use_if = [&](int own) { used = own == user ? &values.local() : used; };
        way([&] { use_if(0); }, [&] { use_if(1); });
        on_threads(1, [&](int) { EXPECT_EQ(&values.local(), used); });
        free_thief();
      });
    }
  });
}

long count_leaves(pair_fn way, int depth) {
  if (depth == 0) return 1;
  long left = 0;
  long right = 0;
  way([&] { left += count_leaves(way, depth - 1); },
      [&] { right += count_leaves(way, depth - 1); });
  return left + right;
}

TEST(private_forks, each_function_of_a_fine_recursion_runs_once) {
  for_each_way([](pair_fn way) {
    for_each_count([&](int) {
      for (int round = 0; round < 10; ++round) EXPECT_EQ(count_leaves(way, 14), 1 << 14);
    });
  });
}

TEST(private_forks, those_of_one_thread_end_with_its_thread_count) {
  for_each_way([](pair_fn way) {
    in_child([&] {
      set_num_threads(1);
      parallel_for(0, 1, 1, [](index_t, index_t) { fork_cheaply(); });
      set_num_threads(2);
      latch both(2);
      way([&] { both.arrive_and_wait(); }, [&] { both.arrive_and_wait(); });
    });
  });
}

TEST(private_forks, a_thread_count_that_a_body_leaves_set_ends_with_its_loop) {
  after_cheap_forks([](action free_thief) {
    std::atomic<index_t> items{0};
    parallel_for(0, 8, 1, [&](index_t begin, index_t end) {
      if (begin == 0) parlane_set_local_num_threads(1), free_thief();
      items += end - begin;
      pause_us(500);
    });
    EXPECT_EQ(items, 8);
    EXPECT_EQ(get_num_threads(), 2);
  });
}

TEST(private_forks, they_survive_an_executor_that_uses_parlane) {
  in_child([] {
    const scoped_executor lent(executor(1, [](work_item item) {
      const scoped_threads one(1);
      std::thread(item).detach();
    }));
    const scoped_threads two(2);
    const auto fork_often = [] {
      for (int i = 0; i < 200; ++i) {
        // The helper leaves meanwhile, so the fork has to send for it.
        pause_us(100);
        with_second_stolen(
            by_two_functions, [] {}, [] {});
      }
    };
    parallel_invoke(fork_often, [] {});
  });
}

TEST(private_forks, a_small_loop_may_not_call_its_teams_barrier) {
  const auto member = [](team& own) {
    const auto body = [&](index_t begin, index_t) { begin == 0 ? own.barrier() : void(); };
    EXPECT_THROW(parallel_for(0, 4, 1, body), std::logic_error);
  };
  on_a_team_of(2, member);
}

TEST(private_forks, options_of_a_derived_type_are_not_taken_for_a_function) {
  struct own_options : options {};
  int calls = 0;
  parallel_invoke(own_options(), [&] { ++calls; });
  EXPECT_EQ(calls, 1);
}

std::uintptr_t frame_below(pair_fn way, int depth) {
  auto deepest = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (depth > 0) way([&] { deepest = frame_below(way, depth - 1); }, [] {});
  return deepest;
}

TEST(private_forks, a_level_of_nested_loops_takes_little_stack) {
  if (under_address_sanitizer || under_thread_sanitizer) GTEST_SKIP() << "their frames are larger";
  after_cheap_forks([](action free_thief) {
    EXPECT_LT((frame_below(by_loop, 1) - frame_below(by_loop, 201)) / 200, stack_for_a_level);
    free_thief();
  });
}

#if defined(__linux__)

TEST(private_forks, a_child_of_fork_gets_threads_for_its_own) {
  if (!can_start_threads_after_fork()) GTEST_SKIP() << "no thread can start in a child";
  in_child([] {
    after_cheap_forks([](action free_thief) {
      const auto in_the_child = [] {
        latch both(2);
        parallel_invoke([&] { both.arrive_and_wait(); }, [&] { both.arrive_and_wait(); });
      };
      parallel_invoke([&] { in_fork(in_the_child); }, [] {});
      free_thief();
    });
  });
}

TEST(private_forks, a_thief_reaches_them_where_a_sandbox_forbids_fences) {
  in_child([] {
    if (!filter_system_call(SYS_membarrier, filter_action::refuse)) GTEST_SKIP();
    expect_thief_to_reach_forks();
  });
}

#endif

}  // namespace
}  // namespace parlane_test
