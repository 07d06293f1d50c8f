// The kinds of function that the calls take, and the parameters that they refuse.
#include <algorithm>
#include <functional>

#include "support/support.hpp"

namespace parlane_test {
namespace {

constexpr index_t beyond_int = 3000000000;

void narrow_function(int /*begin*/, int /*end*/) {}

struct function_holder {
  using pointer = void (*)(int, int);
  operator pointer() const { return &narrow_function; }  // NOLINT(google-explicit-constructor)
};

template <class Body>
void expect_bound_refused(index_t begin, index_t end, const Body& body) {
  const std::string bound = std::to_string(begin < 0 ? begin : end);
  expect_refused(bound, [&] { parallel_for(begin, end, body); });
  expect_refused(bound, [&] { parallel_for(begin, end, INT64_MAX, body); });
  expect_refused(bound, [&] { run_team([&](team& own) { own.share(begin, end, body); }); });
  expect_refused(bound, [&] { static_cast<void>(tune_grain(begin, end, body)); });
}

TEST(narrow_parameters, refuse_a_range_that_they_cannot_hold) {
  const auto narrow = [](int, int) { ADD_FAILURE() << "the body was called"; };
  expect_bound_refused(0, beyond_int, narrow);
  expect_bound_refused(-beyond_int, 0, narrow);
  expect_bound_refused(0, beyond_int, std::cref(narrow));
  expect_bound_refused(0, beyond_int, std::function<void(int, int)>(narrow));
  expect_bound_refused(0, beyond_int, &narrow_function);
  expect_bound_refused(0, beyond_int, function_holder());
  expect_bound_refused(0, beyond_int, [](const int&, auto) {});
  expect_bound_refused(-1, 10, [](std::size_t, std::size_t) {});
  expect_bound_refused(0, 1 << 25, [](float, float) {});
  expect_refused("256", [] { parallel_for(0, 256, [](unsigned char, unsigned char) {}); });

  expect_refused("3000000000", [] {
    const auto fold = [](int, int, auto sum) { return sum; };
    static_cast<void>(parallel_reduce(0, beyond_int, 0.0, fold, std::plus<>()));
  });
  expect_refused("3000000000", [] {
    static_cast<void>(parallel_accumulate(
        0, beyond_int, [] { return 0; }, [](int&, int, int) {}, [](int&, int) {}));
  });
}

TEST(narrow_parameters, take_a_range_that_they_can_hold) {
  std::atomic<index_t> items{0};
  parallel_for(INT32_MIN, INT32_MAX, [&](int b, int e) { items += index_t{e} - b; });
  EXPECT_EQ(items.exchange(0), UINT32_MAX);
  parallel_for(0, beyond_int, [&](unsigned b, unsigned e) { items += e - b; });
  EXPECT_EQ(items.exchange(0), beyond_int);
  parallel_for(beyond_int, 0, narrow_function);
}

/// Its narrow overload is not the one that is called.
struct overloaded {
  int operator()(int /*left*/, int /*right*/) const { return -1; }
  template <class Left, class Right>
  auto operator()(Left left, Right right) const {
    return left + right;
  }
};

TEST(narrow_parameters, of_another_overload_do_not_matter) {
  parallel_for(0, beyond_int, overloaded());
  const auto fold = [](auto b, auto e, auto sum) { return sum + e - b; };
  EXPECT_EQ(parallel_reduce(0, beyond_int, index_t{0}, fold, overloaded()), beyond_int);
}

struct tally {
  void step() { ++value; }
  [[nodiscard]] bool is_below(const tally& other) const { return value < other.value; }
  [[nodiscard]] tally plus(const tally& other) const { return {value + other.value}; }
  void fill(index_t begin, index_t end) { value += end - begin; }
  void merge(const tally& other) { value += other.value; }

  index_t value = 0;
};

TEST(member_pointers, are_called_as_by_std_invoke) {
  std::vector<tally> all(5000);
  parallel_for_each(all.begin(), all.end(), &tally::step);
  parallel_inclusive_scan(all.begin(), all.end(), all.begin(), &tally::plus);
  EXPECT_EQ(all.back().value, 5000);
  std::rotate(all.begin(), all.begin() + 7, all.end());
  parallel_sort(all.begin(), all.end(), &tally::is_below);
  EXPECT_EQ(all.front().value, 1);
  std::rotate(all.begin(), all.begin() + 7, all.end());
  parallel_unstable_sort(all.begin(), all.end(), &tally::is_below);
  EXPECT_EQ(all.front().value, 1);

  const auto fold = [](index_t b, index_t e, tally) { return tally{e - b}; };
  EXPECT_EQ(parallel_reduce(0, 5000, tally(), fold, &tally::plus).value, 5000);
  const auto make = [] { return tally(); };
  EXPECT_EQ(parallel_accumulate(0, 5000, 1, make, &tally::fill, &tally::merge).value, 5000);
  EXPECT_EQ(launch([] { return tally{3}; }).then(&tally::value).get(), 3);

  per_thread<tally> own;
  own.local();
  own.for_each(&tally::step);
  EXPECT_EQ(own.local().value, 1);
}

struct at_zero {
  friend bool operator==(const int* item, at_zero /*end*/) { return *item == 0; }
  friend bool operator!=(const int* item, at_zero /*end*/) { return *item != 0; }
};

TEST(A4_for_each, ends_at_a_sentinel) {
  std::vector<int> items(1000, 1);
  items[700] = 0;
  parallel_for_each(items.data(), at_zero(), [](int& item) { ++item; });
  EXPECT_EQ(std::count(items.begin(), items.end(), 2), 700);
}

}  // namespace
}  // namespace parlane_test
