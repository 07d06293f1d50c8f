// Hosts that are short of threads, memory or CPU time.
#include <system_error>

#include "support/faults.hpp"
#include "support/os_linux.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr const char* not_ours = "these threads belong to the backend's runtime";

TEST(host_nesting, thirty_two_callers_keep_helpers_bounded_and_memory_flat) {
  in_child([] {
    set_num_threads(2);
    on_every_lane(2, [](int) {});
    gauge helping;
    const auto crowd = [&] {
      latch all_in_a_loop(32);
      on_threads(32, [&](int) {
        const int caller = this_thread();
        for (int round = 0; round < 10; ++round) {
          parallel_for(0, 4, round == 0 ? fixed() : balanced().grain(1), [&](index_t b, index_t) {
            // Memory may follow the most loops that were ever open, so reach that every time.
            if (round == 0 && b == 0) all_in_a_loop.arrive_and_wait();
            if (this_thread() != caller) helping.raise();
            pause_us(100);
            if (this_thread() != caller) helping.lower();
          });
        }
      });
    };
    crowd();
    const long bytes = live_heap_bytes();
    for (int round = 0; round < 4; ++round) {
      const long started = threads_started_during(crowd);
      // OpenMP keeps an idle team for each caller, so there only the helpers at work are bounded.
      EXPECT_TRUE(started <= 32 + 1 || !nested_loops_get_helpers()) << started << " new threads";
    }
    EXPECT_LE(helping.peak(), 1);
    EXPECT_LT(live_heap_bytes() - bytes, 4 * 32 * 8) << "something is kept for each caller";
  });
}

TEST(host_resources, loops_go_on_with_the_threads_that_started_and_grow_later) {
  if (!owns_loop_threads()) GTEST_SKIP() << not_ours;
  for (const std::size_t allowed : {0, 2}) {
    in_child({}, [allowed] {
      set_num_threads(8);
      EXPECT_FALSE(contains(get_parallel_info(), "could not start"));
      with_thread_limit(static_cast<long>(allowed), [&] {
        parallel_for(0, 8, fixed(), [](index_t, index_t) { pause_us(3000); });
        expect_loops_work();
        latch all_in(static_cast<int>(allowed) + 1);
        parallel_for(0, 8, fixed(), [&](index_t, index_t) { all_in.arrive_and_wait(); });
        EXPECT_EQ(os_threads("parlane-loop").size(), allowed);
        expect_info("could not start");
      });
      EXPECT_TRUE(eventually([] {
        parallel_for(0, 8, fixed(), [](index_t, index_t) { pause_us(1000); });
        return os_threads("parlane-loop").size() == 7;
      }));
      on_every_lane(8, [](int) {});
    });
  }
}

TEST(host_resources, loops_get_helpers_again_after_onetbb_failed_to_start_one) {
  if (std::string(backend_name()) != "tbb") GTEST_SKIP();
  in_child({}, [] {
    set_num_threads(4);
    with_thread_limit(0, [] { expect_loops_work(); });
    on_every_lane(4, [](int) {});
    release_threads();
    on_every_lane(4, [](int) {});
    latch ran;
    post([&] { ran.arrive(); });
    ran.wait();
  });
}

TEST(host_resources, a_task_that_no_thread_can_run_is_refused) {
  if (!owns_task_threads()) GTEST_SKIP() << not_ours;
  in_child({}, [] {
    const auto held = std::make_shared<int>();
    const auto task = [held] { ADD_FAILURE() << "a refused task ran"; };
    with_thread_limit(0, [&] {
      EXPECT_THROW(launch(task), std::system_error);
      if (owns_post_threads()) {
        EXPECT_THROW(post(task), std::system_error);
      }
      expect_info("could not start");
      wait_for_tasks();
    });
    EXPECT_EQ(held.use_count(), 2);
    in_a_task([] {});
  });
}

TEST(host_resources, tasks_make_do_with_the_threads_that_started) {
  if (!owns_task_threads()) GTEST_SKIP() << not_ours;
  for (const long allowed : {1, 2}) {
    in_child({"PARLANE_NUM_THREADS=8"}, [allowed] {
      std::atomic<int> ran{0};
      with_thread_limit(allowed, [&] {
        for (int i = 0; i < 40; ++i) launch([] { pause_us(200); }).then([&] { ++ran; });
        wait_for_tasks();
      });
      EXPECT_EQ(ran, 40);
      // This needs all eight.
      while_task_threads_are_held([] {});
    });
  }
}

