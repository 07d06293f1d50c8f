// parallel_ordered_accumulate and parallel_for_each.
#include <algorithm>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <numeric>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Checks that it only ever grows at its right end. It can be moved, but not copied.
struct run {
  std::unique_ptr<range> items;
  int lane = get_thread_num();

  void extend(index_t begin, index_t end) {
    if (!items) items = std::make_unique<range>(range{begin, begin});
    EXPECT_EQ(std::exchange(items->end, end), begin);
  }
};

run make_run() { return {}; }
void join_runs(run& into, run from) { into.extend(from.items->begin, from.items->end); }

TEST(A3_ordered_accumulate, runs_are_contiguous_merge_in_order_and_start_where_work_has_moved) {
  for_each_seed(200, [](random_source& random, int) {
    const range span = random_range(random, 12);
    if (span.begin >= span.end) return;
    const options opts = random_grain(random).schedule(static_cast<schedule>(random.between(0, 1)));
    const chunk_log log;
    std::atomic<int> made{0};
    const auto fill = [&](run& into, index_t b, index_t e) {
      EXPECT_EQ(into.lane, get_thread_num());
      log(b, e);
      into.extend(b, e);
      if (b % 16 == 0) std::this_thread::yield();
    };
    const run all = parallel_ordered_accumulate(
        span.begin, span.end, opts, [&] { return ++made, run(); }, fill, join_runs);
    EXPECT_EQ(*all.items, span);
    log.expect_cover(span.begin, span.end);
    EXPECT_LE(made, static_cast<int>(log.chunks().size()));
  });
}

TEST(A3_ordered_accumulate, a_lane_that_takes_work_from_further_left_makes_a_new_state) {
  // The caller is held in its first item, so the helper ends up with several runs, right to left.
  constexpr index_t items = 64;
  std::atomic<index_t> filled{0};
  std::atomic<int> made{0};
  const auto fill = [&](run& into, index_t b, index_t e) {
    into.extend(b, e);
    filled += e - b;
    EXPECT_TRUE(b != 0 || eventually([&] { return filled == items; }));
  };
  const run all = parallel_ordered_accumulate(
      0, items, options().threads(2).grain(1), [&] { return ++made, run(); }, fill, join_runs);
  EXPECT_EQ(*all.items, (range{0, items}));
  EXPECT_GE(made, 3);
  EXPECT_LE(made, 8);
}

TEST(A3_ordered_accumulate, one_lane_makes_one_state_however_many_chunks_it_runs) {
  const stop_source never;
  int made = 0;
  int chunks = 0;
  const run all = parallel_ordered_accumulate(
      0, 20000, options().threads(1).stop(never.get_token()), [&] { return ++made, run(); },
      [&](run& into, index_t b, index_t e) { ++chunks, into.extend(b, e); }, join_runs);
  EXPECT_EQ(*all.items, (range{0, 20000}));
  EXPECT_GT(chunks, 1);
  EXPECT_EQ(made, 1);
}

TEST(A3_ordered_accumulate, takes_a_grain_or_none_and_an_empty_range) {
  for_each_count([](int) {
    const chunk_log log;
    const auto fill = [&](run& into, index_t b, index_t e) { log(b, e), into.extend(b, e); };
    EXPECT_EQ(parallel_ordered_accumulate(3, 3, make_run, fill, join_runs).items, nullptr);
    EXPECT_EQ(*parallel_ordered_accumulate(3, 999U, 7, make_run, fill, join_runs).items,
              (range{3, 999}));
    log.expect_cover(3, 999, 7);
    expect_refused("-4", [&] {
      static_cast<void>(parallel_ordered_accumulate(0, 9, -4, make_run, fill, join_runs));
    });
  });
}

TEST(A3_ordered_accumulate, a_throw_from_make_fill_or_merge_leaks_no_state) {
  const auto shared = std::make_shared<int>();
  // Four makes and fills, and then three merges.
  for (int fatal = 1; fatal <= 11; ++fatal) {
    std::atomic<int> calls{0};
    const auto make = [&] { return ++calls == fatal ? throw failure{fatal} : shared; };
    const auto step = [&](auto&&...) { make(); };
    const auto call = [&] {
      static_cast<void>(parallel_ordered_accumulate(0, 4, fixed().threads(4), make, step, step));
    };
    EXPECT_EQ(failure_from(call), fatal);
    EXPECT_EQ(shared.use_count(), 1);
  }
}

template <class Container>
void expect_each_visited_once(index_t size, const options& opts) {
  Container visits(static_cast<std::size_t>(size));
  parallel_for_each(visits.begin(), visits.end(), opts, [](int& n) { ++n; });
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), size);
}

