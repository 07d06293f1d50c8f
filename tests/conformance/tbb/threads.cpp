// Whose threads run the bodies on the oneTBB backend.
#include <tbb/global_control.h>
#include <tbb/task.h>

#include <cstdlib>

#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr auto parallelism = tbb::global_control::max_allowed_parallelism;

// oneTBB lends one thread per CPU unless told otherwise, and the suite needs eight anywhere. The
// limit is never withdrawn, since a forked child could not do that safely at exit.
[[maybe_unused]] const tbb::global_control* const volatile raised_limit =
    std::getenv("PARLANE_TEST_STOCK_RUNTIME") != nullptr ? nullptr
                                                         : new tbb::global_control(parallelism, 16);

bool in_a_tbb_task() { return tbb::task::current_context() != nullptr; }

TEST(tbb_backend, bodies_run_on_tbb_workers) {
  EXPECT_STREQ(backend_name(), "tbb");
  EXPECT_FALSE(in_a_tbb_task());
  for_each_count([](int count) {
    on_every_lane(count, [](int lane) { EXPECT_TRUE(lane == 0 || in_a_tbb_task()); });
  });
}

TEST(tbb_backend, posted_tasks_run_on_tbb_workers) {
  post([] { EXPECT_TRUE(in_a_tbb_task()); });
  in_a_task([] { EXPECT_EQ(in_a_tbb_task(), PARLANE_SINGLE_POOL == 1); });
}

TEST(tbb_backend, the_hosts_limit_bounds_the_helpers) {
  for (const int limit : {1, 2}) {
    in_child({stock_runtime}, [limit] {
      const tbb::global_control hosts(parallelism, limit);
      set_num_threads(8);
      gauge running;
      parallel_for(0, 8, fixed(), [&](index_t, index_t) {
        running.raise();
        pause_us(2000);
        running.lower();
      });
      EXPECT_LE(running.peak(), limit);
      expect_loops_work();
      latch ran;
      post([&] { ran.arrive(); });
      ran.wait();
    });
  }
}

}  // namespace
}  // namespace parlane_test
