// Whose threads run the bodies on the OpenMP backend.
#include <omp.h>

#include <set>

#include "support/sanitizers.hpp"
#include "support/support.hpp"

#if defined(__linux__)
#include "support/os_linux.hpp"
#endif

namespace parlane_test {
namespace {

TEST(openmp_backend, bodies_run_on_an_openmp_team) {
  EXPECT_STREQ(backend_name(), "openmp");
  for_each_count(
      [](int count) {
        std::vector<int> members(count);
        on_every_lane(count, [&](int lane) {
          EXPECT_TRUE(omp_in_parallel());
          members[lane] = omp_get_ancestor_thread_num(1);
        });
        EXPECT_EQ(members[0], 0);
        EXPECT_EQ(std::set<int>(members.begin(), members.end()).size(), members.size());
      },
      2);
}

// A member that had to steal its item might find none while another thief carries it, and leave.
TEST(openmp_backend, each_member_starts_on_its_own_one_of_a_few_items) {
  for_each_count(
      [](int count) {
        on_threads(1, [count](int) {
          const auto run = [count](const options& opts, bool blocks) {
            latch all_in(count);
            parallel_for(0, count, opts, [&](index_t b, index_t) {
              if (!blocks) return;
              all_in.arrive_and_wait();
              EXPECT_EQ(get_thread_num(), b);
            });
          };
          run(options(), true);
          for (int call = 1; call <= 50; ++call) run(options().grain(1), call == 50);
        });
      },
      2);
}

TEST(openmp_backend, a_tasks_loop_leaves_no_team_behind) {
  in_a_task([] { on_every_lane(4, [](int) { EXPECT_EQ(omp_get_level(), 0); }); });
}

TEST(openmp_backend, a_release_does_not_wait_for_the_team_of_a_task) {
  set_num_threads(2);
  in_a_task([] {
    latch helped;
    parallel_invoke([&] { helped.wait(), release_threads(); }, [&] { helped.arrive(); });
  });
}

#if defined(__linux__)
TEST(openmp_backend, loops_open_no_team_while_the_process_has_lost_its_other_cpus) {
  const std::vector<int> all = allowed_cpus();
  if (all.size() < 2) GTEST_SKIP() << "it needs a CPU to lose";
  in_child([&] {
    set_num_threads(2);
    const auto opens_team = [] {
      std::atomic<bool> had_team{false};
      parallel_for(0, 8, 1, [&](index_t, index_t) {
        pause_us(20);
        if (omp_get_level() != 0) had_team = true;
      });
      return had_team.load();
    };
    const auto allow_everywhere = [](const std::vector<int>& cpus) {
      for (const os_thread& each : os_threads()) allow_cpus(cpus, each.id);
    };
    EXPECT_TRUE(opens_team());
    // The team has other CPUs still.
    allow_cpus({all.back()});
    for (int call = 0; call < 30; ++call) EXPECT_TRUE(opens_team());
    allow_everywhere({all.back()});
    EXPECT_TRUE(eventually([&] { return !opens_team(); }));
    EXPECT_EQ(get_num_threads(), 2);
    allow_everywhere(all);
    EXPECT_TRUE(eventually(opens_team));
  });
}
#endif

TEST(openmp_backend, a_cheap_loop_opens_a_team_only_if_it_turns_heavy) {
  set_num_threads(2);
  std::atomic<bool> had_team{false};
  long pause = 0;
  const auto body = [&](index_t, index_t) {
    if (pause != 0) pause_us(pause);
    if (omp_get_level() != 0) had_team = true;
  };
  const auto needs_team = [&] {
    had_team = false;
    parallel_for(0, 4, 1, body);
    return had_team.load();
  };
  if (under_address_sanitizer) GTEST_SKIP() << "no loop is cheap";
  EXPECT_TRUE(eventually([&] {
    for (int loop = 0; loop < 100; ++loop) needs_team();
    return !needs_team();
  }));
  pause = 1000;
  EXPECT_TRUE(needs_team());
}

TEST(openmp_backend, helpers_get_their_own_state_back) {
  const auto expect_untouched_team = [usual = float_fingerprint()] {
#pragma omp parallel num_threads(4)
    {
      EXPECT_EQ(float_fingerprint(), usual);
      EXPECT_EQ(host_flag(), 0);
      EXPECT_EQ(get_thread_num(), 0);
      EXPECT_FALSE(in_parallel_region());
    }
  };
  in_child([&] {
    // This starts the team, whose threads would otherwise inherit the mode below.
    expect_untouched_team();
    {
      const context_registration registration = register_host_flag();
      const flag_scope flag(5);
      const float_mode mode(FE_UPWARD, true);
      on_every_lane(4, [](int) { EXPECT_EQ(host_flag(), 5); });
    }
    expect_untouched_team();
  });
}

}  // namespace
}  // namespace parlane_test
