// Hosts whose threads share parlane: counts, locks and thread-local state.
#include <mutex>

#include "support/support.hpp"

namespace parlane_test {
namespace {

TEST(host_counts, a_thread_that_was_used_follows_a_count_set_elsewhere) {
  latch used;
  latch lowered;
  side_by_side(
      [&] {
        used.wait();
        set_num_threads(1);
        lowered.arrive();
      },
      [&] {
        expect_loops_work();
        used.arrive();
        lowered.wait();
        const chunk_log log;
        parallel_for(0, 100000, 1, log);
        EXPECT_EQ(log.chunks().size(), 1U);
        EXPECT_TRUE(log.all_on(this_thread()));
      });
}

TEST(host_counts, a_task_thread_that_was_used_follows_it_too) {
  set_num_interop_threads(1);
  for (const int count : {4, 1, 3}) {
    set_num_threads(count);
    in_a_task([&] {
      EXPECT_EQ(get_num_threads(), count);
      expect_loops_work();
    });
  }
}

TEST(host_counts, both_pools_may_be_resized_between_and_during_work) {
  std::atomic<bool> resizing{true};
  side_by_side(
      [&] {
        for (int round = 0; round < 20; ++round) {
          for (const int count : {2, 1, 4, 2}) {
            set_num_threads(count);
            set_num_interop_threads(count);
            EXPECT_EQ(launch(get_num_threads).get(), count);
            EXPECT_EQ(get_num_interop_threads(), count);
            expect_loops_work();
          }
          if (round % 4 == 0) release_threads();
        }
        resizing = false;
      },
      [&] {
        while (resizing) {
          const chunk_log log;
          in_a_task([&] { parallel_for(0, 100, fixed(), log); });
          log.expect_cover(0, 100);
          for (const chunk& call : log.chunks()) {
            EXPECT_EQ(call.count, static_cast<int>(log.chunks().size()));
          }
        }
      });
}

TEST(host_counts, two_threads_hold_their_own_and_one_leaves_by_exception) {
  latch both_hold(2);
  latch one_left;
  on_threads(2, [&](int thread) {
    const auto hold = [&] {
      const scoped_threads guard(2 + thread);
      both_hold.arrive_and_wait();
      if (thread == 1) one_left.wait();
      parallel_for(0, 50, 1, [&](index_t, index_t) {
        EXPECT_EQ(get_num_threads(), 2 + thread);
        if (thread == 0) throw failure{1};
      });
    };
    EXPECT_EQ(failure_from(hold), thread == 0 ? 1 : -1);
    one_left.arrive();
    EXPECT_EQ(get_num_threads(), 4);
  });
}

TEST(host_counts, openmps_variable_is_read_in_its_usual_forms) {
  for (const std::string value : {"5,3,2", " 5 ", "\"5, 1\"\r"}) {
    expect_silent({"OMP_NUM_THREADS=" + value}, [] {
      expect_count_from(5, "OMP_NUM_THREADS");
      expect_loops_work();
    });
  }
}

void expect_a_working_default() {
  expect_count_from_the_machine();
  expect_loops_work();
}

TEST(host_counts, an_empty_openmp_variable_is_unset) {
  expect_silent({"OMP_NUM_THREADS="}, [] { expect_a_working_default(); });
}

TEST(host_counts, a_bad_openmp_variable_warns_once_and_the_machine_decides) {
  for (const std::string value : {"0", "x", "12345678901234567890", "-1", ",4", "0,4"}) {
    expect_one_warning(in_child({"OMP_NUM_THREADS=" + value}, [] { expect_a_working_default(); }),
                       "OMP_NUM_THREADS", value);
  }
}

TEST(host_counts, a_value_with_line_breaks_warns_on_one_line) {
  const std::string errors =
      in_child({"PARLANE_NUM_THREADS=two\nparlane: three"}, [] { expect_loops_work(); });
  expect_one_warning(errors, "PARLANE_NUM_THREADS", "two");
}

TEST(host_counts, the_first_use_may_come_from_many_threads_at_once) {
  in_child([] {
    on_threads(8, [](int thread) {
      const scoped_threads guard(1 + thread);
      thread % 2 == 0 ? expect_loops_work() : in_a_task([] { expect_loops_work(); });
    });
  });
}

TEST(host_nesting, an_uneven_loop_under_a_contended_lock_is_never_re_entered) {
  in_child([] {
    std::recursive_mutex lock;
    int holders = 0;
    const auto locked_loop = [&](index_t, index_t) {
      const std::lock_guard held(lock);
      EXPECT_EQ(++holders, 1);
      parallel_for(0, 8, 1, [](index_t, index_t e) { pause_us(e == 8 ? 400 : 20); });
      --holders;
    };
    for_each_count([&](int) {
      on_threads(3, [&](int) {
        post([&] { locked_loop(0, 0); });
        parallel_for(0, 6, 1, locked_loop);
      });
      wait_for_tasks();
    });
  });
}

TEST(host_nesting, a_loop_finishes_while_every_helper_waits_for_its_callers_lock) {
  in_child([] {
    for_each_count([](int count) {
      std::mutex lock;
      on_every_lane(count, [&](int) {
        const std::lock_guard held(lock);
        expect_loops_work();
      });
    });
  });
}

TEST(host_nesting, every_task_thread_may_be_in_a_loop) {
  in_child([] {
    for_each_count([](int count) {
      set_num_interop_threads(count);
      latch all_in(PARLANE_SINGLE_POOL ? 1 : count);
      std::atomic<int> finished{0};
      for (int i = 0; i < 2 * count; ++i) {
        launch([&] {
          all_in.arrive_and_wait();
          expect_loops_work();
          ++finished;
        });
      }
      wait_for_tasks();
      EXPECT_EQ(finished, 2 * count);
    });
  });
}

TEST(host_nesting, bodies_may_wait_for_tasks_that_run_loops) {
  in_child([] {
    set_num_interop_threads(1);
    for_each_count(
        [](int count) { on_every_lane(count, [](int) { launch(expect_loops_work).get(); }); });
  });
}

TEST(host_nesting, a_loop_held_open_neither_nests_nor_delays_another_callers) {
  for_each_count([](int count) {
    while_helpers_are_held(2, [&] {
      EXPECT_FALSE(in_parallel_region());
      const chunk_log log;
      parallel_for(0, 1000000, fixed(), log);
      log.expect_fixed(0, 1000000, 1, 1, count);
      expect_loops_work();
    });
  });
}

TEST(host_nesting, a_loop_held_open_leaves_the_other_helpers_to_the_next_caller) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "this backend has one team at work at a time";
  while_helpers_are_held(2, [] {
    latch both_in(2);
    parallel_for(0, 2, fixed().threads(8), [&](index_t, index_t) { both_in.arrive_and_wait(); });
  });
}

TEST(host_state, callers_in_opposite_modes_each_get_their_serial_result) {
  on_every_lane(8, [](int) {});
  for_each_count([](int) {
    on_threads(2, [](int caller) {
      const float_mode mode(caller == 0 ? FE_UPWARD : FE_DOWNWARD, caller == 0);
      const std::uint64_t serial = float_fingerprint();
      for (int round = 0; round < 10; ++round) {
        parallel_for(0, 8, 1, [&](index_t, index_t) {
          pause_us(100);
          EXPECT_EQ(float_fingerprint(), serial);
        });
      }
    });
  });
}

TEST(host_state, a_mode_in_force_when_the_pools_start_does_not_stick_to_them) {
  in_child([] {
    const std::uint64_t usual = float_fingerprint();
    {
      const float_mode mode(FE_TOWARDZERO, true);
      on_every_lane(4, [](int) {});
      in_a_task([] {});
    }
    on_every_lane(4, [&](int) { EXPECT_EQ(float_fingerprint(), usual); });
    in_a_task([&] { EXPECT_EQ(float_fingerprint(), usual); });
  });
}

TEST(host_state, a_registered_flag_is_the_same_everywhere_and_left_nowhere) {
  for_each_count([](int count) {
    {
      const context_registration registration = register_host_flag();
      const flag_scope flag(7);
      const auto check = [](index_t, index_t) {
        pause_us(100);
        EXPECT_EQ(host_flag(), 7);
      };
      const auto nested = [&](index_t, index_t) { parallel_for(0, 8, 1, check); };
      const auto fold = [&](index_t b, index_t e, int) { return check(b, e), 0; };
      const auto combine = [&](int, int) { return check(0, 0), 0; };
      parallel_for(0, 64, 64, check);
      parallel_for(0, 65, 64, check);
      on_every_lane(count, [&](int) { nested(0, 0); });
      EXPECT_EQ(parallel_reduce(0, 16, 1, 0, fold, combine), 0);
      in_a_task([&] { parallel_for(0, 3, 1, nested); });
      EXPECT_EQ(failure_from([&] { on_every_lane(count, [](int) { throw failure{1}; }); }), 1);
      EXPECT_EQ(failure_from([] { in_a_task([] { throw failure{2}; }); }), 2);
      on_every_lane(count, [&](int) { check(0, 0); });
    }
    on_every_lane(8, [](int) { EXPECT_EQ(host_flag(), 0); });
    for (int i = 0; i < 4; ++i) in_a_task([] { EXPECT_EQ(host_flag(), 0); });
  });
}

TEST(host_state, a_million_ill_conditioned_floats_sum_to_the_same_bits) {
  constexpr index_t n = 1000000;
  random_source random(1);
  std::vector<float> storage(n);
  float* const values = storage.data();
  for (index_t i = 0; i < n; ++i) values[i] = static_cast<float>(random.ill_conditioned());
  const auto sum = [&](index_t b, index_t e, float total) {
    for (index_t i = b; i < e; ++i) total += values[i];
    return total;
  };
  const float expected = model_reduce(0, n, model_default_grain(n), 0.0F, sum, std::plus<>());
  ASSERT_NE(expected, sum(0, n, 0));
  for_each_count([&](int count) {
    const auto delayed_sum = [&](index_t b, index_t e, float total) {
      if (random_source(b + count).between(0, 63) == 0) pause_us(300);
      return sum(b, e, total);
    };
    EXPECT_EQ(bits_of(parallel_reduce(0, n, 0.0F, delayed_sum, std::plus<>())), bits_of(expected));
  });
}

}  // namespace
}  // namespace parlane_test
