// T2 and T3: dropping, waiting for and continuing a future.
#include <array>
#include <cfenv>
#include <chrono>
#include <stdexcept>

#include "support/support.hpp"

namespace parlane_test {
namespace {

using namespace std::chrono_literals;

std::atomic<int> unhandled_total{0};

/// Adds up the ids of the failures that nobody collected.
void record_unhandled(std::exception_ptr error) {
  unhandled_total += failure_from([&] { std::rethrow_exception(std::move(error)); });
}

void start_recording() {
  unhandled_total = 0;
  set_unhandled_exception_handler(record_unhandled);
}

future<int> launch_failure(int id) {
  return launch([id]() -> int { throw failure{id}; });
}

TEST(T2_dropped_futures, neither_block_nor_cancel_a_running_task) {
  latch started;
  latch dropped;
  bool finished = false;
  {
    const future<void> task = launch([&] {
      started.arrive();
      dropped.wait();
      finished = true;
    });
    started.wait();
  }
  dropped.arrive();
  wait_for_tasks();
  EXPECT_TRUE(finished);
}

TEST(T2_dropped_futures, neither_run_nor_cancel_a_queued_task_or_its_continuation) {
  std::atomic<int> ran{0};
  while_task_threads_are_held([&] {
    future<void> task = launch([&] { ++ran; });
    task = launch([&] { ++ran; }).then([&] { ++ran; });
    task = {};
    EXPECT_EQ(ran, 0);
  });
  EXPECT_EQ(ran, 3);
}

TEST(T2_dropped_futures, leave_no_callable_or_result_behind) {
  const auto held = std::make_shared<int>();
  const auto copy = [held] { return std::shared_ptr<int>(held); };
  launch(copy);
  launch(copy).wait();
  launch(copy).get();
  launch(copy).then([held](std::shared_ptr<int> value) { return value; });
  post(copy);
  wait_for_tasks();
  EXPECT_TRUE(eventually([&] { return held.use_count() == 2; }));
}

TEST(T2_unhandled_exceptions, go_to_the_handler_once_each) {
  start_recording();
  while_task_threads_are_held([] { launch_failure(1); });
  launch_failure(10).wait();
  post([] { throw failure{100}; });
  launch_failure(1000).then([](int) {});
  wait_for_tasks();
  EXPECT_TRUE(eventually([] { return unhandled_total >= 1111; }));
  EXPECT_EQ(unhandled_total, 1111);
}

TEST(T2_unhandled_exceptions, do_not_include_collected_ones) {
  start_recording();
  EXPECT_EQ(failure_from([] { launch_failure(1).get(); }), 1);
  EXPECT_EQ(failure_from([] { launch_failure(2).then([](int) {}).get(); }), 2);
  wait_for_tasks();
  EXPECT_EQ(unhandled_total, 0);
}

TEST(T2_unhandled_exceptions, setting_the_handler_returns_the_one_before) {
  EXPECT_EQ(set_unhandled_exception_handler(record_unhandled), nullptr);
  EXPECT_EQ(set_unhandled_exception_handler(nullptr), &record_unhandled);
}

TEST(T2_unhandled_exceptions, go_to_stderr_by_default) {
  const std::vector<std::string> warnings = warnings_in(in_child({}, [] {
    post([] { throw std::runtime_error("100%s singular"); });
    wait_for_tasks();
    post([] { throw failure{1}; });
    wait_for_tasks();
  }));
  ASSERT_EQ(warnings.size(), 2U);
  EXPECT_PRED2(contains, warnings[0], "100%s singular");
}

TEST(T3_waiting, get_returns_any_kind_of_value) {
  struct alignas(128) block {
    std::array<char, 1000> bytes;
  };
  EXPECT_EQ(launch([] { return 7; }).get(), 7);
  EXPECT_EQ(launch([] { return std::string(100, 'x'); }).get(), std::string(100, 'x'));
  EXPECT_EQ(*launch([] { return std::make_unique<int>(8); }).get(), 8);
  const auto aligned = [held = block{{'a'}}] {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&held) % 128, 0U);
    return held;
  };
  EXPECT_EQ(launch(aligned).get().bytes[0], 'a');
}

