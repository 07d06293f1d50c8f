// L1 to L4: how a range is cut.
#include <numeric>

#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr range extreme_ranges[] = {{INT64_MIN, INT64_MAX},
                                    {0, INT64_MAX},
                                    {INT64_MIN, 0},
                                    {-1, INT64_MAX},
                                    {INT64_MAX - 100, INT64_MAX},
                                    {INT64_MIN, INT64_MIN + 100}};
constexpr index_t extreme_grains[] = {1, 7, index_t{1} << 60, INT64_MAX - 1, INT64_MAX};

TEST(L1_exact_cover, every_form_covers_small_ranges) {
  for_each_count([](int) {
    for (const index_t n : {1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 63, 1000}) {
      const chunk_log logs[4];
      parallel_for(-3, n - 3, 2, logs[0]);
      parallel_for(-3, n - 3, logs[1]);
      parallel_for(-3, n - 3, options().name("cover"), logs[2]);
      parallel_for(-3, n - 3, fixed(), logs[3]);
      for (const chunk_log& log : logs) log.expect_cover(-3, n - 3);
    }
  });
}

TEST(L1_exact_cover, empty_and_reversed_ranges_make_no_call) {
  for_each_count([](int) {
    const chunk_log log;
    for (const range r : {range{0, 0}, {5, 4}, {INT64_MAX, INT64_MIN}, {INT64_MIN, INT64_MIN}}) {
      parallel_for(r.begin, r.end, 1, log);
      parallel_for(r.begin, r.end, log);
      parallel_for(r.begin, r.end, fixed().threads(2), log);
      EXPECT_EQ(chunk_count(r.begin, r.end, fixed()), 0);
    }
    EXPECT_TRUE(log.chunks().empty());
  });
}

TEST(L1_exact_cover, extreme_ranges_do_not_overflow) {
  for_each_count([](int) {
    for (const range r : extreme_ranges) {
      for (const index_t grain : extreme_grains) {
        const chunk_log log;
        parallel_for(r.begin, r.end, grain, log);
        log.expect_cover(r.begin, r.end, grain);
      }
      const chunk_log timed;
      parallel_for(r.begin, r.end, timed);
      timed.expect_cover(r.begin, r.end);
    }
  });
}

TEST(L1_exact_cover, bounds_and_grains_may_be_any_integer_type) {
  const chunk_log narrow;
  parallel_for(std::int8_t{-100}, std::uint8_t{200}, short{7}, narrow);
  narrow.expect_cover(-100, 200, 7);

  const chunk_log mixed;
  parallel_for(-1, std::size_t{50}, 4U, mixed);
  mixed.expect_cover(-1, 50, 4);

  const chunk_log largest;
  parallel_for(UINT32_MAX, std::uint64_t{INT64_MAX}, UINT64_MAX, largest);
  largest.expect_cover(UINT32_MAX, INT64_MAX, INT64_MAX);
}

TEST(L1_exact_cover, a_bound_above_int64_max_is_refused) {
  const chunk_log log;
  const std::uint64_t above = std::uint64_t{INT64_MAX} + 1;
  expect_refused("9223372036854775808", [&] { parallel_for(0, above, 1, log); });
  expect_refused("9223372036854775808", [&] { parallel_for(above, 0, log); });
  expect_refused("18446744073709551615", [&] { parallel_for(0, UINT64_MAX, fixed(), log); });
  expect_refused("9223372036854775808", [&] { return chunk_count(0, above, fixed()); });
  EXPECT_TRUE(log.chunks().empty());
}

TEST(L1_exact_cover, random_loops_touch_each_index_once) {
  for_each_seed(400, [](random_source& random, int) {
    const range r = random_range(random, 12);
    options opts = random.between(0, 1) == 0 ? balanced() : fixed();
    if (random.between(0, 3) != 0) opts = opts.grain(random.magnitude(8) - 1);
    if (random.between(0, 3) == 0) opts = opts.align(random.magnitude(6));
    if (random.between(0, 3) == 0) opts = opts.threads(random.between(1, 8));
    if (random.between(0, 3) == 0) opts = opts.poll([] { return false; });
    std::vector<int> visits(distance(r.begin, r.end));
    parallel_for(r.begin, r.end, opts, [&](index_t b, index_t e) {
      for (index_t i = b; i < e; ++i) ++visits[i - r.begin];
    });
    EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
  });
}

void expect_one_inline_call(const chunk_log& log, index_t begin, index_t end) {
  ASSERT_EQ(log.ranges(), (std::vector<range>{{begin, end}}));
  EXPECT_TRUE(log.all_on(this_thread()));
  EXPECT_FALSE(log.chunks()[0].in_region);
}

TEST(L2_inline_path, a_range_within_the_grain_is_one_call_on_the_caller) {
  for_each_count([](int) {
    for (const index_t n : {1, 63, 64}) {
      const chunk_log logs[4];
      parallel_for(10, 10 + n, 64, logs[0]);
      parallel_for(10, 10 + n, balanced().grain(64), logs[1]);
      parallel_for(10, 10 + n, fixed().grain(64), logs[2]);
      parallel_for(10, 10 + n, balanced().grain(64).threads(8), logs[3]);
      for (const chunk_log& log : logs) expect_one_inline_call(log, 10, 10 + n);
    }
  });
}

