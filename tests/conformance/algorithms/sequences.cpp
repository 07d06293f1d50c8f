// Scans and the sort.
#include <algorithm>
#include <deque>
#include <numeric>

#include "support/support.hpp"

namespace parlane_test {
namespace {

options random_grain(random_source& random) {
  return random.between(0, 2) == 0 ? options() : options().grain(random.magnitude(8));
}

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

TEST(scans, add_by_default_in_the_type_of_the_output) {
  const std::vector<unsigned char> bytes(3, 200);
  std::vector<int> sums(3);
  parallel_inclusive_scan(bytes.begin(), bytes.end(), sums.begin());
  EXPECT_EQ(sums, (std::vector<int>{200, 400, 600}));

  std::vector<double> halves(3, 0.5);
  parallel_exclusive_scan(halves.begin(), halves.end(), halves.begin(), 0);
  EXPECT_EQ(halves, (std::vector<double>{0, 0.5, 1}));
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

/// A key and the item's first position. The sort's three ways of moving items each get a type.
using record = std::pair<int, int>;

struct plain_item {
  explicit plain_item(record given) : value(std::move(given)) {}
  [[nodiscard]] record get() const { return value; }
  record value;
};

std::atomic<int> live_items{0};

template <bool Nothrow>
class owning_item {
 public:
  explicit owning_item(record given) : value_(new record(given)) { ++live_items; }
  // NOLINTBEGIN(performance-noexcept-move-constructor): both kinds are under test
  owning_item(owning_item&& other) noexcept(Nothrow)
      : value_(std::exchange(other.value_, nullptr)) {
    ++live_items;
  }
  owning_item& operator=(owning_item&& other) noexcept(Nothrow) {
    delete std::exchange(value_, nullptr);
    value_ = std::exchange(other.value_, nullptr);
    return *this;
  }
  // NOLINTEND(performance-noexcept-move-constructor)
  ~owning_item() {
    delete value_;
    --live_items;
  }
  [[nodiscard]] record get() const { return value_ != nullptr ? *value_ : record(-1, -1); }

 private:
  record* value_;
};

using records = std::vector<record>;
using key_order = function_ref<bool(int, int)>;

/// Sorts `values` as items of one type. They are read back also if the sort throws.
template <class Item>
void sort_as(records& values, const options& opts, key_order order) {
  std::vector<Item> items(values.begin(), values.end());
  const int live = live_items;
  std::exception_ptr error;
  try {
    parallel_sort(items.data(), items.data() + items.size(), opts,
                  [&](const Item& a, const Item& b) {
                    if (a.get().second < 0 || b.get().second < 0)
                      ADD_FAILURE() << "compared a moved-from item";
                    return order(a.get().first, b.get().first);
                  });
  } catch (...) {
    error = std::current_exception();
  }
  EXPECT_EQ(live_items, live);
  for (std::size_t i = 0; i < items.size(); ++i) values[i] = items[i].get();
  if (error) std::rethrow_exception(error);
}

constexpr void (*sorts[])(records&, const options&, key_order) = {
    sort_as<plain_item>, sort_as<owning_item<true>>, sort_as<owning_item<false>>};

constexpr auto ascending = [](int a, int b) { return a < b; };

/// Random, rising, falling or a saw, with few or many equal keys and perhaps one key out of place.
records random_records(random_source& random, int size) {
  const index_t pattern = random.between(0, 5);
  const auto period = static_cast<int>(random.magnitude(10));
  records values;
  for (int i = 0; i < size; ++i) {
    const int keys[] = {i / period, (size - i) / period, i % period};
    values.emplace_back(pattern < 3 ? keys[pattern] : random.between(0, period), i);
  }
  if (size > 0 && random.between(0, 1) == 1) values[random.between(0, size - 1)].first = 0;
  return values;
}

/// Positions break ties, so this is the stable order.
records sorted(records values) {
  std::sort(values.begin(), values.end());
  return values;
}

TEST(sort, is_stable_for_plain_and_move_only_items) {
  for_each_seed(150, [](random_source& random, int) {
    const records in = random_records(random, static_cast<int>(random.magnitude(11) - 1));
    const options opts = random_grain(random);
    const records expected = sorted(in);
    for (const auto sort : sorts) {
      records values = in;
      sort(values, opts, ascending);
      EXPECT_TRUE(values == expected);
    }
  });
}

TEST(sort, finds_a_single_pair_out_of_order_anywhere) {
  const options opts = options().grain(10).threads(4);
  for (int place = 1; place < 70; ++place) {
    records values;
    for (int i = 0; i < 70; ++i) values.emplace_back(i < place ? i + 100 : i, i);
    const records expected = sorted(values);
    sort_as<plain_item>(values, opts, ascending);
    EXPECT_EQ(values, expected);
  }
}

TEST(sort, takes_any_random_access_range_and_sorts_upward_by_default) {
  random_source random(1);
  std::deque<int> values(70001);
  std::vector<int> counts(1000);
  for (int& value : values) ++counts[value = static_cast<int>(random.between(0, 999))];
  const scoped_threads alone(1);
  parallel_sort(values.begin(), values.end());
  EXPECT_TRUE(std::is_sorted(values.begin(), values.end()));
  for (const int value : values) --counts[value];
  EXPECT_EQ(counts, std::vector<int>(1000));
}

TEST(sort, loses_no_item_whichever_comparison_throws) {
  random_source random(2);
  records in;
  for (int i = 0; i < 70; ++i) in.emplace_back(random.between(0, 50), i);
  const records expected = sorted(in);
  // One block, then an odd and an even number of passes.
  for (const int count : {1, 2, 3}) {
    for (const auto sort : sorts) {
      for (int fatal = 1, thrown = 1; thrown != -1; ++fatal) {
        std::atomic<int> calls{0};
        const auto order = [&](int a, int b) {
          return ++calls == fatal ? throw failure{1} : a < b;
        };
        records values = in;
        thrown = failure_from([&] { sort(values, options().grain(1).threads(count), order); });
        ASSERT_TRUE(sorted(values) == expected) << "count " << count << ", comparison " << fatal;
        ASSERT_EQ(thrown == -1, calls < fatal);
      }
    }
  }
}

TEST(sort, loses_no_item_when_it_is_stopped) {
  for_each_seed(60, [](random_source& random, int) {
    const records in = random_records(random, 300);
    const index_t last_call = random.between(1, 2500);
    for (const auto sort : sorts) {
      const stop_source source;
      std::atomic<index_t> calls{0};
      records values = in;
      try {
        sort(values, options().grain(8).stop(source.get_token()), [&](int a, int b) {
          if (++calls == last_call) source.request_stop();
          return a < b;
        });
      } catch (const cancelled&) {
        values = sorted(values);
      }
      EXPECT_TRUE(values == sorted(in));
    }
  });
}

TEST(sort, loses_no_item_to_a_comparison_that_is_no_ordering) {
  for_each_seed(60, [](random_source& random, int) {
    const records in = random_records(random, static_cast<int>(random.magnitude(10)));
    std::atomic<std::uint64_t> calls{random.next()};
    const auto coin = [&](int, int) { return random_source(++calls).next() % 2 == 0; };
    for (const auto sort : sorts) {
      records values = in;
      sort(values, options().grain(4), coin);
      EXPECT_TRUE(sorted(values) == sorted(in));
    }
  });
}

}  // namespace
}  // namespace parlane_test