TEST(T3_waiting, get_and_wait_run_an_unstarted_task_and_its_ancestors_only) {
  std::atomic<int> bystanders{0};
  const auto bystander = [&] { ++bystanders; };
  while_task_threads_are_held([&] {
    const int waiter = this_thread();
    launch(bystander);
    future<int> single = launch(this_thread);
    future<int> chain = launch([] { return 1; }).then([](int n) { return n + 1; }).then([=](int n) {
      EXPECT_EQ(this_thread(), waiter);
      return n * 10;
    });
    launch(bystander);
    single.wait();
    EXPECT_TRUE(single.ready());
    EXPECT_EQ(single.get(), waiter);
    EXPECT_EQ(chain.get(), 20);
    EXPECT_EQ(bystanders, 0);
  });
  EXPECT_EQ(bystanders, 2);
}

TEST(T3_waiting, a_wait_for_a_running_task_runs_nothing_else) {
  set_num_interop_threads(1);
  const int waiter = this_thread();
  latch started;
  future<void> task = launch([&] {
    started.arrive();
    for (int i = 0; i < 5; ++i) {
      launch([waiter] { EXPECT_NE(this_thread(), waiter); });
      parallel_for(0, 8, 1, [&](index_t, index_t) { EXPECT_NE(this_thread(), waiter); });
      pause_us(1000);
    }
  });
  started.wait();
  task.get();
}

int fibonacci(int n) {
  if (n < 2) return n;
  future<int> first = launch([n] { return fibonacci(n - 1); });
  future<int> second = launch([n] { return n - 2; }).then(fibonacci);
  return first.get() + second.get();
}

TEST(T3_waiting, recursive_launch_and_wait_does_not_deadlock) {
  for_each_count([](int count) {
    set_num_interop_threads(count);
    in_a_task([] { EXPECT_EQ(fibonacci(13), 233); });
  });
}

/// One thread takes a backlog and blocks in its first task. Another is freed after a later launch.
TEST(launch_order, a_callers_tasks_start_in_order_whichever_thread_has_the_backlog) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool has no inter-op threads of its own";
  in_child([] {
    set_num_interop_threads(2);
    for (int round = 0; round < 20; ++round) {
      latch both_held(2);
      latch backlog_queued;
      latch backlog_taken;
      latch last_queued;
      latch all_started;
      int next = 0;
      launch([&] { both_held.arrive(), backlog_queued.wait(); });
      launch([&] { both_held.arrive(), last_queued.wait(); });
      both_held.wait();
      launch([&] { backlog_taken.arrive(), all_started.wait(); });
      for (int i = 0; i < 20; ++i) launch([&next, i] { EXPECT_EQ(next++, i); });
      backlog_queued.arrive();
      backlog_taken.wait();
      launch([&] { EXPECT_EQ(next++, 20); });
      launch([&] { all_started.arrive(); });
      last_queued.arrive();
      wait_for_tasks();
      EXPECT_EQ(next, 21);
    }
  });
}

TEST(launch_order, one_thread_starts_a_callers_tasks_in_the_order_of_their_launch) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool has no inter-op threads of its own";
  in_child([] {
    set_num_interop_threads(1);
    latch queued;
    latch batch_began;
    latch last_queued;
    int next = 0;
    launch([&] { queued.wait(); });
    launch([&] { batch_began.arrive(), last_queued.wait(); });
    for (int i = 0; i < 20; ++i)
      launch([&next, i] {
        pause_us(200);
        EXPECT_EQ(next++, i);
      });
    queued.arrive();
    batch_began.wait();
    launch([&next] { EXPECT_EQ(next++, 20); });
    last_queued.arrive();
    wait_for_tasks();
    EXPECT_EQ(next, 21);
  });
}

TEST(T3_waiting, wait_for_and_ready_run_nothing) {
  future<int> task;
  while_task_threads_are_held([&] {
    task = launch(this_thread);
    EXPECT_FALSE(task.ready());
    EXPECT_FALSE(task.wait_for(0s));
    EXPECT_FALSE(task.wait_for(std::chrono::hours::min()));
    const auto start = std::chrono::steady_clock::now();
    EXPECT_FALSE(task.wait_for(10ms));
    EXPECT_GE(std::chrono::steady_clock::now() - start, 10ms);
  });
  EXPECT_TRUE(task.ready());
  EXPECT_NE(task.get(), this_thread());
}