TEST(L2_inline_path, a_count_of_one_is_one_call_on_the_caller) {
  const chunk_log logs[5];
  parallel_for(0, 100000, options().threads(1), logs[0]);
  {
    const scoped_threads one(1);
    parallel_for(0, 100000, 1, logs[1]);
  }
  set_num_threads(1);
  parallel_for(0, 100000, 1, logs[2]);
  parallel_for(0, 100000, logs[3]);
  parallel_for(0, 100000, fixed().align(8), logs[4]);
  for (const chunk_log& log : logs) expect_one_inline_call(log, 0, 100000);
}

TEST(L2_inline_path, grain_zero_means_one) {
  const chunk_log single;
  parallel_for(0, 1, 0, single);
  expect_one_inline_call(single, 0, 1);

  const chunk_log log;
  parallel_for(0, 3, fixed().grain(0), log);
  EXPECT_EQ(log.ranges(), (std::vector<range>{{0, 1}, {1, 2}, {2, 3}}));
  EXPECT_EQ(parallel_reduce(0, 16, 0, std::string(), print_leaf, print_pair), model_tree(0, 16, 1));
}

TEST(L2_inline_path, a_negative_grain_is_refused_by_value) {
  const chunk_log log;
  expect_refused("-17", [&] { parallel_for(0, 100, -17, log); });
  expect_refused("-17", [&] { parallel_for(0, 0, -17, log); });
  expect_refused("-9223372036854775808", [&] { return options().grain(INT64_MIN); });
  expect_refused("-2",
                 [&] { return parallel_reduce(0, 9, -2, std::string(), print_leaf, print_pair); });
  EXPECT_TRUE(log.chunks().empty());
}

TEST(L2_inline_path, a_count_below_one_is_refused_by_value) {
  for (const int count : {0, -23, INT32_MIN}) {
    expect_refused(std::to_string(count), [&] { set_num_threads(count); });
    expect_refused(std::to_string(count), [&] { const scoped_threads guard(count); });
    expect_refused(std::to_string(count), [&] { return options().threads(count); });
  }
  EXPECT_EQ(get_num_threads(), 4);
}

TEST(L3_balanced_schedule, cuts_fall_on_multiples_of_the_grain) {
  for_each_seed(300, [](random_source& random, int) {
    const int bits = random.between(0, 3) == 0 ? 63 : 14;
    const range r = random_range(random, bits);
    const index_t grain = random.magnitude(bits);
    const chunk_log log;
    parallel_for(r.begin, r.end, grain, log);
    log.expect_cover(r.begin, r.end, grain);
  });
}

TEST(L3_balanced_schedule, cuts_respect_both_grain_and_alignment) {
  for_each_seed(200, [](random_source& random, int) {
    const range r = random_range(random, 16);
    const index_t grain = random.magnitude(5);
    const index_t align = random.magnitude(5);
    const chunk_log both;
    parallel_for(r.begin, r.end, options().grain(grain).align(align), both);
    both.expect_cover(r.begin, r.end, std::lcm(grain, align));
    const chunk_log timed;
    parallel_for(r.begin, r.end, options().align(align), timed);
    timed.expect_cover(r.begin, r.end, align);
  });
}

TEST(L3_balanced_schedule, a_common_multiple_beyond_64_bits_leaves_one_chunk) {
  const chunk_log log;
  parallel_for(INT64_MIN, INT64_MAX, options().grain(INT64_MAX).align(INT64_MAX - 1), log);
  EXPECT_EQ(log.ranges(), (std::vector<range>{{INT64_MIN, INT64_MAX}}));
}

/// Holds one lane in its first chunk until the others have done more than their even shares.
void expect_takeover(int count, int stuck_lane) {
  constexpr index_t n = 9600;
  const chunk_log log;
  std::atomic<index_t> done_by_others{0};
  latch stuck_lane_started;
  latch taken_over;
  parallel_for(0, n, 1, [&](index_t b, index_t e) {
    log(b, e);
    if (get_thread_num() == stuck_lane) {
      stuck_lane_started.arrive();
      taken_over.wait();
    } else {
      stuck_lane_started.wait();
      if ((done_by_others += e - b) > n - n / count) taken_over.arrive();
    }
  });
  log.expect_cover(0, n);
  EXPECT_GT(log.chunks().size(), static_cast<std::size_t>(count));
}

TEST(L3_balanced_schedule, helpers_take_over_from_a_stuck_caller) {
  for_each_count([](int count) { expect_takeover(count, 0); }, 2);
}

TEST(L3_balanced_schedule, others_take_over_from_a_stuck_helper) {
  for_each_count([](int count) { expect_takeover(count, count - 1); }, 2);
}

