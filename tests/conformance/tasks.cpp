// T1 and T4 to T6: where, when and in what state tasks run.
#include <cstdio>
#include <set>
#include <stdexcept>

#include "support/sanitizers.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

TEST(T1_launching, never_runs_the_task_inside_the_call) {
  const auto check = [] {
    const int launcher = this_thread();
    latch returned;
    latch finished(2);
    const auto task = [&] {
      EXPECT_NE(this_thread(), launcher);
      returned.wait();
      finished.arrive();
    };
    launch(task);
    post(task);
    returned.arrive();
    finished.wait();
  };
  for_each_count([&](int) {
    check();
    parallel_for(0, 2, fixed(), [&](index_t b, index_t) {
      if (b == 0) check();
    });
  });
}

TEST(T1_launching, from_a_task_does_not_run_the_new_one_inside_the_call) {
  for_each_count([](int count) {
    set_num_interop_threads(count);
    static thread_local bool launching = false;
    latch finished(2);
    in_a_task([&] {
      const auto task = [&finished] {
        EXPECT_FALSE(launching);
        finished.arrive();
      };
      launching = true;
      launch(task);
      post(task);
      launching = false;
    });
    finished.wait();
  });
}

TEST(T1_launching, makes_progress_at_a_count_of_one_with_nobody_waiting) {
  in_child({stock_runtime, "PARLANE_NUM_THREADS=1"}, [] {
    latch ran(3);
    post([&] { ran.arrive(); });
    launch([&] { ran.arrive(); }).then([&] { ran.arrive(); });
    ran.wait();
  });
}

TEST(T1_launching, takes_move_only_callables_and_copies_lvalues) {
  EXPECT_EQ(launch([held = std::make_unique<int>(3)] { return *held; }).get(), 3);
  int seen = 0;
  post([&seen, held = std::make_unique<int>(4)] { seen = *held; });
  wait_for_tasks();
  EXPECT_EQ(seen, 4);
  auto counter = [text = std::string(30, 'x')]() mutable { return (text += 'x').size(); };
  EXPECT_EQ(launch(counter).get(), 31U);
  EXPECT_EQ(counter(), 31U);
}

TEST(T1_launching, queues_nothing_if_the_callable_cannot_be_copied) {
  struct fragile {
    fragile() = default;
    fragile(const fragile&) { throw failure{1}; }
    void operator()() const { ADD_FAILURE() << "a task that was never queued ran"; }
  };
  const fragile callable;
  EXPECT_EQ(failure_from([&] { launch(callable); }), 1);
  EXPECT_EQ(failure_from([&] { post(callable); }), 1);
  future<void> first = launch([] {});
  EXPECT_EQ(failure_from([&] { first.then(callable); }), 1);
  EXPECT_NO_THROW(first.get());
}

TEST(T1_launching, from_many_threads_runs_every_task_once) {
  for_each_count([](int count) {
    set_num_interop_threads(count);
    std::vector<int> runs(6000);
    on_threads(3, [&](int thread) {
      for (int i = thread * 2000; i < (thread + 1) * 2000; i += 2) {
        launch([&runs, i] { ++runs[i]; });
        post([&runs, i] { ++runs[i + 1]; });
      }
    });
    wait_for_tasks();
    EXPECT_EQ(runs, std::vector<int>(6000, 1));
  });
}

/// Launches `count` tasks that each wait for all the others, and returns their threads.
std::set<int> meet_in_tasks(int count) {
  latch all_in(count);
  std::vector<int> threads(count);
  for (int& thread : threads) {
    launch([&] {
      thread = this_thread();
      all_in.arrive_and_wait();
    });
  }
  wait_for_tasks();
  return {threads.begin(), threads.end()};
}

constexpr const char* no_pool = "a single pool has no inter-op threads of its own";

TEST(T1_inter_op_pool, lets_n_tasks_block_on_each_other) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << no_pool;
  set_num_threads(1);
  for (const int count : {1, 2, 3, 4, 8}) {
    set_num_interop_threads(count);
    EXPECT_EQ(meet_in_tasks(count).size(), static_cast<std::size_t>(count));
  }
}

TEST(T1_inter_op_pool, is_apart_from_the_loop_threads) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << no_pool;
  std::set<int> task_threads;
  while_helpers_are_held(8, [&] { task_threads = meet_in_tasks(2); });
  while_task_threads_are_held(
      [&] { on_every_lane(8, [&](int) { EXPECT_EQ(task_threads.count(this_thread()), 0U); }); });
}

TEST(T4_resizing, a_smaller_count_bounds_later_tasks) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << no_pool;
  for (const int count : {8, 3, 1, 4, 2}) {
    set_num_interop_threads(count);
    EXPECT_EQ(get_num_interop_threads(), count);
    meet_in_tasks(count);
    gauge running;
    for (int i = 0; i < 16; ++i) {
      launch([&] {
        running.raise();
        pause_us(500);
        running.lower();
      });
    }
    wait_for_tasks();
    EXPECT_LE(running.peak(), count);
  }
}

TEST(T4_resizing, a_larger_count_starts_tasks_that_were_already_queued) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << no_pool;
  set_num_interop_threads(1);
  latch all_in(4);
  for (int i = 0; i < 4; ++i) launch([&] { all_in.arrive_and_wait(); });
  set_num_interop_threads(4);
  wait_for_tasks();
}

TEST(T4_resizing, disturbs_no_running_or_queued_task) {
  set_num_interop_threads(4);
  std::atomic<int> ran{0};
  while_task_threads_are_held([&] {
    for (int i = 0; i < 200; ++i) {
      launch([&ran, i] {
        set_num_interop_threads(1 + i % 5);
        ++ran;
      });
    }
    set_num_interop_threads(1);
  });
  EXPECT_EQ(ran, 200);
}

