// How memory, submissions and a thread's own work grow with the count, the depth and the calls.
#include <parlane/parlane.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "support/faults.hpp"
#include "support/machine.hpp"
#include "support/sanitizers.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr auto do_nothing = [](index_t, index_t) {};

long bytes_kept_by(action work) {
  const long before = live_heap_bytes();
  work();
  return live_heap_bytes() - before;
}

TEST(memory, finished_tasks_are_freed_while_the_only_worker_is_busy) {
  in_child([] {
    set_num_interop_threads(1);
    in_a_task([] {
      const auto launch_and_get = [] {
        for (int i = 0; i < 30000; ++i) ASSERT_EQ(launch([i] { return i; }).get(), i);
      };
      EXPECT_LT(bytes_kept_by(launch_and_get), 1 << 20);
    });
  });
}

TEST(memory, of_large_tasks_that_other_threads_ran_is_given_back) {
  in_child([] {
    set_num_threads(2);
    static const std::array<char, 1 << 16> capture{};
    const long kept = bytes_kept_by([] {
      task_group group;
      latch all_ran(100);
      while_task_threads_are_held([&] {
        for (int i = 0; i < 100; ++i) {
          group.run([&all_ran, copy = capture] {
            EXPECT_EQ(copy[0], 0);
            all_ran.arrive();
          });
        }
      });
      all_ran.wait();
      group.wait();
      release_threads();
    });
    EXPECT_LT(kept, 1 << 20);
  });
}

// As when each request has a pool of its own, which discards its queue when it ends.
TEST(memory, executors_that_drop_their_items_leave_nothing_behind) {
  in_child([] {
    set_num_threads(8);
    int dropped = 0;
    const auto requests = [&] {
      for (int i = 0; i < 1000; ++i) {
        const scoped_executor own({7, [&](work_item) { ++dropped; }}, executor_use::loops);
        parallel_for(0, 8, fixed(), do_nothing);
      }
    };
    requests();
    EXPECT_LT(bytes_kept_by(requests), 16000);
    EXPECT_GE(dropped, 2000);
  });
}

TEST(memory, of_nested_loops_is_linear_in_the_count) {
  if (!owns_loop_threads()) GTEST_SKIP() << "other runtimes do not lend so many threads";
  in_child([] {
    const scoped_executor own_threads{executor()};
    constexpr int count = 256;
    const long kept = bytes_kept_by([] {
      latch all_nested(count);
      on_every_lane(count, [&](int) {
        parallel_for(0, 2, fixed(), [&](index_t b, index_t) {
          if (b == 0) all_nested.arrive_and_wait();
        });
      });
      release_threads();
    });
    EXPECT_LT(kept, count * 8192);
  });
}

TEST(memory, of_a_reduction_with_large_partials_is_given_back) {
  if (sizeof(void*) < 8) GTEST_SKIP() << "partials in C are at most 64 KiB there";
  in_child([] {
    set_num_threads(8);
    std::vector<char> bins(2 << 20);
    const long kept = bytes_kept_by([&] {
      const auto fold = [](void*, int64_t, int64_t, void*) { return 0; };
      const auto combine = [](void*, void*, const void*) { return 0; };
      EXPECT_EQ(parlane_parallel_reduce(0, 32, 1, bins.data(), bins.size(), fold, combine, nullptr),
                0);
      release_threads();
    });
    EXPECT_LT(kept, 2 << 20);
  });
}

TEST(large_machine, a_cheap_loop_returns_to_its_caller_after_slow_calls) {
  if (!owns_loop_threads()) GTEST_SKIP() << "other runtimes would believe in the CPUs too";
  if (under_thread_sanitizer || under_address_sanitizer ||
      std::getenv("MESON_EXE_WRAPPER") != nullptr) {
    GTEST_SKIP() << "no loop is cheap under a sanitizer or an emulator";
  }
  in_child([] {
    pretend_cpus(64);
    bool was_offered = false;
    const scoped_executor full({63, [&](work_item) { return was_offered = true, false; }});
    const auto offered_among = [&](int loops, bool slow) {
      int offered = 0;
      for (; loops > 0; --loops) {
        parallel_for(0, 4096, [slow](index_t b, index_t e) {
          if (slow) pause_us(e - b);
        });
        offered += std::exchange(was_offered, false) ? 1 : 0;
      }
      return offered;
    };
    for (const int count : {2, 64}) {
      set_num_threads(count);
      EXPECT_GT(offered_among(3, true), 0);
      // A caller that loses its CPU makes a cheap loop look heavy, so one calm batch is enough.
      EXPECT_TRUE(eventually([&] { return offered_among(2000, false) < 1000; })) << count;
    }
  });
}

TEST(large_machine, the_cost_of_absent_helpers_is_linear_in_the_count) {
  if (!owns_loop_threads()) GTEST_SKIP() << "other runtimes would believe in the CPUs too";
  in_child([] {
    pretend_cpus(2048);
    const scoped_executor full({2047, [](work_item) { return false; }});
    // As many chunks in all, so both take long enough to be measured by a coarse clock.
    const auto cost_at = [](int count) {
      return least_cpu_time(5, [count] {
        for (int chunks = 0; chunks < 16 * 2048; chunks += count) {
          parallel_for(0, count, fixed().threads(count), do_nothing);
        }
      });
    };
    // A quadratic cost makes the ratio near 64.
    const long long small = cost_at(32);
    EXPECT_LE(cost_at(2048), 8 * small + 1000000);
  });
}

void descend(int depth, bool calls_wait) {
  if (depth == 0) return;
  task_group group;
  group.run([=] { descend(depth - 1, calls_wait); });
  if (calls_wait) group.wait();
}

TEST(task_group, destructor_is_as_cheap_as_wait_at_any_depth) {
  if (PARLANE_SINGLE_POOL) GTEST_SKIP() << "the threads of a single pool cannot all be held";
  while_task_threads_are_held([] {
    const long long waited = least_cpu_time(3, [] { descend(1500, true); });
    EXPECT_LE(least_cpu_time(3, [] { descend(1500, false); }), 10 * waited + 20000000);
  });
}

}  // namespace
}  // namespace parlane_test