TEST(host_resources, a_waiter_starts_the_task_thread_that_could_not_be) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool does not let tasks block on each other";
  for (const bool for_all : {false, true}) {
    in_child({"PARLANE_NUM_THREADS=2"}, [for_all] {
      latch first_began;
      latch both_began(2);
      future<void> second;
      with_thread_limit(1, [&] {
        launch([&] { first_began.arrive(), both_began.arrive_and_wait(); });
        first_began.wait();
        second = launch([&] { both_began.arrive_and_wait(); });
      });
      if (!for_all) {
        EXPECT_TRUE(second.wait_for(std::chrono::hours(1)));
      }
      wait_for_tasks();
    });
  }
}

TEST(host_resources, a_continuation_that_no_thread_can_run_is_not_lost) {
  if (!owns_task_threads()) GTEST_SKIP() << not_ours;
  in_child({}, [] {
    future<void> first = launch([] {});
    wait_for_tasks();
    release_threads();
    with_thread_limit(0, [&] {
      try {
        EXPECT_EQ(first.then([] { return 5; }).get(), 5);
      } catch (const std::system_error&) {
        EXPECT_TRUE(first.valid());
      }
    });
    wait_for_tasks();
  });
}

/// Runs `attempt` from cold pools with its first allocation failing, then its second, and so on
/// until none does. `check` learns whether it returned or threw std::bad_alloc.
void fail_each_allocation(action attempt, function_ref<void(bool)> check) {
  // libomp does not survive running out of memory during its own one-time set-up.
  if (!owns_loop_threads()) parallel_for(0, 2, fixed(), chunk_log());
  bool failed = true;
  for (long allowed = 0; failed; ++allowed) {
    SCOPED_TRACE(std::to_string(allowed) + " allocations allowed");
    release_threads();
    bool returned = false;
    failed = with_allocation_limit(allowed, [&] {
      try {
        attempt();
        returned = true;
      } catch (const std::bad_alloc&) {
        returned = false;
      }
    });
    wait_for_tasks();
    EXPECT_TRUE(returned || failed);
    check(returned);
  }
}

TEST(host_resources, a_loop_without_memory_does_all_its_work_or_throws) {
  for (const bool reducing : {false, true}) {
    in_child({"PARLANE_NUM_THREADS=4"}, [reducing] {
      std::atomic<index_t> done{0};
      const auto fold = [&](index_t b, index_t e, index_t) { return done += e - b, e - b; };
      const auto attempt = [&] {
        const context_registration registration = register_host_flag();
        const stop_source source;
        const options opts = options().grain(1).stop(source.get_token());
        if (reducing) {
          EXPECT_EQ(parallel_reduce(0, 500, opts, index_t{0}, fold, std::plus<>()), 500);
        } else {
          parallel_for(0, 500, opts, [&](index_t b, index_t e) { fold(b, e, 0); });
        }
      };
      fail_each_allocation(attempt, [&](bool returned) {
        EXPECT_TRUE(done.exchange(0) == 500 || !returned);
        EXPECT_FALSE(in_parallel_region());
      });
      expect_loops_work();
    });
  }
}

TEST(host_resources, a_task_without_memory_runs_or_is_refused) {
  for (const bool posting : {false, true}) {
    in_child({}, [posting] {
      std::atomic<int> ran{0};
      int accepted = 0;
      const auto task = [&] { ++ran; };
      const auto attempt = [&] {
        const context_registration registration = register_host_flag();
        try {
          future<void> first;
          posting ? post(task) : void(first = launch(task));
          ++accepted;
          if (!posting) first.then(task), ++accepted;
        } catch (const std::system_error&) {
          // The memory was for a thread.
          throw std::bad_alloc();
        }
      };
      fail_each_allocation(attempt, [&](bool) { EXPECT_EQ(ran, accepted); });
      EXPECT_GT(accepted, 0);
    });
  }
}

TEST(host_resources, workers_sleep_between_short_loops_20_ms_apart) {
  if (!owns_loop_threads()) GTEST_SKIP() << not_ours;
  in_child([] {
    set_num_threads(2);
    // Load on the machine can keep a worker waiting for a CPU, but not in every gap.
    int gaps_slept_in_a_row = 0;
    EXPECT_TRUE(eventually([&] {
      on_every_lane(2, [](int) {});
      pause_us(20000);
      gaps_slept_in_a_row = all_asleep("parlane-loop") ? gaps_slept_in_a_row + 1 : 0;
      return gaps_slept_in_a_row == 5;
    }));
  });
}

TEST(host_resources, alternating_small_and_large_loops_start_no_threads_once_warm) {
  in_child([] {
    set_num_threads(8);
    const auto alternate = [] {
      for (int round = 0; round < 10; ++round) {
        for (const int chunks : {2, 8}) {
          latch all_in(chunks);
          parallel_for(0, chunks, round % 2 == 0 ? fixed() : balanced().grain(1),
                       [&](index_t, index_t) { all_in.arrive_and_wait(); });
        }
      }
    };
    alternate();
    EXPECT_EQ(threads_started_during(alternate), 0);
  });
}

}  // namespace
}  // namespace parlane_test
