// Hosts that fork.
#include "support/fork.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <stdexcept>

#include "support/faults.hpp"
#include "support/os_linux.hpp"
#include "support/sanitizers.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// For scenarios whose forked child starts threads.
class host_fork : public testing::Test {
  void SetUp() override {
    if (!can_start_threads_after_fork()) GTEST_SKIP();
  }
};
using T6_fork = host_fork;

void warm_up() {
  set_num_threads(4);
  set_num_interop_threads(2);
  on_every_lane(4, [](int) {});
  // Every thread has then finished starting, and holds none of a sanitizer's locks.
  while_task_threads_are_held([] {});
}

void expect_everything_works() {
  expect_loops_work();
  in_a_task([] { expect_loops_work(); });
  latch posted;
  post([&] { posted.arrive(); });
  posted.wait();
}

void expect_a_working_child() {
  expect_everything_works();
  expect_info("after fork: ");
  on_every_lane(4, [](int) {});
}

void expect_an_untouched_parent() {
  EXPECT_FALSE(contains(get_parallel_info(), "after fork"));
  EXPECT_EQ(get_num_threads(), 4);
  const long started = threads_started_during([] { on_every_lane(4, [](int) {}); });
  EXPECT_TRUE(started == 0 || !owns_loop_threads()) << started << " new threads";
  expect_everything_works();
}

TEST_F(host_fork, a_child_and_a_grandchild_loop_reduce_and_launch) {
  in_child([] {
    warm_up();
    in_fork([] {
      EXPECT_EQ(get_num_threads(), 4);
      EXPECT_EQ(get_num_interop_threads(), 2);
      expect_a_working_child();
      while_task_threads_are_held([] {});
      in_fork([] { expect_a_working_child(); });
      expect_a_working_child();
    });
    expect_an_untouched_parent();
  });
}

TEST_F(host_fork, a_child_may_be_the_first_to_use_parlane) {
  in_child([] { in_fork([] { for_each_count([](int) { expect_everything_works(); }); }); });
}

TEST_F(host_fork, a_child_keeps_its_scope_its_context_and_the_fixed_cuts) {
  in_child([] {
    warm_up();
    const context_registration registration = register_host_flag();
    const flag_scope flag(6);
    const scoped_threads scope(3);
    in_fork([] {
      const chunk_log log;
      parallel_for(0, 100, fixed().grain(7).align(4), log);
      log.expect_fixed(0, 100, 7, 4, 3);
      in_a_task([] { EXPECT_EQ(host_flag(), 6); });
    });
  });
}

TEST_F(host_fork, a_child_changes_the_counts_and_exits_silently) {
  const std::string errors = in_child({}, [] {
    warm_up();
    for (const int count : {1, 2, 8}) {
      for (const bool with_work : {false, true}) {
        // At exit, oneTBB's own destructor takes a lock that a restless worker may have held.
        ASSERT_TRUE(eventually([] {
          const std::vector<os_thread> all = os_threads();
          const auto is_awake = [](const os_thread& thread) { return thread.awake; };
          return std::string(backend_name()) != "tbb" ||
                 std::count_if(all.begin(), all.end(), is_awake) == 1;
        }));
        in_fork([&] {
          set_num_threads(count);
          set_num_interop_threads(count);
          if (with_work) expect_everything_works();
          if (count == 2) release_threads();
          std::exit(testing::Test::HasFailure() ? 1 : 0);
        });
      }
    }
  });
  EXPECT_EQ(errors, "");
}

/// Runs `fork_somehow` on a second thread, in each kind of task, and on each lane of a loop.
void fork_from_everywhere(action fork_somehow) {
  warm_up();
  on_threads(1, [&](int) { fork_somehow(); });
  in_a_task(fork_somehow);
  post(fork_somehow);
  wait_for_tasks();
  for (const int forking_lane : {0, 3}) {
    latch forked;
    on_every_lane(4, [&](int lane) {
      if (lane == forking_lane) fork_somehow(), forked.arrive();
      forked.wait();
    });
  }
  expect_an_untouched_parent();
}

TEST_F(host_fork, from_any_thread_leaves_the_parent_untouched) {
  in_child([] { fork_from_everywhere([] { in_fork([] { expect_everything_works(); }); }); });
}

TEST(host_fork_and_exec, from_any_thread_leaves_the_parent_untouched) {
  const auto run_true = [] {
    execlp("true", "true", nullptr);
    ADD_FAILURE() << "could not run true";
  };
  in_child([&] { fork_from_everywhere([&] { in_fork(run_true); }); });
}

TEST_F(host_fork, in_the_middle_of_other_threads_work_leaves_no_lock_held) {
  if (under_address_sanitizer && std::string(backend_name()) == "openmp") {
    GTEST_SKIP() << "libgomp allocates, and the sanitizer's allocator is not fork-safe";
  }
  in_child([] {
    warm_up();
    std::atomic<bool> forking{true};
    latch warm(2);
    latch busy(3);
    on_threads(3, [&](int thread) {
      if (thread == 0) {
        busy.arrive_and_wait();
        for (int i = 0; i < 20; ++i) in_fork([] { expect_everything_works(); });
        forking = false;
        return;
      }
      // Both in a loop at once, so that each has its memory before the first fork.
      parallel_for(0, 2, fixed(), [&](index_t lane, index_t) {
        if (lane == 0) warm.arrive_and_wait();
      });
      busy.arrive();
      while (forking) {
        parallel_for(0, 64, 1, [](index_t, index_t) {});
        set_num_threads(4);
        // AddressSanitizer's allocator is not fork-safe while other threads use it.
        if (under_address_sanitizer) continue;
        const context_registration registration = register_host_flag();
        launch([] {}).then([] {}).get();
        set_num_interop_threads(thread);
        if (thread == 2) release_threads();
      }
    });
  });
}

