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
    // A closure's task runs its own closures, if no helper is free.
    latch done;
    const auto start_a_task = [&] {
      launch([&] { schedule(*pool, forker); }).wait();
      done.arrive();
    };
    action outermost = start_a_task;
    schedule(*pool, outermost);
    done.wait();
    ASSERT_GT(child, 0);
    EXPECT_EQ(wait_for_process(child), "");
    detail::destroy_closure_pool(pool);
  });
}

/// Schedules a closure, and then blocks without helping, as Eigen does.
void schedule_and_block(detail::closure_pool& pool) {
  latch scheduled;
  latch ran;
  // It ends only after the call that scheduled it has returned.
  const auto finish = [&] { scheduled.wait(), ran.arrive(); };
  action closure = finish;
  schedule(pool, closure);
  scheduled.arrive();
  ran.wait();
}

TEST(closure_pools, a_closure_gets_a_thread_whatever_the_others_wait_for) {
  detail::closure_pool* pool = detail::make_closure_pool(2);
  const auto use = [&] { schedule_and_block(*pool); };
  while_task_threads_are_held(use);
  while_helpers_are_held(8, use);
  in_a_task(use);
  on_every_lane(4, [&](int) { use(); });
  {
    const scoped_executor stalled(executor(2, [](work_item) {}));
    use();
  }
  detail::destroy_closure_pool(pool);
}

TEST(closure_pools, a_closure_may_wait_for_a_task_that_schedules_and_blocks) {
  detail::closure_pool* pool = detail::make_closure_pool(1);
  latch outer_ran;
  const auto wait_for_a_task = [&] {
    in_a_task([&] {
      latch inner_ran;
      const auto arrive = [&] { inner_ran.arrive(); };
      action inner = arrive;
      schedule(*pool, inner);
      inner_ran.wait();
    });
    outer_ran.arrive();
  };
  action outer = wait_for_a_task;
  schedule(*pool, outer);
  outer_ran.wait();
  detail::destroy_closure_pool(pool);
}

}  // namespace
}  // namespace parlane_test
