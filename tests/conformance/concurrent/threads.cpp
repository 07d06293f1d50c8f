// Which threads run_concurrent() uses, and what it does without them.
#include <cstdio>
#include <cstdlib>
#include <parlane/adapters/detail.hpp>
#include <system_error>

#include "support/faults.hpp"
#include "support/fork.hpp"
#include "support/os_linux.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

void meet(int count) {
  latch all(count);
  run_concurrent(count, [&](int) { all.arrive_and_wait(); });
}

TEST(run_concurrent_threads, free_loop_threads_are_used) {
  if (allowed_cpus().size() < 2) GTEST_SKIP() << "needs two CPUs";
  // In a fresh process, since a worker of oneTBB inherits the name of the thread that starts it.
  in_child([] {
    EXPECT_TRUE(eventually([] {
      std::string name;
      run_concurrent(2, [&](int i) {
        if (i == 1) name = own_thread_name();
      });
      return !contains(name, "parlane-task");
    }));
  });
}

TEST(run_concurrent_threads, nothing_is_called_unless_all_threads_start) {
  for (const long allowed : {0, 2}) {
    in_child({"PARLANE_NUM_THREADS=1"}, [&] {
      std::atomic<int> calls{0};
      with_thread_limit(allowed, [&] {
        EXPECT_THROW(run_concurrent(5, [&](int) { ++calls; }), std::system_error);
      });
      EXPECT_EQ(calls, 0);
      meet(5);
    });
  }
}

TEST(run_concurrent_threads, spares_are_reused_and_released) {
  expect_silent({"PARLANE_NUM_THREADS=1"}, [] {
    for (int round = 0; round < 200; ++round) meet(4);
    // One may be added for each spare that the system keeps from returning for milliseconds.
    EXPECT_LE(os_threads("parlane-").size(), 12U);
    EXPECT_GE(os_threads("parlane-").size(), 3U);
    release_threads();
    EXPECT_TRUE(eventually([] { return os_threads("parlane-").empty(); }));
    meet(4);
  });
}

TEST(run_concurrent_threads, calls_meet_after_fork) {
  if (!can_start_threads_after_fork()) GTEST_SKIP();
  expect_silent({"PARLANE_NUM_THREADS=2"}, [] {
    meet(4);
    in_fork([] { meet(4); });
  });
}

void schedule(detail::closure_pool& pool, action& work) {
  const auto run = [](void* state) { (*static_cast<action*>(state))(); };
  detail::schedule_closure(pool, {run, [](void*) noexcept {}, &work});
}

TEST(closure_pools, the_child_of_a_closure_does_not_wait_for_the_parents_closures) {
  in_child([] {
    set_num_threads(4);
    set_num_interop_threads(2);
    // Every thread has then finished starting, and holds none of a sanitizer's locks.
    while_task_threads_are_held([] {});
    detail::closure_pool* pool = detail::make_closure_pool(2);
    latch started;
    latch forked;
    pid_t child = -1;
    const auto block = [&] { started.arrive(), forked.wait(); };
    action blocker = block;
    const auto fork_beside_it = [&] {
      schedule(*pool, blocker);
      started.wait();
      child = watched_fork();
      if (child != 0) forked.arrive();
    };
    action forker = fork_beside_it;
    in_a_task([&] {
      schedule(*pool, forker);
      if (child == 0) leave_fork();
    });
    ASSERT_GT(child, 0);
    EXPECT_EQ(wait_for_process(child), "");
    detail::destroy_closure_pool(pool);
  });
}

TEST(closure_pools, a_pool_that_was_busy_at_exit_still_works_in_an_exit_handler) {
  const std::string errors = in_child({"PARLANE_NUM_THREADS=2"}, [] {
    static detail::closure_pool* const pool = detail::make_closure_pool(1);
    static std::atomic<bool> exiting{false};
    static std::atomic<int> calls{0};
    static const auto until_exit = [] {
      ++calls;
      while (!exiting) pause_us(100);
      // Long enough that its thread is handed back, and another asked for.
      pause_us(30000);
    };
    static action closure = until_exit;
    // Registered before parlane's first task, so it runs after parlane has seen the exit.
    std::atexit([] {
      exiting = true;
      pause_us(100000);
      schedule(*pool, closure);
      if (eventually([] { return calls == 2; })) std::fputs("a new closure ran\n", stderr);
    });
    schedule(*pool, closure);
    EXPECT_TRUE(eventually([] { return calls == 1; }));
  });
  EXPECT_TRUE(contains(errors, "a new closure ran"));
}

TEST(closure_pools, a_closure_that_runs_on_its_caller_may_wait_for_a_task_that_schedules) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "the executor would refuse the task too";
  in_child([] {
    set_num_threads(2);
    detail::closure_pool* pool = detail::make_closure_pool(2);
    set_executor({2, [](work_item) { return false; }}, executor_use::loops);
    latch inner_ran;
    const auto arrive = [&] { inner_ran.arrive(); };
    action inner = arrive;
    const auto wait_for_a_task = [&] { in_a_task([&] { schedule(*pool, inner); }); };
    action outer = wait_for_a_task;
    schedule(*pool, outer);
    inner_ran.wait();
    detail::destroy_closure_pool(pool);
  });
}

}  // namespace
}  // namespace parlane_test
