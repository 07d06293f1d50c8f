// Whose threads run the bodies on the native backend, and how they wait.
#include "support/os_linux.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr const char* loop_workers = "parlane-loop-";

TEST(native_backend, bodies_run_on_parlanes_own_workers) {
  EXPECT_STREQ(backend_name(), "native");
  for_each_count([](int count) {
    on_every_lane(
        count, [](int lane) { EXPECT_EQ(contains(own_thread_name(), loop_workers), lane != 0); });
  });
}

TEST(native_backend, posted_tasks_run_on_the_loop_workers) {
  post([] { EXPECT_PRED2(contains, own_thread_name(), loop_workers); });
  in_a_task([] { EXPECT_EQ(contains(own_thread_name(), loop_workers), PARLANE_SINGLE_POOL == 1); });
}

TEST(native_backend, loops_in_tasks_share_the_helpers_of_other_loops) {
  in_child([] {
    on_every_lane(4, [](int) {});
    in_a_task([] { on_every_lane(3, [](int) {}); });
    EXPECT_EQ(os_threads(loop_workers).size(), 3U);
  });
}

bool workers_fall_asleep() {
  return eventually([] { return all_asleep(loop_workers); });
}

/// Whether a worker is still awake long after the usual spin would have ended.
bool workers_stay_awake() {
  pause_us(50000);
  return eventually([] { return !all_asleep(loop_workers); });
}

TEST(settings_waiting, idle_workers_fall_asleep) {
  for (const wait_policy policy : {wait_policy::automatic, wait_policy::passive}) {
    set_wait_policy(policy);
    on_every_lane(8, [](int) {});
    EXPECT_TRUE(workers_fall_asleep());
  }
}

TEST(settings_waiting, the_active_policy_keeps_workers_awake_until_it_is_changed) {
  in_child({"PARLANE_WAIT_POLICY=active"}, [] {
    if (get_num_threads() < 2) return;  // A worker without a CPU of its own must not spin.
    on_every_lane(2, [](int) {});
    EXPECT_TRUE(workers_stay_awake());
    set_wait_policy(wait_policy::passive);
    EXPECT_TRUE(workers_fall_asleep());
  });
}

TEST(settings_waiting, a_guard_keeps_workers_awake_until_the_last_one_ends) {
  in_child([] {
    if (get_num_threads() < 2) return;  // A worker without a CPU of its own must not spin.
    {
      const keep_awake outer;
      {
        const keep_awake inner;
        on_every_lane(2, [](int) {});
      }
      EXPECT_TRUE(workers_stay_awake());
    }
    EXPECT_TRUE(workers_fall_asleep());
  });
}

}  // namespace
}  // namespace parlane_test
