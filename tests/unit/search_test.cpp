#include <gtest/gtest.h>

#include <array>
#include <parlane/detail/search.hpp>
#include <parlane/tune_grain.hpp>

namespace parlane::detail {
namespace {

/// Three settings whose times are made up. Each turn of a setting is `jitter` percent slower than
/// its last, in a cycle of three.
struct made_up {
  std::array<std::int64_t, 3> nanos;
  std::array<int, 3> jitter{};
  std::array<int, 3> turns{};
  int last = -1;
  std::array<double, 3> seconds{};

  search_result search() {
    const int preferred[] = {2, 1, 0};
    const auto run = [](void* self, int setting, index_t times) {
      auto& all = *static_cast<made_up*>(self);
      if (std::exchange(all.last, setting) != setting) ++all.turns[setting];
      return times * all.nanos[setting] * (100 + all.turns[setting] % 3 * all.jitter[setting]) /
             100;
    };
    return run_search({3, preferred, this, run}, 1000, seconds.data());
  }
};

TEST(search, takes_the_most_preferred_within_five_percent) {
  made_up times{{100000, 104000, 106000}};
  const search_result found = times.search();
  EXPECT_EQ(found.best, 1);
  EXPECT_TRUE(found.complete);
  EXPECT_FALSE(found.noisy);
  EXPECT_DOUBLE_EQ(times.seconds[2], 106e-6);
}

TEST(search, is_noisy_if_the_best_or_most_settings_vary) {
  const auto is_noisy = [](std::array<int, 3> jitter) {
    return made_up{{100000, 200000, 300000}, jitter}.search().noisy;
  };
  EXPECT_FALSE(is_noisy({2, 2, 2}));
  EXPECT_FALSE(is_noisy({0, 0, 20}));
  EXPECT_TRUE(is_noisy({20, 0, 0}));
  EXPECT_TRUE(is_noisy({0, 20, 20}));
}

TEST(tuning_result, binds_a_name_to_each_member) {
  tuning_result result{{2, 8, 0.5}, {{1, 16, 1}}, true};
  auto& [best, curve, complete, noisy] = result;
  EXPECT_EQ(&best, &result.best);
  EXPECT_EQ(&curve, &result.curve);
  EXPECT_EQ(&complete, &result.complete);
  EXPECT_EQ(&noisy, &result.noisy);
}

}  // namespace
}  // namespace parlane::detail
