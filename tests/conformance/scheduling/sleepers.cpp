// A thread that has gone to sleep is woken by what it waits for, and not by much else.
#include <chrono>
#include <vector>

#include "support/faults.hpp"
#include "support/machine.hpp"
#include "support/sleeper.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// A task that ends only once the thread that waits for it is asleep.
class slow_task {
 public:
  auto work() {
    return [this] {
      started_.arrive();
      waiter_.await_sleep();
      ended_ = true;
    };
  }

  /// Calls `wait` once it is too late to run the task there.
  void expect_end_in(action wait) {
    started_.wait();
    waiter_.run(wait);
    EXPECT_TRUE(ended_);
  }

  /// The same for the end of a fork whose second function it is.
  void expect_end_in_fork() {
    parallel_invoke([this] { started_.wait(), waiter_.run([] {}); }, work());
    EXPECT_TRUE(ended_);
  }

 private:
  latch started_;
  sleeper waiter_;
  std::atomic<bool> ended_{false};
};

/// A host that has no thread free until it ends.
class stalled_host {
 public:
  ~stalled_host() {
    for (const work_item& item : items_) item();
  }

  executor as_executor() {
    return {1, [this](work_item item) {
              const std::lock_guard lock(mutex_);
              items_.push_back(item);
            }};
  }

 private:
  std::mutex mutex_;
  std::vector<work_item> items_;
};

TEST(sleeping_worker, wakes_for_a_task) {
  in_child([] {
    set_num_interop_threads(1);
    for (int round = 0; round < 2; ++round) {
      latch ran;
      launch([&] { ran.arrive(); });
      ran.wait();
      wait_for_tasks();
      await_sleeping_workers();
    }
  });
}

TEST(sleeping_worker, wakes_for_its_share_of_a_loop) {
  in_child([] {
    for (int round = 0; round < 2; ++round) {
      on_every_lane(2, [](int lane) { EXPECT_EQ(get_thread_num(), lane); });
      await_sleeping_workers();
    }
  });
}

TEST(sleeping_worker, wakes_to_be_released) {
  if (!owns_task_threads()) GTEST_SKIP() << "the threads are not parlane's to release";
  in_child([] {
    set_num_interop_threads(1);
    in_a_task([] {});
    await_sleeping_workers();
    release_threads();
    EXPECT_EQ(threads_started_during([] { in_a_task([] {}); }), 1);
  });
}

TEST(sleeping_worker, beyond_the_ceiling_wakes_when_that_rises_and_to_be_released) {
  if (!owns_loop_threads()) GTEST_SKIP() << "only parlane's own stand aside";
  in_child([] {
    const auto send_one_aside = [] {
      on_every_lane(3, [](int) {});
      set_max_threads(2);
      // The second caller's lane can only go to the other worker.
      while_helpers_are_held(2, [] { expect_loops_work(), await_sleeping_workers(); });
    };
    send_one_aside();
    set_max_threads(3);
    send_one_aside();
    // The second caller's lane may still be queued.
    release_threads();
    EXPECT_EQ(threads_started_during([] { on_every_lane(2, [](int) {}); }), 1);
  });
}

TEST(sleeping_member, wakes_when_the_last_has_come) {
  latch passed(2);
  sleeper first;
  on_a_team_of(2, [&](team& own) {
    own.rank() == 0 ? first.run([&] { own.barrier(); }) : (first.await_sleep(), own.barrier());
    passed.arrive_and_wait();
  });
}

TEST(sleeping_member, wakes_when_another_has_failed) {
  sleeper second;
  const auto member = [&](team& own) {
    if (own.rank() == 1) return second.run([&] { own.barrier(); });
    second.await_sleep();
    throw failure{3};
  };
  EXPECT_EQ(failure_from([&] { on_a_team_of(2, member); }), 3);
}

