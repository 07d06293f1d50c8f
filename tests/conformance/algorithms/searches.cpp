// The searches, the counts and the extremes.
#include <cmath>
#include <deque>

#include "items.hpp"

namespace parlane_test {
namespace {

TEST(A5_searches, give_what_the_standard_library_does) {
  for_each_seed(200, [](random_source& random, int) {
    const records in = random_records_up_to(random, 14);
    const std::deque<record> items(in.begin(), in.end());
    const auto first = items.begin();
    const auto last = items.end();
    const options opts = random_grain(random);
    const index_t limit = random.magnitude(12) - 1;
    const auto is_high = [&](const record& item) { return item.first >= limit; };
    EXPECT_EQ(parallel_find_if(first, last, opts, is_high), std::find_if(first, last, is_high));
    EXPECT_EQ(parallel_any_of(first, last, opts, is_high), std::any_of(first, last, is_high));
    EXPECT_EQ(parallel_all_of(first, last, opts, is_high), std::all_of(first, last, is_high));
    EXPECT_EQ(parallel_count_if(first, last, opts, is_high), std::count_if(first, last, is_high));
    const auto order = by_key(&record::first);
    EXPECT_EQ(parallel_min_element(first, last, opts, order), std::min_element(first, last, order));
    EXPECT_EQ(parallel_max_element(first, last, opts, order), std::max_element(first, last, order));
    EXPECT_EQ(parallel_minmax_element(first, last, opts, order),
              std::minmax_element(first, last, order));
  });
}

TEST(A5_searches, a_nan_hides_no_extreme_wherever_a_block_starts) {
  std::vector<double> values(1000, 5);
  for (int i = 10; i < 1000; i += 10) values[i] = std::nan("");
  values[503] = 1;
  values[707] = 9;
  const options opts = options().grain(10);
  EXPECT_EQ(parallel_min_element(values.begin(), values.end(), opts) - values.begin(), 503);
  EXPECT_EQ(parallel_max_element(values.begin(), values.end(), opts) - values.begin(), 707);
  const auto both = [&] { return parallel_minmax_element(values.begin(), values.end()); };
  values.assign(1000, 5);
  values[10] = 9;
  values[100] = std::nan("");
  const auto expected = both();
  for_each_count([&](int) { EXPECT_EQ(both(), expected); });
}

TEST(A6_find, tests_each_item_at_most_once_and_ends_soon_after_the_match) {
  for_each_count([](int) {
    for (const index_t match : {0, 100, 5000, 300000}) {
      std::atomic<index_t> calls{0};
      const auto is_match = [&](index_t i) { return ++calls, i >= match; };
      EXPECT_EQ(*parallel_find_if(counting_iterator{0}, {INT64_MAX}, is_match), match);
      EXPECT_GT(calls, match);
      EXPECT_LT(calls, 2 * match + 100000);
    }
    EXPECT_EQ(*parallel_find_if(counting_iterator{0}, {INT64_MAX}, options().grain(INT64_MAX),
                                [](index_t i) { return i == 1000; }),
              1000);
    std::atomic<index_t> calls{0};
    EXPECT_FALSE(
        parallel_any_of(counting_iterator{0}, {99999}, [&](index_t) { return ++calls < 0; }));
    EXPECT_EQ(calls, 99999);
  });
}

TEST(A6_find, others_do_not_run_far_ahead_of_a_lane_that_stalls_on_the_match) {
  constexpr index_t match = 400;
  std::atomic<index_t> calls{0};
  const auto is_match = [&](index_t i) {
    ++calls;
    // Slow items keep each block at one item, so the count below holds at any machine's speed.
    pause_us(i == match ? 150000 : 150);
    return i == match;
  };
  EXPECT_EQ(*parallel_find_if(counting_iterator{0}, {INT64_MAX}, options().threads(4), is_match),
            match);
  EXPECT_LT(calls, 5 * match / 2);
}

/// Searches two items, of which the second is tested to its end first.
index_t find_backwards(function_ref<bool(index_t)> is_match) {
  latch second_done;
  const auto in_turn = [&](index_t i) {
    if (i == 0) second_done.wait();
    const detail::unless_dismissed at_end([&] { second_done.arrive(); });
    return is_match(i);
  };
  return *parallel_find_if(counting_iterator{0}, {2}, options().threads(2), in_turn);
}

TEST(A6_find, the_first_match_or_exception_wins_whichever_is_met_first) {
  EXPECT_EQ(find_backwards([](index_t) { return true; }), 0);
  EXPECT_EQ(find_backwards([](index_t i) { return i == 0 ? true : throw failure{1}; }), 0);
  EXPECT_EQ(failure_from(
                [] { find_backwards([](index_t i) { return i == 1 ? true : throw failure{0}; }); }),
            0);
  EXPECT_EQ(failure_from([] {
              find_backwards([](index_t i) -> bool { throw failure{static_cast<int>(i)}; });
            }),
            0);
}

}  // namespace
}  // namespace parlane_test
