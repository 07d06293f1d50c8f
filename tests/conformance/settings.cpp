// The count, the wait policy, and the environment that they start from.
#include <set>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Expects a loop with `opts` to have exactly `count` lanes, and to hand that count down.
void expect_count(int count, const options& opts = options()) {
  const chunk_log log;
  const chunk_log inner;
  parallel_for(0, 840, opts.schedule(schedule::fixed), [&](index_t b, index_t e) {
    log(b, e);
    parallel_for(b, e, 1, inner);
  });
  log.expect_fixed(0, 840, 1, 1, count);
  for (const chunk& call : inner.chunks()) EXPECT_EQ(call.count, count);
}

TEST(settings_count, is_an_upper_bound_that_includes_the_caller) {
  on_every_lane(8, [](int) {});
  for_each_count([](int count) {
    gauge running;
    parallel_for(0, 64, 1, [&](index_t, index_t) {
      running.raise();
      pause_us(300);
      running.lower();
    });
    EXPECT_LE(running.peak(), count);
  });
}

TEST(settings_count, may_be_set_from_any_thread_for_all_threads) {
  on_threads(1, [](int) { set_num_threads(3); });
  expect_count(3);
  in_a_task([] { set_num_threads(5); });
  on_threads(2, [](int) { expect_count(5); });
  on_every_lane(2, [](int lane) {
    if (lane == 1) set_num_threads(6);
  });
  expect_count(6);
  expect_info("\nthreads: 6 (from set_num_threads)");
}

TEST(settings_count, a_running_loop_finishes_as_it_began) {
  latch all_in(4);
  const chunk_log log;
  parallel_for(0, 100, fixed(), [&](index_t b, index_t e) {
    set_num_threads(1);
    all_in.arrive_and_wait();
    log(b, e);
    expect_count(4);
  });
  log.expect_fixed(0, 100, 1, 1, 4);
  expect_count(1);
}

TEST(settings_count, a_scope_overrides_it_up_or_down_for_one_thread) {
  for (const int count : {1, 2, 8}) {
    {
      const scoped_threads guard(count);
      EXPECT_EQ(get_num_threads(), count);
      expect_count(count);
      on_threads(1, [](int) { expect_count(4); });
      {
        const scoped_threads inner(3);
        expect_count(3);
      }
      expect_count(count);
    }
    expect_count(4);
  }
}

TEST(settings_count, a_raised_scope_gets_real_threads) {
  set_num_threads(1);
  const scoped_threads guard(6);
  latch all_in(6);
  parallel_for(0, 6, 1, [&](index_t, index_t) { all_in.arrive_and_wait(); });
}

TEST(settings_count, an_option_overrides_it_and_any_scope_for_one_call) {
  const scoped_threads guard(3);
  for (const int count : {1, 2, 8}) {
    expect_count(count, options().threads(count));
    parallel_for(0, 1, options().threads(count), [&](index_t, index_t) { expect_count(count); });
    expect_count(3);
  }
}

TEST(settings_count, a_scope_inside_a_body_ends_with_it) {
  on_every_lane(3, [](int lane) {
    {
      const scoped_threads guard(lane + 1);
      EXPECT_EQ(get_thread_num(), lane);
      expect_count(lane + 1);
    }
    expect_count(3);
  });
}

TEST(settings_count, a_held_count_ignores_the_default_until_it_ends) {
  {
    const scoped_threads hold(get_num_threads());
    set_num_threads(8);
    expect_count(4);
  }
  expect_count(8);
}

TEST(settings_count, above_4096_is_refused_by_value) {
  expect_refused("4097", [] { set_num_threads(4097); });
  expect_refused("4097", [] { const scoped_threads guard(4097); });
  expect_refused("4097", [] { set_num_interop_threads(4097); });
  expect_refused("4294967298", [] { return options().threads((index_t{1} << 32) + 2); });
  expect_count(4);
  set_num_threads(4096);
  EXPECT_EQ(chunk_count(0, 4096 * 3, fixed()), 4096);
}

TEST(settings_waiting, loops_and_tasks_work_under_every_policy) {
  for (const wait_policy policy :
       {wait_policy::active, wait_policy::passive, wait_policy::automatic}) {
    set_wait_policy(policy);
    EXPECT_EQ(get_wait_policy(), policy);
    for_each_count([](int count) {
      on_every_lane(count, [](int) {});
      in_a_task([] { expect_loops_work(); });
    });
  }
  expect_refused("7", [] { set_wait_policy(static_cast<wait_policy>(7)); });
}

TEST(settings_waiting, threads_may_be_released_at_any_time) {
  const keep_awake guard;
  for_each_count([](int count) {
    release_threads();
    on_every_lane(count, [](int) { release_threads(); });
    in_a_task([] { release_threads(); });
    expect_loops_work();
  });
}