TEST(T3_waiting, the_longest_timeout_waits_for_the_task) {
  const future<void> task = launch([] { pause_us(5000); });
  EXPECT_TRUE(task.wait_for(std::chrono::hours::max()));
}

TEST(T3_waiting, the_longest_floating_timeout_does_not_overflow) {
  const future<void> task = launch([] { pause_us(5000); });
  std::feclearexcept(FE_OVERFLOW);
  EXPECT_TRUE(task.wait_for(std::chrono::duration<double>::max()));
  EXPECT_EQ(std::fetestexcept(FE_OVERFLOW), 0);
}

TEST(T3_waiting, several_threads_may_wait_for_one_task) {
  for (int round = 0; round < 20; ++round) {
    int runs = 0;
    const future<void> task = launch([] { pause_us(300); }).then([&] { ++runs; });
    on_threads(3, [&](int) {
      task.wait();
      EXPECT_EQ(runs, 1);
    });
  }
}

void expect_invalid(future<int>& task) {
  EXPECT_FALSE(task.valid());
  EXPECT_THROW(task.get(), std::logic_error);
  EXPECT_THROW(task.wait(), std::logic_error);
  EXPECT_THROW(static_cast<void>(task.ready()), std::logic_error);
  EXPECT_THROW(static_cast<void>(task.wait_for(1ms)), std::logic_error);
  EXPECT_THROW(task.then([](int) {}), std::logic_error);
}

TEST(T3_waiting, get_and_then_consume_the_future_and_wait_does_not) {
  future<int> task;
  expect_invalid(task);

  task = launch([] { return 1; });
  task.wait();
  task.wait();
  EXPECT_TRUE(task.valid());
  EXPECT_EQ(task.get(), 1);
  expect_invalid(task);

  task = launch_failure(2);
  EXPECT_NO_THROW(task.wait());
  EXPECT_EQ(failure_from([&] { task.get(); }), 2);
  expect_invalid(task);

  task = launch([] { return 3; });
  future<int> next = task.then([](int n) { return n; });
  expect_invalid(task);
  EXPECT_EQ(next.get(), 3);
}

TEST(T3_continuations, take_the_value_by_move) {
  future<std::string> text = launch([] {
                             }).then([] {
                                 return std::make_unique<int>(6);
                               }).then([factor = std::make_unique<int>(7)](std::unique_ptr<int> n) {
    return std::to_string(*n * *factor);
  });
  EXPECT_EQ(text.get(), "42");
}

TEST(T3_continuations, are_skipped_after_an_error_which_they_pass_on) {
  const auto never = [](int n) {
    ADD_FAILURE() << "a continuation ran after an error";
    return n;
  };
  EXPECT_EQ(failure_from([&] { launch_failure(1).then(never).then(never).get(); }), 1);
  const auto fail = [](int n) -> int { throw failure{n}; };
  EXPECT_EQ(failure_from([&] { launch([] { return 2; }).then(fail).then(never).get(); }), 2);
}

TEST(T3_continuations, of_a_finished_task_run_later_and_elsewhere) {
  future<void> task = launch([] {});
  task.wait();
  future<int> next = task.then(this_thread);
  EXPECT_TRUE(eventually([&] { return next.ready(); }));
  EXPECT_NE(next.get(), this_thread());
}

TEST(T3_continuations, in_a_long_chain_do_not_exhaust_the_stack) {
  constexpr int length = 100000;
  const auto chain = [] {
    future<int> task = launch([] { return 0; });
    for (int i = 0; i < length; ++i) task = task.then([](int n) { return n + 1; });
    return task;
  };
  future<int> run_by_the_pool;
  while_task_threads_are_held([&] {
    EXPECT_EQ(chain().get(), length);
    run_by_the_pool = chain();
  });
  EXPECT_EQ(run_by_the_pool.get(), length);
}

}  // namespace
}  // namespace parlane_test