TEST(T4_resizing, a_count_below_one_is_refused_by_value) {
  expect_refused("0", [] { set_num_interop_threads(0); });
  expect_refused("-6", [] { set_num_interop_threads(-6); });
  EXPECT_EQ(get_num_interop_threads(), 2);
}

TEST(T4_loops_in_tasks, run_in_parallel) {
  // In a single pool the task itself occupies one of the helpers.
  if (PARLANE_SINGLE_POOL) on_every_lane(9, [](int) {});
  for_each_count([](int count) { in_a_task([&] { on_every_lane(count, [](int) {}); }); });
}

/// Expects the task that `launch_and_finish` is given to run in the state set here.
void expect_launchers_state(function_ref<void(action)> launch_and_finish) {
  const context_registration registration = register_host_flag();
  const scoped_threads count(5);
  const float_mode mode(FE_UPWARD, true);
  const flag_scope flag(21);
  const std::uint64_t fingerprint = float_fingerprint();
  bool ran = false;
  launch_and_finish([&] {
    EXPECT_EQ(get_thread_num(), 0);
    EXPECT_FALSE(in_parallel_region());
    EXPECT_EQ(get_num_threads(), 5);
    EXPECT_EQ(float_fingerprint(), fingerprint);
    EXPECT_EQ(host_flag(), 21);
    ran = true;
  });
  EXPECT_TRUE(ran);
}

TEST(T5_task_state, is_the_launchers_on_a_pool_thread) {
  expect_launchers_state([](action task) { in_a_task(task); });
  expect_launchers_state([](action task) {
    post(task);
    wait_for_tasks();
  });
}

TEST(T5_task_state, is_the_launchers_when_launched_from_a_body) {
  expect_launchers_state([](action task) {
    on_every_lane(5, [&](int lane) {
      if (lane == 3) launch(task);
    });
    wait_for_tasks();
  });
}

TEST(T5_task_state, of_a_continuation_is_that_of_the_call_to_then) {
  latch attached;
  future<void> first = launch([&] { attached.wait(); });
  expect_launchers_state([&](action task) {
    first.then(task);
    attached.arrive();
    wait_for_tasks();
  });
}

TEST(T5_task_state, is_the_launchers_on_a_waiter_which_gets_its_own_back) {
  const auto wait_in_other_state = [](future<void> task) {
    const float_mode mode(FE_DOWNWARD, false);
    const flag_scope flag(3);
    const std::uint64_t fingerprint = float_fingerprint();
    parallel_for(0, 2, fixed().threads(2), [&](index_t lane, index_t) {
      if (lane == 1) task.get();
      EXPECT_EQ(get_thread_num(), lane);
      EXPECT_TRUE(in_parallel_region());
      EXPECT_EQ(get_num_threads(), 2);
      EXPECT_EQ(float_fingerprint(), fingerprint);
      EXPECT_EQ(host_flag(), 3);
    });
  };
  expect_launchers_state([&](action task) {
    while_task_threads_are_held([&] { wait_in_other_state(launch(task)); });
  });
}

TEST(T5_task_state, without_a_scope_follows_the_default_count) {
  while_task_threads_are_held([] {
    future<int> count = launch(get_num_threads);
    const scoped_threads waiters(7);
    EXPECT_EQ(count.get(), 4);
  });
}

TEST(T5_task_state, does_not_pass_to_the_next_task_on_the_thread) {
  set_num_interop_threads(1);
  const std::uint64_t fingerprint = float_fingerprint();
  expect_launchers_state([](action task) { in_a_task(task); });
  in_a_task([] { std::fesetround(FE_DOWNWARD); });
  in_a_task([&] {
    EXPECT_EQ(get_num_threads(), 4);
    EXPECT_EQ(float_fingerprint(), fingerprint);
    EXPECT_EQ(host_flag(), 0);
  });
}

TEST(T5_task_state, keeps_a_context_that_was_unregistered_after_the_launch) {
  future<int> seen;
  while_task_threads_are_held([&] {
    const context_registration registration = register_host_flag();
    const flag_scope flag(9);
    seen = launch([] { return host_flag(); });
  });
  EXPECT_EQ(seen.get(), 9);
}

TEST(T6_draining, waits_for_tasks_and_for_those_that_they_start) {
  for_each_count([](int count) {
    set_num_interop_threads(count);
    std::vector<int> done(3);
    const int waiter = this_thread();
    const auto finish = [&](int which) {
      EXPECT_NE(this_thread(), waiter);
      pause_us(1000);
      done[which] = 1;
    };
    launch([&] {
      finish(0);
      post([&] {
        finish(1);
        launch([] {}).then([&] { finish(2); });
      });
    });
    wait_for_tasks();
    EXPECT_EQ(done, std::vector<int>(3, 1));
  });
}

TEST(T6_draining, inside_a_task_is_refused) {
  EXPECT_THROW(in_a_task([] { wait_for_tasks(); }), std::logic_error);
  while_task_threads_are_held([] { EXPECT_THROW(launch(wait_for_tasks).get(), std::logic_error); });
  post([] { EXPECT_THROW(wait_for_tasks(), std::logic_error); });
}

TEST(T1_launching, posted_tasks_obey_the_count_whatever_threads_there_are) {
  on_every_lane(8, [](int) {});
  set_num_interop_threads(8);
  for_each_count([](int count) {
    gauge running;
    for (int i = 0; i < 32; ++i) post([&] { running.raise(), pause_us(500), running.lower(); });
    wait_for_tasks();
    EXPECT_LE(running.peak(), count);
  });
}

}  // namespace
}  // namespace parlane_test
