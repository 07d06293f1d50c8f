// Scans.
#include <algorithm>
#include <deque>
#include <numeric>

#include "support/support.hpp"

namespace parlane_test {
namespace {

/// x -> a * x + b. Composing these is exact and associative, but does not commute.
using affine = std::pair<std::uint64_t, std::uint64_t>;

affine compose(const affine& f, const affine& g) {
  return {f.first * g.first, f.second * g.first + g.second};
}

TEST(scans, match_the_serial_scans_also_in_place) {
  for_each_seed(150, [](random_source& random, int) {
    std::vector<affine> in(random.magnitude(12) - 1);
    for (affine& f : in) f = {random.next() | 1, random.next()};
    const options opts = random_grain(random);
    const bool in_place = random.between(0, 1) == 1;
    std::vector<affine> expected(in.size());

    std::vector<affine> out = in;
    auto first = in_place ? out.begin() : in.begin();
    auto last = in_place ? out.end() : in.end();
    std::inclusive_scan(in.begin(), in.end(), expected.begin(), compose);
    EXPECT_TRUE(parallel_inclusive_scan(first, last, out.begin(), opts, compose) == out.end());
    EXPECT_TRUE(out == expected);

    std::copy(in.begin(), in.end(), out.begin());
    const affine initial{3, 5};
    std::exclusive_scan(in.begin(), in.end(), expected.begin(), initial, compose);
    EXPECT_TRUE(parallel_exclusive_scan(first, last, out.begin(), opts, initial, compose) ==
                out.end());
    EXPECT_TRUE(out == expected);
  });
}

TEST(scans, add_by_default_in_the_common_type) {
  const std::vector<unsigned char> bytes(3, 200);
  std::vector<int> sums(3);
  parallel_inclusive_scan(bytes.begin(), bytes.end(), sums.begin());
  EXPECT_EQ(sums, (std::vector<int>{200, 400, 600}));

  std::vector<double> halves(3, 0.5);
  parallel_exclusive_scan(halves.begin(), halves.end(), halves.begin(), 0);
  EXPECT_EQ(halves, (std::vector<double>{0, 0.5, 1}));
}

TEST(scans, keep_sums_that_the_output_cannot_hold) {
  for_each_seed(60, [](random_source& random, int) {
    std::vector<double> in(random.magnitude(13));
    for (double& item : in) item = 0.25 * static_cast<double>(random.between(0, 3));
    const options opts = random_grain(random);
    std::vector<int> expected(in.size());
    std::vector<int> out(in.size());
    std::inclusive_scan(in.begin(), in.end(), expected.begin());
    parallel_inclusive_scan(in.begin(), in.end(), out.begin(), opts);
    EXPECT_TRUE(out == expected);
    std::exclusive_scan(in.begin(), in.end(), expected.begin(), 0.5);
    parallel_exclusive_scan(in.begin(), in.end(), out.begin(), opts, 0.5);
    EXPECT_TRUE(out == expected);

    // In place, and only the initial value is wide.
    std::fill(out.begin(), out.end(), 1);
    std::exclusive_scan(out.begin(), out.end(), expected.begin(), -2.5);
    parallel_exclusive_scan(out.begin(), out.end(), out.begin(), opts, -2.5);
    EXPECT_TRUE(out == expected);
  });
}

/// Like Eigen's vectors: a sum refers to its operands, and is evaluated later.
struct lazy_number {
  struct sum {
    const lazy_number& left;
    const lazy_number& right;
  };
  explicit lazy_number(int from) : value(from) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  lazy_number(const sum& of) : value(spoil_ended_frames() + of.left.value + of.right.value) {}
  sum operator+(const lazy_number& other) const { return {*this, other}; }

  static int spoil_ended_frames() {
    volatile int filler[64];
    for (volatile int& each : filler) each = -1;
    return filler[0] + 1;
  }

  int value;
};

TEST(scans, evaluate_a_lazy_sum_while_its_operands_live) {
  std::vector<lazy_number> items(5000, lazy_number(1));
  parallel_inclusive_scan(items.begin(), items.end(), items.begin());
  for (int i = 0; i < 5000; ++i) ASSERT_EQ(items[i].value, i + 1);
}

/// Like Boost's, it refers to a number of its own, which here it spoils when it ends.
struct counting_iterator {
  ~counting_iterator() { *static_cast<volatile index_t*>(&value) = -1; }
  const index_t& operator*() const { return value; }
  counting_iterator& operator++() { return ++value, *this; }
  counting_iterator operator+(index_t steps) const { return {value + steps}; }
  index_t operator-(const counting_iterator& other) const { return value - other.value; }