TEST(settings_waiting, released_workers_are_replaced_by_new_ones) {
  if (!owns_loop_threads()) GTEST_SKIP() << "the loop threads are not parlane's to end";
  std::set<int> helpers;
  for (int round = 0; round < 3; ++round) {
    release_threads();
    on_every_lane(2, [&](int lane) {
      if (lane == 1) helpers.insert(this_thread());
    });
  }
  EXPECT_EQ(helpers.size(), 3U);
}

TEST(settings_stack, a_size_out_of_range_is_refused_by_value) {
  expect_refused("65535", [] { set_stack_size(65535); });
  expect_refused("1073741825", [] { set_stack_size(1073741825); });
  EXPECT_NO_THROW(set_stack_size(0));
}

TEST(settings_environment, without_variables_the_machine_decides) {
  in_child([] {
    expect_count_from_the_machine();
    EXPECT_EQ(get_num_interop_threads(), get_num_threads());
    EXPECT_EQ(get_wait_policy(), wait_policy::automatic);
    expect_info(std::string("\nbackend: ") + backend_name());
  });
}

TEST(settings_environment, parlanes_variable_comes_before_openmps) {
  expect_silent({"PARLANE_NUM_THREADS=5", "OMP_NUM_THREADS=3"}, [] {
    expect_count_from(5, "PARLANE_NUM_THREADS");
    expect_count(5);
    EXPECT_EQ(get_num_interop_threads(), 5);
    set_num_threads(6);
    expect_count_from(6, "set_num_threads");
  });
}

TEST(settings_environment, openmps_list_gives_its_first_number) {
  expect_silent({"OMP_NUM_THREADS=7,2"}, [] { expect_count_from(7, "OMP_NUM_THREADS"); });
}

TEST(settings_environment, blanks_quotes_and_a_carriage_return_are_fine) {
  for (const std::string value : {" \t5 ", "\"5\"", "'5'", "5\r", " \"5\" \r"}) {
    expect_silent({"PARLANE_NUM_THREADS=" + value},
                  [] { expect_count_from(5, "PARLANE_NUM_THREADS"); });
  }
}

TEST(settings_environment, an_empty_variable_is_unset) {
  expect_silent({"PARLANE_NUM_THREADS=", "PARLANE_NUM_INTEROP_THREADS=", "PARLANE_WAIT_POLICY=",
                 "PARLANE_STACK_SIZE=", "OMP_NUM_THREADS=3"},
                [] {
                  expect_count_from(3, "OMP_NUM_THREADS");
                  in_a_task([] { expect_loops_work(); });
                });
}

TEST(settings_environment, a_bad_count_warns_once_and_the_next_source_decides) {
  for (const std::string value : {"0", "-2", "4097", "2.5", "4x", "4 4", "%s%n", "4294967298"}) {
    const auto scenario = [] {
      on_threads(3, [](int) { expect_count(3); });
      expect_count_from(3, "OMP_NUM_THREADS");
    };
    expect_one_warning(in_child({"PARLANE_NUM_THREADS=" + value, "OMP_NUM_THREADS=3"}, scenario),
                       "PARLANE_NUM_THREADS", value);
  }
}

TEST(settings_environment, the_largest_count_is_accepted) {
  expect_silent({"PARLANE_NUM_THREADS=4096"},
                [] { expect_count_from(4096, "PARLANE_NUM_THREADS"); });
}

TEST(settings_environment, policy_words_match_in_any_case) {
  const auto expect_policy = [](const std::string& word, wait_policy policy) {
    expect_silent({"PARLANE_WAIT_POLICY=" + word}, [&] { EXPECT_EQ(get_wait_policy(), policy); });
  };
  expect_policy("active", wait_policy::active);
  expect_policy(" 'PaSsIvE'\r", wait_policy::passive);
  expect_policy("AUTOMATIC", wait_policy::automatic);
}

TEST(settings_environment, the_inter_op_count_has_its_own_variable) {
  expect_silent({"PARLANE_NUM_INTEROP_THREADS=6", "PARLANE_NUM_THREADS=3"}, [] {
    EXPECT_EQ(get_num_interop_threads(), 6);
    EXPECT_EQ(get_num_threads(), 3);
    expect_info("\ninter-op threads: 6");
  });
}

TEST(settings_environment, the_other_variables_warn_once_too) {
  for (const std::string name :
       {"PARLANE_WAIT_POLICY", "PARLANE_NUM_INTEROP_THREADS", "PARLANE_STACK_SIZE"}) {
    const auto scenario = [] {
      expect_loops_work();
      // At a count of one, every build gives a task one of parlane's own workers.
      const scoped_threads one(1);
      in_a_task([] {});
      EXPECT_EQ(get_wait_policy(), wait_policy::automatic);
      EXPECT_EQ(get_num_interop_threads(), 3);
    };
    expect_one_warning(in_child({name + "=plenty", "PARLANE_NUM_THREADS=3"}, scenario), name,
                       "plenty");
  }
}

}  // namespace
}  // namespace parlane_test