TEST(A4_for_each, visits_each_item_once) {
  for_each_count([](int) {
    for (const index_t size : {0, 1, 2, 63, 64, 65, 127, 128, 129, 130, 3001}) {
      for (const options& opts : {options(), options().grain(1), fixed()}) {
        expect_each_visited_once<std::vector<int>>(size, opts);
        expect_each_visited_once<std::list<int>>(size, opts);
        expect_each_visited_once<std::forward_list<int>>(size, opts);
      }
    }
  });
}

/// A forward iterator that yields numbers, and not references to them.
struct counter {
  using iterator_category = std::input_iterator_tag;
  using iterator_concept = std::forward_iterator_tag;

  index_t operator*() const { return value; }
  counter& operator++() { return ++value, *this; }
  bool operator==(const counter& other) const { return value == other.value; }
  bool operator!=(const counter& other) const { return value != other.value; }

  index_t value;
};

TEST(A4_for_each, takes_maps_proxies_and_a_function_that_cannot_be_copied) {
  for_each_count([](int) {
    std::map<int, int> squares{{1, 0}, {2, 0}, {3, 0}};
    parallel_for_each(squares.begin(), squares.end(),
                      [](auto& entry) { entry.second = entry.first * entry.first; });
    EXPECT_EQ(squares, (std::map<int, int>{{1, 1}, {2, 4}, {3, 9}}));

    std::atomic<index_t> sum{0};
    const auto add = [&, unique = std::unique_ptr<int>()](index_t n) { return sum += n; };
    std::vector<bool> bits(300, true);
    parallel_for_each(bits.begin(), bits.end(), add);
    parallel_for_each(counter{0}, counter{1000}, add);
    EXPECT_EQ(sum, 300 + 499500);
  });
}

/// Counts its steps. Its category says more than its concept, as a move_iterator's does in C++20,
/// and it cannot be assigned.
struct stepper {
  using iterator_category = std::forward_iterator_tag;
  using iterator_concept = std::input_iterator_tag;
  using difference_type = index_t;
  using value_type = index_t;
  using pointer = const index_t*;
  using reference = const index_t&;

  reference operator*() const { return value; }
  stepper& operator++() { return ++steps, ++value, *this; }
  bool operator==(const stepper& other) const { return value == other.value; }
  bool operator!=(const stepper& other) const { return value != other.value; }

  index_t value;
  std::atomic<index_t>& steps;
};

TEST(A4_for_each, short_chunks_do_not_repeat_the_steps_before_them) {
  constexpr index_t items = 256;
  std::atomic<index_t> steps{0};
  // Slow items and a stop make each chunk one item long, and without helpers none is stolen.
  const stop_source never;
  index_t next = 0;
  parallel_for_each(stepper{0, steps}, stepper{items, steps},
                    options().threads(1).stop(never.get_token()), [&](index_t i) {
                      EXPECT_EQ(i, next++);
                      std::this_thread::sleep_for(std::chrono::microseconds(200));
                    });
  EXPECT_EQ(next, items);
  EXPECT_LE(steps, 2 * items);
}

TEST(A4_for_each, heavy_items_run_side_by_side_also_far_apart_among_light_ones) {
  const std::list<int> few(4);
  latch all_four(4);
  parallel_for_each(few.begin(), few.end(), options().threads(4),
                    [&](int) { all_four.arrive_and_wait(); });
  latch both(2);
  parallel_for_each(counter{0}, counter{100000}, options().threads(2), [&](index_t i) {
    if (i == 0 || i == 99999) both.arrive_and_wait();
  });
}

TEST(A4_for_each, is_one_loop_with_the_cuts_and_lanes_of_its_options) {
  std::vector<int> lanes(200);
  const auto note = [&](index_t i) { lanes[i] = get_thread_num(); };
  parallel_for_each(counter{0}, counter{200}, fixed().threads(8).grain(70), note);
  for (int i = 0; i < 200; ++i) ASSERT_EQ(lanes[i], i / 67);
}

TEST(A4_for_each, a_stop_ends_the_walk_and_the_items_at_any_count) {
  for_each_count([](int) {
    int polls = 0;
    const options second_poll = options().poll([&] { return ++polls == 2; });
    EXPECT_THROW(parallel_for_each(counter{0}, counter{INT64_MAX}, second_poll, [](index_t) {}),
                 cancelled);
  });
  const stop_source source;
  index_t calls = 0;
  EXPECT_THROW(
      parallel_for_each(counter{0}, counter{1000}, options().threads(1).stop(source.get_token()),
                        [&](index_t) { ++calls, source.request_stop(); }),
      cancelled);
  EXPECT_LT(calls, 1000);
}

}  // namespace
}  // namespace parlane_test