TEST(sleeping_member, wakes_when_another_cannot_start) {
  if (!owns_loop_threads()) GTEST_SKIP() << "the team has to be whole at the first try";
  in_child([] {
    std::atomic<int> installs{0};
    sleeper early;
    const auto install = [&](int) {
      if (++installs == 1) return early.run([] {});
      early.await_sleep();
      throw failure{4};
    };
    const context_registration hooks = register_context([] { return 0; }, install, [](int) {});
    EXPECT_EQ(failure_from([] { run_team(options().threads(3), [](team&) { ADD_FAILURE(); }); }),
              4);
  });
}

TEST(ending_worker, is_replaced_for_a_task_that_came_too_late_for_it) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool has no inter-op threads of its own";
  in_child([] {
    static latch ending;
    static latch queued;
    struct last_words {
      ~last_words() {
        ending.arrive();
        queued.wait();
      }
    };
    set_num_interop_threads(1);
    in_a_task([] { thread_local const last_words at_thread_exit; });
    await_sleeping_workers();
    latch ran;
    side_by_side([] { release_threads(); },
                 [&] {
                   ending.wait();
                   launch([&] { ran.arrive(); });
                   queued.arrive();
                 });
    ran.wait();
    wait_for_tasks();
  });
}

TEST(sleeping_caller, wakes_when_the_last_helper_has_finished) {
  sleeper caller;
  on_every_lane(2, [&](int lane) { lane == 0 ? caller.run([] {}) : caller.await_sleep(); });
  expect_loops_work();
}

TEST(sleeping_caller, wakes_when_a_stolen_function_has_returned) {
  const scoped_threads two(2);
  slow_task task;
  parallel_invoke([&] { task.expect_end_in_fork(); }, [] {});
}

/// Runs `work` in a fork whose one helper has gone to sleep.
void with_a_sleeping_helper(action work) {
  const scoped_threads two(2);
  sleeper helper;
  parallel_invoke([&] { helper.await_sleep(), work(); }, [&] { helper.run([] {}); });
}

TEST(sleeping_helper, wakes_for_a_later_fork) {
  latch both(2);
  const auto meet = [&] { both.arrive_and_wait(); };
  with_a_sleeping_helper([&] { parallel_invoke(meet, meet); });
}

TEST(sleeping_helper, lets_its_fork_end) {
  with_a_sleeping_helper([] {});
  expect_loops_work();
}

TEST(sleeping_waiter, wakes_for_its_scope) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "a team comes only once, in wait()";
  const scoped_threads two(2);
  slow_task task;
  task_scope scope;
  scope.run(task.work());
  task.expect_end_in([&] { scope.wait(); });
}

TEST(sleeping_waiter, wakes_when_another_waiter_has_finished_its_scope) {
  const scoped_threads one(1);
  slow_task task;
  task_scope scope;
  scope.run(task.work());
  side_by_side([&] { scope.wait(); }, [&] { task.expect_end_in([&] { scope.wait(); }); });
}

TEST(sleeping_caller, wakes_when_the_last_concurrent_call_has_returned) {
  set_num_threads(1);
  sleeper caller;
  std::atomic<int> calls{0};
  run_concurrent(2, [&](int index) {
    index == 0 ? caller.run([] {}) : caller.await_sleep();
    ++calls;
  });
  EXPECT_EQ(calls, 2);
}

TEST(sleeping_waiter, wakes_for_its_future) {
  slow_task task;
  future<void> result = launch(task.work());
  task.expect_end_in([&] { result.get(); });
}

TEST(sleeping_waiter, wakes_for_its_group) {
  slow_task task;
  task_group group;
  group.run(task.work());
  task.expect_end_in([&] { group.wait(); });
}

TEST(sleeping_waiter, wakes_for_its_event) {
  slow_task task;
  stream queue;
  queue.launch(task.work());
  const event done = queue.record();
  task.expect_end_in([&] { done.wait(); });
}

TEST(sleeping_waiter, wakes_when_no_task_is_left) {
  slow_task task;
  launch(task.work());
  task.expect_end_in([] { wait_for_tasks(); });
}