TEST_F(host_fork, a_body_that_carries_on_in_the_child_finishes_the_loop_or_throws) {
  in_child([] {
    warm_up();
    for (const options& opts : {fixed(), balanced().grain(1)}) {
      std::atomic<pid_t> child{-1};
      latch all_in(4);
      latch forked;
      std::atomic<index_t> done{0};
      const auto body = [&](index_t b, index_t e) {
        // The child leaves the latches alone, since other threads were inside them.
        if (child != 0) {
          all_in.arrive_and_wait();
          if (b == 0 && (child = watched_fork()) != 0) forked.arrive();
          if (b != 0) forked.wait();
        }
        done += e - b;
      };
      try {
        parallel_for(0, 400, opts, body);
        EXPECT_EQ(done, 400);
      } catch (const std::runtime_error&) {
        EXPECT_EQ(child, 0);
      }
      if (child == 0) {
        EXPECT_FALSE(in_parallel_region());
        expect_a_working_child();
        leave_fork();
      }
      EXPECT_EQ(wait_for_process(child), "");
    }
  });
}

/// The nested loop's record is on a stack that the child hands to its next thread.
TEST_F(host_fork, a_helper_that_forks_in_a_nested_loop_leaves_its_record_alone) {
  if (!nested_loops_get_helpers()) GTEST_SKIP() << "no helper can reach a nested loop";
  in_child([] {
    set_num_threads(2);
    pid_t child = -1;
    latch forked;
    const auto inner = [&](index_t b, index_t /*end*/) {
      if (b == 0) return forked.wait();
      if ((child = watched_fork()) != 0) return forked.arrive();
      on_threads(3, [](int) {
        volatile char filler[32768];
        for (volatile char& byte : filler) byte = 0x55;
      });
    };
    in_a_task([&] {
      parallel_for(0, 2, fixed(), [&](index_t b, index_t /*end*/) {
        if (b == 0) parallel_for(0, 2, fixed(), inner);
      });
    });
    EXPECT_EQ(wait_for_process(child), "");
  });
}

TEST_F(host_fork, a_scope_with_tasks_fails_once_in_the_child_and_then_works) {
  in_child([] {
    warm_up();
    task_scope scope;
    latch forked;
    scope.run([&] { forked.wait(); });
    in_fork([&] {
      EXPECT_THROW(scope.wait(), std::runtime_error);
      scope.run([] { expect_loops_work(); });
      EXPECT_TRUE(scope.wait());
    });
    forked.arrive();
    EXPECT_TRUE(scope.wait());
  });
}

TEST_F(T6_fork, a_future_from_before_the_fork_fails_instead_of_hanging) {
  in_child([] {
    warm_up();
    future<int> finished = launch([] { return 1; });
    finished.wait();
    latch started;
    latch release;
    future<int> running = launch([&] { return started.arrive(), release.wait(), 2; });
    started.wait();
    future<int> continued = launch([&] { release.wait(); }).then([] { return 3; });
    in_fork([&] {
      EXPECT_EQ(finished.get(), 1);
      EXPECT_TRUE(running.ready());
      EXPECT_TRUE(running.wait_for(std::chrono::hours(1)));
      running.wait();
      EXPECT_THROW(running.get(), std::runtime_error);
      EXPECT_THROW(continued.then([](int n) { return n; }).get(), std::runtime_error);
      wait_for_tasks();
    });
    release.arrive();
    EXPECT_EQ(finished.get() + running.get() + continued.get(), 6);
  });
}

TEST_F(T6_fork, queued_tasks_run_in_the_parent_only) {
  in_child([] {
    warm_up();
    std::atomic<int> ran{0};
    while_task_threads_are_held([&] {
      launch([&] { ++ran; });
      future<void> queued = launch([&] { ++ran; });
      in_fork([&] {
        expect_everything_works();
        EXPECT_THROW(queued.get(), std::runtime_error);
        wait_for_tasks();
        EXPECT_EQ(ran, 0);
      });
    });
    EXPECT_EQ(ran, 2);
  });
}

TEST_F(T6_fork, a_hosts_queue_that_goes_on_in_the_child_runs_none_of_the_parents_tasks) {
  in_child([] {
    std::vector<work_item> queue;
    const scoped_executor event_loop({1, [&](work_item item) { queue.push_back(item); }},
                                     executor_use::tasks);
    const auto drain = [&] {
      for (const work_item& item : queue) item();
    };
    int runs = 0;
    task_group group;
    group.run([&] { ++runs; });
    launch([&] { ++runs; });
    in_fork([&] {
      EXPECT_THROW(group.wait(), std::runtime_error);
      drain();
      EXPECT_EQ(runs, 0);
    });
    drain();
    EXPECT_EQ(runs, 2);
  });
}

TEST_F(host_fork, the_child_of_a_loop_that_was_cheap_goes_on_without_the_parents_helpers) {
  in_child({"PARLANE_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"}, [] {
    const auto scenario = [] {
      bool forks = false;
      pid_t child = -1;
      const auto body = [&](index_t b, index_t) {
        if (b == 0 && forks) child = watched_fork(), pause_us(100);
      };
      for (int round = 0; round < 200; ++round) {
        forks = round == 199;
        try {
          parallel_for(0, 8, 1, body);
        } catch (const std::runtime_error&) {
          EXPECT_EQ(child, 0);
        }
      }
      if (child == 0) _exit(7);
      EXPECT_EQ(wait_for_process(child), "exit status 7");
    };
    scenario();
    in_a_task(scenario);
  });
}

}  // namespace
}  // namespace parlane_test
