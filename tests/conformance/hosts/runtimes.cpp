// Hosts that use OpenMP and oneTBB themselves, whichever backend parlane has.
#include <omp.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "support/fork.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;

int hosts_team_size() {
  int size = 0;
#pragma omp parallel
#pragma omp single
  size = omp_get_num_threads();
  return size;
}

std::vector<std::size_t> hosts_settings() {
  const auto number = [](int value) { return static_cast<std::size_t>(value); };
  return {number(omp_get_max_threads()),
          number(omp_get_dynamic()),
          number(omp_get_max_active_levels()),
          number(hosts_team_size()),
          number(tbb::this_task_arena::max_concurrency()),
          tbb::global_control::active_value(parallelism),
          tbb::global_control::active_value(tbb::global_control::thread_stack_size)};
}

TEST(host_counts, no_call_changes_the_hosts_openmp_or_tbb_settings) {
  in_child([] {
    omp_set_num_threads(3);
    const tbb::global_control limit(parallelism, 5);
    const std::vector<std::size_t> before = hosts_settings();
    ASSERT_EQ(before[3], 3U);
    set_stack_size(16 << 20);
    set_wait_policy(wait_policy::passive);
    for_each_count([&](int count) {
      set_num_interop_threads(count);
      EXPECT_EQ(hosts_settings(), before);
      const scoped_threads scope(count + 1);
      const keep_awake awake;
      const context_registration registration = register_host_flag();
      expect_loops_work();
      parallel_for(0, 7, options().threads(7), [](index_t, index_t) { expect_loops_work(); });
      in_a_task([] { expect_loops_work(); });
      post(expect_loops_work);
      wait_for_tasks();
      expect_info("backend: ");
      release_threads();
      EXPECT_EQ(hosts_settings(), before);
    });
  });
}

TEST(host_counts, the_hosts_openmp_count_does_not_change_parlanes) {
  in_child({"OMP_NUM_THREADS=5"}, [] {
    omp_set_num_threads(3);
    EXPECT_EQ(get_num_threads(), 5);
    expect_loops_work();
  });
}

TEST(host_coverage, loops_inside_a_cancelled_task_group_do_the_whole_range) {
  in_child([] {
    for_each_count([](int) {
      tbb::task_group group;
      latch posted;
      const auto status = group.run_and_wait([&] {
        group.cancel();
        expect_loops_work();
        in_a_task([] { expect_loops_work(); });
        post([&] { posted.arrive(); });
      });
      EXPECT_EQ(status, tbb::canceled);
      posted.wait();
    });
    on_every_lane(std::min(2, tbb::this_task_arena::max_concurrency()), [](int) {});
  });
}

TEST(host_nesting, loops_inside_the_hosts_openmp_region_are_not_in_a_region) {
  in_child([] {
    set_num_threads(4);
#pragma omp parallel num_threads(3)
    {
      EXPECT_FALSE(in_parallel_region());
      EXPECT_EQ(get_thread_num(), 0);
      expect_loops_work();
    }
  });
}

TEST(host_nesting, loops_inside_the_hosts_full_arena_finish) {
  in_child([] {
    set_num_threads(4);
    tbb::task_arena arena(2);
    arena.execute([] {
      tbb::task_group group;
      for (int i = 0; i < 16; ++i) group.run([] { expect_loops_work(); });
      group.wait();
    });
  });
}

TEST(host_nesting, bodies_may_use_openmp_and_tbb) {
  in_child([] {
    set_num_threads(4);
    std::atomic<int> visits{0};
    parallel_for(0, 8, fixed(), [&](index_t b, index_t e) {
      const int lane = get_thread_num();
#pragma omp parallel for num_threads(2)
      for (index_t i = b; i < e; ++i) ++visits;
      tbb::task_group group;
      for (index_t i = b; i < e; ++i) group.run([&] { pause_us(500), ++visits; });
      group.wait();
      EXPECT_EQ(get_thread_num(), lane);
    });
    EXPECT_EQ(visits, 16);
  });
}

TEST(host_fork, after_only_the_host_has_used_its_runtimes) {
  in_child([] {
    omp_set_num_threads(3);
    ASSERT_EQ(hosts_team_size(), 3);
    const tbb::global_control limit(parallelism, 2);
    latch ran;
    tbb::task_arena arena(2);
    arena.enqueue([&] { ran.arrive(); });
    ran.wait();
    in_fork([] {
      on_every_lane(3, [](int) {});
      for_each_count([](int) { in_a_task([] { expect_loops_work(); }), expect_loops_work(); });
    });
  });
}

}  // namespace
}  // namespace parlane_test