/// Has the only worker call `queue_one(group, task)` in a task of a group whose waiter is asleep,
/// and expects the waiter to run what was queued.
void expect_the_waiter_to_run(function_ref<void(task_group&, action, latch&)> queue_one) {
  set_num_interop_threads(1);
  latch started;
  latch ran;
  sleeper waiter;
  const int waiters_thread = this_thread();
  task_group group;
  group.run([&] {
    started.arrive();
    waiter.await_sleep();
    const auto task = [&] {
      EXPECT_TRUE(this_thread() == waiters_thread || PARLANE_SINGLE_POOL);
      ran.arrive();
    };
    queue_one(group, task, ran);
  });
  started.wait();
  waiter.run([&] { EXPECT_TRUE(group.wait()); });
}

TEST(sleeping_waiter, wakes_for_work_in_a_nested_group) {
  expect_the_waiter_to_run([](task_group&, action task, latch& ran) {
    task_group inner;
    inner.run([task] { task(); });
    ran.wait();
  });
}

TEST(sleeping_waiter, wakes_for_a_task_of_its_group_that_a_host_keeps) {
  stalled_host host;
  expect_the_waiter_to_run([&](task_group& group, action task, latch& ran) {
    const scoped_executor stalled(host.as_executor());
    group.run([task] { task(); });
    ran.wait();
  });
}

TEST(sleeping_waiter, wakes_for_a_task_of_its_stream_that_a_host_keeps) {
  stalled_host host;
  slow_task first;
  int seconds_thread = -1;
  stream queue;
  queue.launch(first.work());
  const scoped_executor stalled(host.as_executor());
  queue.launch([&] { seconds_thread = this_thread(); });
  first.expect_end_in([&] { queue.synchronize(); });
  EXPECT_EQ(seconds_thread, this_thread());
}

TEST(sleeping_waiter, wakes_to_start_the_worker_that_a_later_launch_could_not) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool has no inter-op threads of its own";
  in_child({}, [] {
    set_num_interop_threads(2);
    latch started;
    latch second_ran;
    launch([&] {
      started.arrive();
      second_ran.wait();
    });
    started.wait();
    sleeper waiter;
    side_by_side([&] { waiter.run([] { wait_for_tasks(); }); },
                 [&] {
                   waiter.await_sleep();
                   with_thread_limit(0, [&] { launch([&] { second_ran.arrive(); }); });
                 });
  });
}

TEST(sleeping_waiter, is_not_woken_by_the_other_events_of_its_stream) {
  constexpr int requests = 100;
  latch all_waiting(requests);
  std::atomic<int> woken{0};
  std::vector<event> events;
  stream device;
  for (int i = 0; i < requests; ++i) {
    // Each gives the others time to go back to sleep.
    device.launch([&, i] {
      all_waiting.wait();
      EXPECT_TRUE(eventually([&] { return woken == i; }));
      pause_us(1000);
    });
    events.push_back(device.record());
  }
  std::atomic<long> sleeps{0};
  on_threads(requests, [&](int i) {
    all_waiting.arrive();
    const long before = own_sleeps();
    EXPECT_TRUE(events[i].wait_for(std::chrono::seconds(test_timeout())));
    sleeps += own_sleeps() - before;
    ++woken;
  });
  EXPECT_LT(sleeps, 10 * requests);
}

TEST(task_group, every_waiter_learns_of_a_failure) {
  constexpr int waiters = 5;
  sleeper asleep[waiters];
  latch started;
  task_group group;
  group.run([&] {
    started.arrive();
    for (const sleeper& each : asleep) each.await_sleep();
    throw failure{7};
  });
  started.wait();
  std::atomic<int> rethrown{0};
  on_threads(waiters, [&](int i) {
    asleep[i].run([&] { rethrown += failure_from([&] { EXPECT_FALSE(group.wait()); }) == 7; });
  });
  EXPECT_EQ(rethrown, 1);
}

}  // namespace
}  // namespace parlane_test
