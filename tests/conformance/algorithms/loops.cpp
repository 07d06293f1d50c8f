// Tiles, parallel_invoke, per_lane, parallel_accumulate and the tuner.
#include <algorithm>
#include <cmath>
#include <memory>

#include "support/support.hpp"

namespace parlane_test {
namespace {

TEST(tiles, cover_a_grid_once_and_are_cut_at_multiples_of_their_size) {
  for_each_seed(100, [](random_source& random, int) {
    std::array<index_t, 3> shape{};
    std::array<int, 3> size{};
    for (index_t& length : shape) length = random.between(0, 13);
    for (int& length : size) length = static_cast<int>(random.magnitude(4));
    const tile_grid grid(shape, size);
    const options choices[] = {options(), fixed(), options().grain(random.magnitude(3))};

    std::vector<int> visits(shape[0] * shape[1] * shape[2]);
    std::atomic<index_t> calls{0};
    parallel_for_tiles(grid, choices[random.between(0, 2)], [&](const tile<3>& box) {
      ++calls;
      for (int d = 0; d < 3; ++d) {
        ASSERT_TRUE(box.begin[d] % size[d] == 0 && box.begin[d] < box.end[d]);
        ASSERT_EQ(box.end[d], std::min(box.begin[d] + size[d], shape[d]));
      }
      for (index_t i = box.begin[0]; i < box.end[0]; ++i) {
        for (index_t j = box.begin[1]; j < box.end[1]; ++j) {
          for (index_t k = box.begin[2]; k < box.end[2]; ++k) {
            ++visits[(i * shape[1] + j) * shape[2] + k];
          }
        }
      }
    });
    EXPECT_EQ(calls, grid.size());
    EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
  });
}

TEST(tiles, reach_the_largest_index) {
  const chunk_log log;
  parallel_for_tiles({INT64_MAX}, {INT64_MAX / 3 + 1},
                     [&](tile<1> box) { log(box.begin[0], box.end[0]); });
  log.expect_cover(0, INT64_MAX, INT64_MAX / 3 + 1);
  EXPECT_EQ(tile_grid({INT64_MAX, 1}, {1, INT64_MAX}).size(), INT64_MAX);
  EXPECT_EQ(tile_grid({INT64_MAX, INT64_MAX, 0}, {1, 1, 1}).size(), 0);
}

TEST(tiles, a_bad_grid_is_refused) {
  const auto body = [](const tile<2>&) { ADD_FAILURE(); };
  const std::uint64_t big = std::uint64_t{1} << 32;
  expect_refused("4294967296 x 2147483648", [&] {
    parallel_for_tiles({big, big / 2}, {big, big}, body);
  });
  expect_refused("0 x -3", [&] { parallel_for_tiles({0, -3}, {1, 1}, body); });
  expect_refused("4 x 0", [&] { parallel_for_tiles({8, 8}, {4, 0}, body); });
  expect_refused("18446744073709551615", [&] {
    parallel_for_tiles({UINT64_MAX, 1}, {1, 1}, body);
  });
}

int plain_function_calls = 0;
void plain_function() { ++plain_function_calls; }

TEST(tiles, of_a_wide_grid_are_each_visited_once_strip_by_strip) {
  for_each_count([](int count) {
    std::vector<int> visits(std::size_t{2} * 5 * 27);
    std::vector<index_t> order;
    parallel_for_tiles({2, 9, 2650}, {1, 2, 100}, [&](const tile<3>& box) {
      const index_t number = (box.begin[0] * 5 + box.begin[1] / 2) * 27 + box.begin[2] / 100;
      ++visits[number];
      if (count == 1) order.push_back(number);
    });
    EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
    EXPECT_FALSE(count == 1 && std::is_sorted(order.begin(), order.end()));
  });
}

TEST(invoke, calls_each_function_once_without_copying_it) {
  for_each_count([](int) {
    plain_function_calls = 0;
    int lambda_calls = 0;
    auto counter = [calls = std::make_unique<int>()]() mutable { return ++*calls; };
    void (*volatile pointer)() = [] {};
    parallel_invoke(plain_function, counter, pointer, [&] { ++lambda_calls; });
    parallel_invoke(counter);
    parallel_invoke();
    EXPECT_EQ(plain_function_calls, 1);
    EXPECT_EQ(lambda_calls, 1);
    EXPECT_EQ(counter(), 3);
  });
}

TEST(invoke, two_functions_run_side_by_side) {
  latch both(2);
  const auto meet = [&] { both.arrive_and_wait(); };
  parallel_invoke(options().threads(2), meet, meet);
}

int fibonacci(int n) {
  if (n < 2) return n;
  int a = 0;
  int b = 0;
  parallel_invoke([&] { a = fibonacci(n - 1); }, [&] { b = fibonacci(n - 2); });
  return a + b;
}

TEST(invoke, recurses) {
  for_each_count([](int) { EXPECT_EQ(fibonacci(15), 610); });
}

TEST(per_lane, values_are_lazy_apart_and_kept_while_the_count_grows) {
  per_lane<std::atomic<int>> loops;
  EXPECT_EQ(loops.size(), 0);
  std::uintptr_t addresses[8] = {};
  for_each_count([&](int count) {
    on_every_lane(count, [&](int lane) {
      ++loops.local();
      const auto address = reinterpret_cast<std::uintptr_t>(&loops.local());
      EXPECT_EQ(address % 128, 0U);
      EXPECT_TRUE(addresses[lane] == 0 || addresses[lane] == address);
      addresses[lane] = address;
    });
    EXPECT_EQ(loops.size(), count);
  });
  std::vector<int> seen;
  std::as_const(loops).for_each([&](const std::atomic<int>& value) { seen.push_back(value); });
  EXPECT_EQ(seen, (std::vector<int>{5, 4, 3, 2, 1, 1, 1, 1}));
}

TEST(per_lane, destroys_its_values_and_survives_a_failed_make) {
  auto shared = std::make_shared<int>();
  const auto make = [&] { return shared; };
  {
    per_lane<std::shared_ptr<int>> copies;
    const auto fail = []() -> std::shared_ptr<int> { throw failure{3}; };
    EXPECT_EQ(failure_from([&] { copies.local(fail); }), 3);
    EXPECT_EQ(copies.size(), 0);
    parallel_for(0, 70, fixed().threads(70), [&](index_t, index_t) { copies.local(make); });
    EXPECT_EQ(shared.use_count(), 71);
    copies.clear();
    EXPECT_EQ(shared.use_count(), 1);
    EXPECT_EQ(copies.local(make), shared);
  }
  EXPECT_EQ(shared.use_count(), 1);
  release_threads();
}

TEST(accumulate, matches_a_serial_histogram_with_at_most_one_accumulator_per_lane) {
  using histogram = std::unique_ptr<std::vector<int>>;
  for_each_seed(100, [](random_source& random, int count) {
    const range span = random_range(random, 12);
    std::atomic<int> made{0};
    std::atomic<int> merges{0};
    const auto make = [&] {
      ++made;
      return std::make_unique<std::vector<int>>(7);
    };
    const auto fill = [](histogram& bins, index_t b, index_t e) {
      for (; b < e; ++b) ++(*bins)[static_cast<std::uint64_t>(b) % 7];
    };
    const auto merge = [&](histogram& into, histogram from) {
      ++merges;
      for (int bin = 0; bin < 7; ++bin) (*into)[bin] += (*from)[bin];
    };
    const histogram result =
        random.between(0, 1) == 0
            ? parallel_accumulate(span.begin, span.end, make, fill, merge)
            : parallel_accumulate(span.begin, span.end, random.magnitude(8), make, fill, merge);
    EXPECT_LE(made, count);
    EXPECT_EQ(merges, made - 1);
    histogram expected = make();
    fill(expected, span.begin, span.end);
    EXPECT_EQ(*result, *expected);
  });
}

TEST(accumulate, merges_by_lane_so_a_fixed_schedule_keeps_the_order) {
  const auto make = [] { return std::string(); };
  const auto fill = [](std::string& text, index_t b, index_t e) {
    for (; b < e; ++b) text += static_cast<char>('a' + b);
  };
  const auto merge = [](std::string& into, std::string& from) { into += from; };
  for (int count = 1; count <= 9; ++count) {
    EXPECT_EQ(parallel_accumulate(0, 26, fixed().threads(count), make, fill, merge),
              "abcdefghijklmnopqrstuvwxyz");
  }
  EXPECT_EQ(parallel_accumulate(3, 3, make, fill, merge), "");
}

TEST(accumulate, a_throw_from_make_or_merge_leaks_no_accumulator) {
  const auto shared = std::make_shared<int>();
  // Four makes, and then three merges.
  for (int fatal = 1; fatal <= 7; ++fatal) {
    std::atomic<int> calls{0};
    const auto make = [&] { return ++calls == fatal ? throw failure{fatal} : shared; };
    const auto fill = [](auto&, index_t, index_t) {};
    const auto merge = [&](auto&, auto&) { make(); };
    const auto run = [&] {
      static_cast<void>(parallel_accumulate(0, 4, fixed().threads(4), make, fill, merge));
    };
    EXPECT_EQ(failure_from(run), fatal);
    EXPECT_EQ(shared.use_count(), 1);
  }
}

constexpr std::chrono::hours no_hurry(1);

TEST(tune_grain, sweeps_every_setting_and_picks_the_smallest_good_one) {
  const scoped_threads count(3);
  std::vector<std::pair<int, index_t>> tried;
  const tuning_result result = tune_grain(10, 14, no_hurry, [&](const options& opts) {
    parallel_for(0, 1, opts, [&](index_t, index_t) { tried.emplace_back(get_num_threads(), 0); });
    tried.back().second = chunk_count(0, 4, opts.threads(4));
    pause_us(tried.back() == std::pair<int, index_t>(2, 2) ? 500 : 2000);
  });
  EXPECT_TRUE(result.complete);

  const std::pair<int, index_t> settings[] = {{1, 4}, {2, 1}, {2, 2}, {3, 1}, {3, 2}};
  ASSERT_EQ(result.curve.size(), std::size(settings));
  double fastest = HUGE_VAL;
  for (std::size_t i = 0; i < result.curve.size(); ++i) {
    const tuning_point& point = result.curve[i];
    EXPECT_EQ(std::pair(point.threads, point.grain), settings[i]);
    EXPECT_GE(std::count(tried.begin(), tried.end(), std::pair(point.threads, 4 / point.grain)), 3);
    EXPECT_GE(point.seconds, i == 2 ? 0.0004 : 0.0016);
    fastest = std::min(fastest, point.seconds);
  }
  const auto first_good = std::find_if(result.curve.begin(), result.curve.end(),
                                       [&](auto point) { return point.seconds <= fastest * 1.05; });
  EXPECT_EQ(result.best.threads, first_good->threads);
  EXPECT_EQ(result.best.grain, first_good->grain);
}

TEST(tune_grain, a_spent_budget_allows_one_serial_run) {
  const chunk_log log;
  const tuning_result result =
      tune_grain(INT64_MIN, INT64_MAX, std::chrono::nanoseconds(1), [&](index_t b, index_t e) {
        log(b, e);
        pause_us(10);
      });
  log.expect_cover(INT64_MIN, INT64_MAX);
  EXPECT_FALSE(result.complete);
  EXPECT_EQ(result.curve.size(), 1U);
  EXPECT_EQ(result.best.threads, 1);
}

TEST(tune_grain, refuses_bad_arguments_and_passes_on_exceptions) {
  const auto tune = [](index_t end, double seconds) {
    static_cast<void>(tune_grain(5, end, std::chrono::duration<double>(seconds),
                                 [](index_t, index_t) { throw failure{4}; }));
  };
  expect_refused("from 5 to 5", [&] { tune(5, 1); });
  expect_refused("-2.0", [&] { tune(9, -2); });
  expect_refused("nan", [&] { tune(9, NAN); });
  EXPECT_EQ(failure_from([&] { tune(9, HUGE_VAL); }), 4);
}

static_assert(light_grain == 8192 && medium_grain == 4096 && heavy_grain == 1024);

}  // namespace
}  // namespace parlane_test
