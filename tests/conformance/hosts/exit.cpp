// Hosts that exit while tasks are running or queued.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "support/support.hpp"

namespace parlane_test {
namespace {

void mark() { std::fputc('#', stderr); }

/// Long enough that a process which does not wait is gone first.
void mark_slowly() { pause_us(20000), mark(); }

long marks_in(const std::string& errors) { return std::count(errors.begin(), errors.end(), '#'); }

void expect_marks(long count, const std::vector<std::string>& variables, action scenario) {
  const std::string errors = in_child(variables, scenario);
  EXPECT_EQ(marks_in(errors), count) << errors;
  EXPECT_EQ(warnings_in(errors), std::vector<std::string>());
}

/// oneTBB's own static destructor crashes if one of its workers calls exit().
bool tasks_may_exit() { return owns_task_threads() || std::string(backend_name()) != "tbb"; }

void never_return() {
  for (;;) pause_us(100000);
}

TEST(T6_exit, waits_for_every_kind_of_task) {
  for (const std::string count : {"1", "4"}) {
    expect_marks(18, {"PARLANE_NUM_THREADS=" + count}, [] {
      static auto* const group = new task_group;
      stream queue;
      for (int i = 0; i < 3; ++i) {
        launch(mark_slowly).then(mark_slowly);
        post(mark_slowly);
        group->run(mark_slowly);
        queue.launch(mark_slowly);
        launch([] { pause_us(5000), launch(mark_slowly); });
      }
    });
  }
}

TEST(T6_exit, waits_before_statics_are_destroyed) {
  struct checked_at_its_end {
    ~checked_at_its_end() { std::fputs(is_used ? "#" : "destroyed too early", stderr); }
    std::atomic<bool> is_used{false};
  };
  expect_marks(1, {}, [] {
#ifdef __GLIBC__
    // Here that holds for the statics that are younger than the first task, too.
    launch([] {}).get();
#endif
    static checked_at_its_end object;
    launch([] { pause_us(50000), object.is_used = true; });
  });
}

TEST(T6_exit, waits_when_another_thread_than_main_calls_it) {
  expect_marks(1, {}, [] { on_threads(1, [](int) { launch(mark_slowly), std::exit(0); }); });
}

TEST(T6_exit, waits_for_the_tasks_of_exit_handlers) {
  expect_marks(3, {}, [] {
    for (int i = 0; i < 2; ++i) std::atexit([] { launch(mark_slowly); });
    launch(mark_slowly);
  });
}

TEST(T6_exit, called_by_a_task_runs_those_that_are_queued_behind_it) {
  if (!tasks_may_exit()) GTEST_SKIP();
  for (const bool posts : {false, true}) {
    expect_marks(3, {"PARLANE_NUM_THREADS=1"}, [posts] {
      const auto queue = [posts](auto task) { posts ? post(task) : void(launch(task)); };
      latch all_queued;
      queue([&] { all_queued.wait(), std::exit(0); });
      for (int i = 0; i < 3; ++i) queue(mark_slowly);
      all_queued.arrive();
      never_return();
    });
  }
}

TEST(T6_exit, called_by_a_task_does_not_wait_for_those_that_need_it) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool does not let tasks block on each other";
  expect_marks(1, {"PARLANE_NUM_INTEROP_THREADS=3"}, [] {
    latch started;
    latch all_queued;
    stream queue;
    queue.launch([&] { started.arrive(), all_queued.wait(), std::exit(0); });
    started.wait();
    queue.launch(mark);
    launch([&] { queue.synchronize(), mark(); });
    launch(mark_slowly);
    all_queued.arrive();
    never_return();
  });
}

TEST(T6_exit, called_by_a_helper_does_not_wait_for_the_task_of_its_loop) {
  if (std::string(backend_name()) == "tbb") GTEST_SKIP() << "oneTBB's workers cannot exit";
  expect_marks(0, {}, [] {
    launch([] { on_every_lane(2, [](int lane) { lane == 0 ? void() : std::exit(0); }); });
    never_return();
  });
}

void relaunch_for_ever() {
  launch([] { pause_us(1000), relaunch_for_ever(); });
}

TEST(T6_exit, is_not_held_by_a_task_that_relaunches_itself) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool does not let tasks block on each other";
  const std::string errors = in_child({"PARLANE_NUM_INTEROP_THREADS=3"}, [] {
    relaunch_for_ever();
    // A follow-up outlasts the time in which tasks start freely, and then needs a task of its own.
    launch([] {
      pause_us(50000);
      launch([] {
        launch([] {
          pause_us(1300000);
          latch done;
          launch([&] { done.arrive(); });
          done.wait();
          mark();
        });
      });
    });
  });
  EXPECT_EQ(marks_in(errors), 1) << errors;
  EXPECT_TRUE(contains(errors, "exit goes on without tasks that kept being launched")) << errors;
}

TEST(T6_exit, waits_for_a_long_batch_that_a_task_launches) {
  expect_marks(30, {"PARLANE_NUM_THREADS=1"}, [] {
    launch([] {
      pause_us(50000);
      for (int i = 0; i < 30; ++i) launch([] { pause_us(30000), launch(mark_slowly); });
    });
  });
}

TEST(T6_exit, called_by_a_task_ends_a_chain_beside_a_task_that_waits_for_it) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool does not let tasks block on each other";
  in_child({"PARLANE_NUM_INTEROP_THREADS=3"}, [] {
    latch started(2);
    latch waiting;
    const future<void> exiting = launch([&] { started.arrive(), waiting.wait(), std::exit(0); });
    launch([&] { started.arrive_and_wait(), waiting.arrive(), exiting.wait(); });
    relaunch_for_ever();
    never_return();
  });
}

TEST(T6_exit, lets_a_static_join_a_thread_that_keeps_tasks_in_flight) {
  struct feeder {
    ~feeder() { is_stopped = true, thread.join(), mark(); }
    void feed() {
      for (; !is_stopped || in_flight != 0; pause_us(100)) {
        if (!is_stopped && in_flight < 8)
          ++in_flight, launch([this] { pause_us(5000), --in_flight; });
      }
    }
    std::atomic<bool> is_stopped{false};
    std::atomic<int> in_flight{0};
    std::thread thread{[this] { feed(); }};
  };
  const std::string errors = in_child({}, [] {
    static feeder background;
    EXPECT_TRUE(eventually([] { return background.in_flight > 4; }));
  });
  EXPECT_EQ(marks_in(errors), 1) << errors;
}

TEST(T6_exit, called_in_a_loop_waits_for_a_task_whose_own_loop_goes_on) {
  if (!owns_loop_threads() || PARLANE_SINGLE_POOL)
    GTEST_SKIP() << "it needs helpers for two loops at once";
  expect_marks(1, {"PARLANE_NUM_THREADS=3"}, [] {
    latch started;
    launch([&] {
      on_every_lane(2, [&](int lane) {
        if (lane == 1) started.arrive(), pause_us(1500000), mark();
      });
    });
    started.wait();
    parallel_for(0, 3, fixed(), [](index_t b, index_t) { b == 0 ? std::exit(0) : void(); });
  });
}

TEST(T6_exit, names_the_task_that_holds_it_up) {
  const std::string errors =
      in_child({}, [] { launch("check\x1bpoint", [] { pause_us(4500000), mark(); }); });
  EXPECT_EQ(marks_in(errors), 1);
  EXPECT_TRUE(contains(errors, "exit is waiting for tasks: \"check\\u001bpoint\"")) << errors;
}

}  // namespace
}  // namespace parlane_test
