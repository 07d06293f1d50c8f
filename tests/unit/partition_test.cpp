#include "core/loops/partition.hpp"

#include <gtest/gtest.h>

#include <parlane/detail/reduction.hpp>
#include <random>

#include "core/loops/pacer.hpp"

namespace parlane::core {
namespace {

__extension__ using wide = unsigned __int128;

wide ceiling(wide n, wide by) { return (n + by - 1) / by; }

/// Values of every magnitude, and often next to a power of two.
std::uint64_t any_size(std::mt19937_64& random) {
  const std::uint64_t power = std::uint64_t{1} << (random() % 64);
  const std::uint64_t candidates[] = {power, power + 1, power - 1, 2 * power - 1, random() % power};
  return std::max<std::uint64_t>(candidates[random() % 5], 1);
}

TEST(partition, fixed_cuts_match_wide_arithmetic) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 100000; ++i) {
    const std::uint64_t n = any_size(random);
    const std::uint64_t grain = any_size(random);
    const std::uint64_t align = i % 2 == 0 ? 1 : any_size(random);
    const int count = static_cast<int>(random() % 4096) + 1;
    const wide length =
        ceiling(ceiling(n, std::min<wide>(count, ceiling(n, grain))), align) * align;
    const division cuts = fixed_division(n, grain, align, count);
    ASSERT_TRUE(cuts.unit == std::min<wide>(length, n) && cuts.units == ceiling(n, length))
        << n << " " << grain << " " << align << " " << count;
  }
}

TEST(partition, balanced_units_cover_the_range_and_respect_grain_and_alignment) {
  std::mt19937_64 random(2);
  for (int i = 0; i < 100000; ++i) {
    const std::uint64_t n = any_size(random);
    const std::uint64_t grain = any_size(random);
    const std::uint64_t align = i % 2 == 0 ? 1 : any_size(random);
    const division cuts = balanced_division(n, aligned_grain(n, grain, align));
    ASSERT_TRUE(cuts.units == ceiling(n, cuts.unit) && cuts.units <= max_units)
        << n << " " << grain;
    ASSERT_TRUE(cuts.units == 1 || (cuts.unit % grain == 0 && cuts.unit % align == 0)) << n;
    ASSERT_TRUE(align != 1 || cuts.unit <= grain || cuts.units > max_units / 2) << "too coarse";
  }
}

TEST(partition, homes_are_never_empty_and_cover_the_units) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 20000; ++i) {
    const auto units = static_cast<std::uint32_t>(any_size(random) % max_units + 1);
    const auto done = static_cast<std::uint32_t>(i % 2 == 0 ? 0 : random() % units);
    const int homes = static_cast<int>(random() % std::min(units - done, 130U)) + 1;
    const home_layout layout = lay_out_homes(units, done, homes, random() % 3 * (random() % units));
    ASSERT_GT(layout.split, done);
    ASSERT_EQ(layout.start_of(homes), units);
    for (int index = 0; index < homes; ++index) {
      const span home = layout.home(index);
      ASSERT_LT(home.first, home.last) << units << " " << done << " " << homes;
      ASSERT_EQ(layout.home_of(home.first), index);
      ASSERT_EQ(layout.home_of(home.last - 1), index);
    }
  }
}

TEST(partition, every_pace_claims_something_and_stays_inside_its_span) {
  std::mt19937_64 random(4);
  for (int i = 0; i < 4000; ++i) {
    const auto first = static_cast<std::uint32_t>(random() % 1000);
    span left{first, first + 1 + static_cast<std::uint32_t>(random() % 5000)};
    pacer pace(static_cast<core::pace>(i % 4), static_cast<std::uint32_t>(random() % 3000) + 1);
    for (pace.start_clock(); !left.empty();) {
      const std::uint32_t cut = pace.cut(left);
      ASSERT_TRUE(left.first < cut && cut <= left.last) << left.first << " " << cut;
      pace.finished(cut - left.first);
      left.first = cut;
    }
  }
}

TEST(partition, reduction_trees_split_at_powers_of_two) {
  for (int shift = 1; shift < 64; ++shift) {
    const std::uint64_t power = std::uint64_t{1} << shift;
    EXPECT_EQ(detail::left_leaves(power), power / 2);
    EXPECT_EQ(detail::left_leaves(power + 1), power);
    EXPECT_EQ(default_leaf(power), std::uint64_t{1} << (shift / 2));
    EXPECT_EQ(default_leaf(power - 1), std::uint64_t{1} << ((shift - 1) / 2));
  }
}

}  // namespace
}  // namespace parlane::core
