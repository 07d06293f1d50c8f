// What the contract says is free: no thread, no allocation, no shared write.
#include "support/faults.hpp"
#include "support/os_linux.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr auto do_nothing = [](index_t, index_t) {};
constexpr auto count_items = [](index_t b, index_t e, index_t sum) { return sum + e - b; };

/// Runs every loop of the inline path, and returns the sum of two reductions of 100 items.
index_t run_inline_loops() {
  parallel_for(0, 100, 100, do_nothing);
  parallel_for(0, 1, do_nothing);
  parallel_for(0, 100, fixed().grain(100).threads(4), do_nothing);
  parallel_for(0, 100, options().threads(1), do_nothing);
  const index_t within_grain = parallel_reduce(0, 100, 100, index_t{0}, count_items, std::plus<>());
  const scoped_threads one(1);
  parallel_for(0, 100, 1, do_nothing);
  return within_grain + parallel_reduce(0, 100, 1, index_t{0}, count_items, std::plus<>());
}

TEST(harness, sees_the_librarys_allocations_and_threads) {
  in_child([] {
    EXPECT_GT(allocations_during([] { const stop_source source; }), 0);
    EXPECT_GT(threads_started_during([] { on_every_lane(2, [](int) {}); }), 0);
  });
}

TEST(L2_inline_path, starts_no_thread_and_allocates_nothing) {
  in_child([] {
    set_num_threads(4);
    const auto loops = [] { EXPECT_EQ(allocations_during([] { run_inline_loops(); }), 0); };
    EXPECT_EQ(threads_started_during(loops), 0);
    on_threads(1, [&](int) { loops(); });
  });
}

// Taking a lock is a write too.
TEST(L2_inline_path, writes_to_no_global_variable) {
  in_child([] {
    set_num_threads(4);
    const context_registration registration = register_host_flag();
    run_inline_loops();
    index_t sum = 0;
    with_library_read_only([&] { sum = run_inline_loops(); });
    EXPECT_EQ(sum, 200);
  });
}

void expect_no_allocation_once_warm(action loops) {
  for_each_count([&](int count) {
    // Warm means that as many loops have been open at once before.
    latch all_nested(count);
    on_every_lane(count, [&](int) {
      parallel_for(0, 2, fixed(), [&](index_t b, index_t) {
        if (b == 0) all_nested.arrive_and_wait();
      });
    });
    for (int round = 0; round < 10; ++round) loops();
    const auto warm_loops = [&] {
      for (int round = 0; round < 50; ++round) loops();
    };
    EXPECT_EQ(allocations_during(warm_loops), 0);
  });
}

TEST(L6_warm_loops, allocate_nothing) {
  const stop_source source;
  expect_no_allocation_once_warm([&] {
    parallel_for(0, 1000, 1, do_nothing);
    parallel_for(0, 1000, do_nothing);
    parallel_for(0, 1000, fixed().name("warm"), do_nothing);
    parallel_for(0, 1000, options().stop(source.get_token()).poll([] { return false; }),
                 do_nothing);
    parallel_for(0, 4, 1, [](index_t, index_t) { parallel_for(0, 100, 1, do_nothing); });
  });
}

TEST(L6_warm_loops, allocate_nothing_to_reduce) {
  expect_no_allocation_once_warm(
      [] { EXPECT_EQ(parallel_reduce(0, 1000, 1, index_t{0}, count_items, std::plus<>()), 1000); });
}

TEST(L6_warm_loops, allocate_nothing_for_a_context) {
  const context_registration registration = register_host_flag();
  expect_no_allocation_once_warm([] { parallel_for(0, 1000, 1, do_nothing); });
}

TEST(settings_threads, none_starts_before_the_first_parallel_call) {
  in_child([] {
    const auto everything_else = [] {
      EXPECT_GE(get_num_threads(), 1);
      set_num_threads(8);
      set_num_interop_threads(8);
      set_wait_policy(wait_policy::active);
      set_stack_size(1 << 20);
      const keep_awake awake;
      const scoped_threads scope(4);
      const context_registration registration = register_host_flag();
      EXPECT_EQ(chunk_count(0, 100, fixed()), 4);
      expect_info("backend: ");
      parallel_for(0, 0, 1, do_nothing);
      run_inline_loops();
      wait_for_tasks();
      release_threads();
    };
    EXPECT_EQ(threads_started_during(everything_else), 0);
    EXPECT_TRUE(os_threads("parlane").empty());
  });
}

TEST(T1_inter_op_pool, starts_with_the_first_task) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "a single pool has no inter-op threads of its own";
  in_child([] {
    on_every_lane(3, [](int) {});
    EXPECT_TRUE(os_threads("parlane-task").empty());
    in_a_task([] { EXPECT_PRED2(contains, own_thread_name(), "parlane-task-"); });
  });
}

TEST(T1_launching, makes_progress_on_one_cpu_with_nobody_waiting) {
  on_one_cpu([] {
    in_child({stock_runtime}, [] {
      std::atomic<int> ran{0};
      post([&] { ++ran; });
      launch([&] { ++ran; });
      EXPECT_TRUE(eventually([&] { return ran == 2; }));
    });
  });
}

TEST(settings_threads, release_ends_every_idle_worker) {
  in_child([] {
    for (int round = 0; round < 3; ++round) {
      on_every_lane(4, [](int) {});
      in_a_task([] {});
      wait_for_tasks();
      release_threads();
      // The kernel lists a thread for a moment after it has been joined.
      EXPECT_TRUE(eventually([] { return os_threads("parlane").empty(); }));
    }
  });
}

TEST(settings_threads, release_ends_a_worker_that_is_still_starting) {
  in_child([] {
    // No hook can hold a worker there, so this relies on numbers: about 1 round in 200 meets one.
    for (int round = 0; round < 1000; ++round) {
      launch([] {});
      wait_for_tasks();
      release_threads();
      ASSERT_TRUE(eventually([] { return os_threads("parlane").empty(); }));
    }
  });
}

TEST(settings_threads, nothing_is_pinned) {
  const std::vector<int> cpus = allowed_cpus();
  on_every_lane(4, [&](int) { EXPECT_EQ(allowed_cpus(), cpus); });
  in_a_task([&] { EXPECT_EQ(allowed_cpus(), cpus); });
}

}  // namespace
}  // namespace parlane_test