  index_t value;
};

TEST(scans, read_an_item_while_its_iterator_lives) {
  std::vector<index_t> sums(5);
  parallel_inclusive_scan(counting_iterator{1}, counting_iterator{6}, sums.begin(),
                          options().grain(2));
  EXPECT_EQ(sums, (std::vector<index_t>{1, 3, 6, 10, 15}));
}

TEST(scans, convert_each_item_also_to_a_derived_type) {
  struct sample {
    int value;
  };
  struct summary : sample {
    explicit summary(const sample& first = {0}) : sample(first) {}
    int samples = 1;
  };
  const std::vector<sample> in(8, {3});
  std::vector<summary> out(in.size());
  parallel_inclusive_scan(in.begin(), in.end(), out.begin(), [](summary a, const summary& b) {
    a.value += b.value;
    a.samples += b.samples;
    return a;
  });
  EXPECT_EQ(out.back().value, 24);
  EXPECT_EQ(out.back().samples, 8);
}

TEST(scans, take_options_without_a_function_as_the_sort_does) {
  std::vector<int> values{3, 1, 2};
  options opts = options().grain(1);
  parallel_sort(values.begin(), values.end(), opts);
  parallel_inclusive_scan(values.begin(), values.end(), values.begin(), opts);
  parallel_exclusive_scan(values.begin(), values.end(), values.begin(), opts, 10);
  EXPECT_EQ(values, (std::vector<int>{10, 11, 14}));
}

/// The documented order of a sum, with every leaf's own prefix added to what came before it.
std::vector<double> model_scan(std::vector<double> values, std::size_t leaf) {
  for (std::size_t begin = 0; begin < values.size(); begin += leaf) {
    double own = 0;
    for (std::size_t i = begin; i < std::min(begin + leaf, values.size()); ++i) {
      own += values[i];
      values[i] = begin == 0 ? own : values[begin - 1] + own;
    }
  }
  return values;
}

std::vector<double> ill_conditioned(std::size_t size) {
  random_source random(size);
  std::vector<double> values(size);
  for (double& value : values) value = random.ill_conditioned();
  return values;
}

TEST(scans, the_bits_follow_from_the_input_alone) {
  // The longer one takes several rounds at small counts.
  for (const std::size_t size : {5000, 270001}) {
    const std::vector<double> in = ill_conditioned(size);
    const std::vector<double> expected = model_scan(in, 2048);
    ASSERT_FALSE(expected == model_scan(in, 4096));
    for_each_count([&](int) {
      std::vector<double> out(in.size());
      parallel_inclusive_scan(in.data(), in.data() + in.size(), out.data());
      EXPECT_TRUE(out == expected);
      parallel_exclusive_scan(in.data(), in.data() + in.size(), out.data(), 0);
      EXPECT_TRUE(std::equal(out.begin() + 1, out.end(), expected.begin()));
    });
  }
}

TEST(scans, a_sum_has_leaves_of_one_grain_and_another_operation_no_tiny_ones) {
  const std::vector<double> in = ill_conditioned(5000);
  for_each_count([&](int) {
    std::vector<double> out(in.size());
    const auto scanned = [&](index_t grain, auto op) {
      parallel_inclusive_scan(in.begin(), in.end(), out.begin(), options().grain(grain), op);
      return out;
    };
    const auto own_sum = [](double a, double b) { return a + b; };
    EXPECT_TRUE(scanned(3, std::plus<>()) == model_scan(in, 3));
    EXPECT_TRUE(scanned(3, own_sum) == model_scan(in, 64));
    EXPECT_TRUE(scanned(100, own_sum) == model_scan(in, 100));
  });
}

TEST(scans, of_integers_are_right_at_every_count) {
  const std::vector<int> ones(300001, 1);
  std::vector<int> expected(ones.size());
  std::iota(expected.begin(), expected.end(), 0);
  for_each_count([&](int) {
    std::vector<int> out(ones.size());
    parallel_exclusive_scan(ones.data(), ones.data() + ones.size(), out.data(), 0);
    EXPECT_TRUE(out == expected);
  });
}

TEST(scans, of_integers_by_an_operation_that_rounds_are_the_same_at_every_count) {
  const std::vector<std::uint32_t> in(100000, 0x7fffff00);
  const auto product = [](std::uint64_t a, std::uint64_t b) { return a * b >> 31; };
  std::vector<std::uint32_t> first;
  for_each_count([&](int count) {
    std::vector<std::uint32_t> out(in.size());
    parallel_inclusive_scan(in.data(), in.data() + in.size(), out.data(), product);
    if (count == 1) first = out;
    EXPECT_TRUE(out == first);
  });
}

TEST(scans, with_a_grain_of_one_leave_few_calls_to_the_caller_alone) {
  const scoped_threads two(2);
  std::atomic<int> outside_loops{0};
  const auto count = [&](double a, double b) {
    if (!in_parallel_region()) ++outside_loops;
    return a + b;
  };
  std::vector<double> values(10000, 1);
  parallel_inclusive_scan(values.begin(), values.end(), values.begin(), options().grain(1), count);
  EXPECT_EQ(values.back(), 10000);
  EXPECT_LT(outside_loops, 200);
}

TEST(scans, strings_are_joined_in_order_and_nothing_leaks_on_a_throw) {
  const std::string word = "a word too long for the small-string buffer";
  const std::vector<std::string> in(40, word);
  for_each_count([&](int) {
    std::deque<std::string> out(in.size());
    std::atomic<int> allowed{1000};
    const auto join = [&](std::string left, const std::string& right) {
      if (--allowed == 0) throw failure{1};
      return left += right;
    };
    const auto scan = [&] {
      parallel_exclusive_scan(in.begin(), in.end(), out.begin(), options().grain(3), ">", join);
    };
    scan();
    std::string expected = ">";
    for (const std::string& each : out) EXPECT_EQ(each, std::exchange(expected, expected + word));
    for (int fatal = 1000 - allowed; fatal > 0; fatal -= 3) {
      allowed = fatal;
      EXPECT_EQ(failure_from(scan), 1);
    }
  });
}

}  // namespace
}  // namespace parlane_test