TEST(L3_balanced_schedule, without_a_grain_cheap_loops_stay_on_the_caller) {
  const keep_awake eager_helpers;
  on_every_lane(2, [](int) {});
  const auto mostly_inline = [] {
    int shared = 0;
    for (int round = 0; round < 50; ++round) {
      std::atomic<bool> helped{false};
      parallel_for(0, 16, [&](index_t, index_t) {
        if (get_thread_num() != 0) helped = true;
      });
      shared += helped ? 1 : 0;
    }
    return shared <= 2;
  };
  // A caller that loses its CPU makes a cheap loop look heavy, so one calm batch is enough.
  EXPECT_TRUE(eventually(mostly_inline));
}

TEST(L3_balanced_schedule, without_a_grain_two_heavy_items_run_side_by_side) {
  for_each_count(
      [](int) {
        // The same body is cheap at first, in case its past is used to judge it.
        for (const int cheap_rounds : {0, 20}) {
          for (int round = 0; round <= cheap_rounds; ++round) {
            latch both(2);
            parallel_for(0, 2, [&](index_t b, index_t e) {
              if (round < cheap_rounds) return;
              EXPECT_EQ(e - b, 1);
              both.arrive_and_wait();
            });
          }
        }
      },
      2);
}

std::vector<range> fixed_cuts(index_t begin, index_t end, const options& opts) {
  const chunk_log log;
  parallel_for(begin, end, opts.schedule(schedule::fixed), log);
  EXPECT_EQ(chunk_count(begin, end, opts), static_cast<int>(log.chunks().size()));
  return log.ranges();
}

TEST(L4_fixed_schedule, worked_examples) {
  using cuts = std::vector<range>;
  EXPECT_EQ(fixed_cuts(0, 10, fixed()), (cuts{{0, 3}, {3, 6}, {6, 9}, {9, 10}}));
  EXPECT_EQ(fixed_cuts(0, 9, fixed()), (cuts{{0, 3}, {3, 6}, {6, 9}}));
  EXPECT_EQ(fixed_cuts(0, 101, fixed().grain(100)), (cuts{{0, 51}, {51, 101}}));
  EXPECT_EQ(fixed_cuts(5, 105, fixed().align(16)),
            (cuts{{5, 37}, {37, 69}, {69, 101}, {101, 105}}));
  EXPECT_EQ(fixed_cuts(0, 100, fixed().align(128)), (cuts{{0, 100}}));
  EXPECT_EQ(fixed_cuts(0, 10, fixed().threads(2)), (cuts{{0, 5}, {5, 10}}));
}

void expect_fixed_loop(range r, index_t grain, index_t align, int count) {
  const options opts = fixed().grain(grain).align(align);
  const chunk_log log;
  parallel_for(r.begin, r.end, opts, log);
  log.expect_fixed(r.begin, r.end, grain, align, count);
  EXPECT_EQ(chunk_count(r.begin, r.end, opts), static_cast<int>(log.chunks().size()));
}

TEST(L4_fixed_schedule, random_loops_match_the_model) {
  for_each_seed(500, [](random_source& random, int count) {
    const int bits = random.between(0, 3) == 0 ? 63 : 9;
    const range r = random_range(random, bits);
    const index_t grain = random.magnitude(bits - 3) - 1;
    expect_fixed_loop(r, grain, random.between(0, 1) == 0 ? 1 : random.magnitude(bits - 3), count);
  });
}

TEST(L4_fixed_schedule, extreme_loops_match_the_model) {
  for_each_count([](int count) {
    for (const range r : extreme_ranges) {
      for (const index_t size : extreme_grains) {
        expect_fixed_loop(r, size, 1, count);
        expect_fixed_loop(r, 1, size, count);
      }
    }
  });
}

TEST(L4_fixed_schedule, no_grain_means_one) {
  for_each_count([](int count) {
    for (index_t n = 1; n <= 9; ++n)
      EXPECT_EQ(fixed_cuts(0, n, fixed()), model_fixed(0, n, 1, 1, count));
  });
}

TEST(L4_fixed_schedule, chunk_i_has_lane_i_on_a_helper) {
  for_each_count([](int count) {
    const int caller = this_thread();
    on_every_lane(count, [&](int chunk) {
      EXPECT_EQ(get_thread_num(), chunk);
      EXPECT_EQ(this_thread() == caller, chunk == 0);
    });
  });
}

TEST(L4_fixed_schedule, cuts_are_the_same_when_nested) {
  for_each_count([](int count) {
    on_every_lane(count, [&](int) { expect_fixed_loop({0, 100}, 3, 2, count); });
  });
}

TEST(L4_fixed_schedule, cuts_are_the_same_when_the_helpers_are_busy) {
  while_helpers_are_held(8, [] {
    for_each_count([](int count) { expect_fixed_loop({0, 100}, 3, 2, count); });
  });
}

TEST(L4_fixed_schedule, an_alignment_below_one_is_refused_by_value) {
  expect_refused("0", [] { return fixed().align(0); });
  expect_refused("-64", [] { return fixed().align(-64); });
}

}  // namespace
}  // namespace parlane_test
