// Whose threads run the bodies on the OpenMP backend.
#include <omp.h>

#include <set>

#include "support/support.hpp"

namespace parlane_test {
namespace {

TEST(openmp_backend, bodies_run_on_an_openmp_team) {
  EXPECT_STREQ(backend_name(), "openmp");
  for_each_count(
      [](int count) {
        std::vector<int> members(count);
        on_every_lane(count, [&](int lane) {
          EXPECT_TRUE(omp_in_parallel());
          members[lane] = omp_get_thread_num();
        });
        EXPECT_EQ(members[0], 0);
        EXPECT_EQ(std::set<int>(members.begin(), members.end()).size(), members.size());
      },
      2);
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
