// What algorithms take of the stack and of the heap, and what a fork leaves of them.
#include <algorithm>
#include <array>
#include <cstdint>
#include <forward_list>

#include "support/faults.hpp"
#include "support/fork.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// The most stack that has been in use at a call of note(), since it was made. For one thread.
class stack_gauge {
 public:
  [[gnu::noinline]] void note() {
    deepest_ = std::min(deepest_, reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  }
  [[nodiscard]] std::uintptr_t peak() const { return top_ - deepest_; }

 private:
  std::uintptr_t top_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::uintptr_t deepest_ = top_;
};

using large = std::array<int, 16384>;

TEST(large_values, a_reduction_keeps_few_on_the_stack_at_any_depth) {
  const scoped_threads one(1);
  stack_gauge stack;
  const auto fold = [&](index_t, index_t, large partial) {
    return stack.note(), partial[0] = 1, partial;
  };
  const auto add = [&](large a, const large& b) { return stack.note(), a[0] += b[0], a; };
  EXPECT_EQ(parallel_reduce(0, 1024, 1, large(), fold, add)[0], 1024);
  EXPECT_LT(stack.peak(), 8 * sizeof(large));
}

TEST(large_values, a_sort_keeps_none_on_the_stack) {
  struct item {
    item() = default;
    item(item&& from) noexcept { *this = std::move(from); }
    item& operator=(item&& from) noexcept {
      key = from.key;
      (stack = from.stack)->note();
      return *this;
    }
    bool operator<(const item& other) const { return key < other.key; }

    int key = 0;
    stack_gauge* stack = nullptr;
    large padding;
  };
  const scoped_threads one(1);
  stack_gauge stack;
  std::vector<item> items(40);
  for (const bool stable : {true, false}) {
    for (int i = 0; i < 40; ++i) items[i].key = i * 7 % 40, items[i].stack = &stack;
    stable ? parallel_sort(items.begin(), items.end())
           : parallel_unstable_sort(items.begin(), items.end());
    EXPECT_TRUE(std::is_sorted(items.begin(), items.end()));
  }
  EXPECT_LT(stack.peak(), sizeof(large));
}

TEST(unstable_sort, takes_no_more_memory_for_more_items) {
  struct item {
    int key;
    char padding[252];
  };
  const scoped_threads two(2);
  on_every_lane(2, [](int) {});
  std::vector<item> items(30000);
  for (int i = 0; i < 30000; ++i) items[i].key = i * 7919 % 30000;
  const long before = live_heap_bytes();
  std::atomic<long> peak{0};
  parallel_unstable_sort(items.data(), items.data() + 30000, [&](const item& a, const item& b) {
    if (live_heap_bytes() - before > peak) peak = live_heap_bytes() - before;
    return a.key < b.key;
  });
  EXPECT_EQ(items[12345].key, 12345);
  EXPECT_LT(peak, 600 << 10);
}

TEST(A1_per_thread, memory_follows_the_values_and_not_the_threads_or_objects_so_far) {
  static_assert(sizeof(per_thread<int>) <= 24 && sizeof(per_thread<large>) <= 24);
  in_child([] {
    EXPECT_EQ(allocations_during([] { per_thread<large>().clear(), per_thread<int>(5).clear(); }),
              0);
    const long before = live_heap_bytes();
    per_thread<int> kept;
    per_thread<int>().local();
    for (int i = 0; i < 100; ++i) on_threads(1, [&](int) { kept.local(); });
    for (int i = 0; i < 5000; ++i) per_thread<int>().local();
    EXPECT_EQ(kept.size(), 1);
    kept.clear();
    on_threads(1, [&](int) { kept.local(); });
    EXPECT_LT(live_heap_bytes() - before, 2048);
    with_allocation_limit(0, [&] { EXPECT_THROW(kept.local(), std::bad_alloc); });
    EXPECT_EQ(kept.size(), 1);
  });
}

TEST(A1_per_thread, a_forked_child_keeps_the_values_and_its_threads_inherit_none) {
  in_child([] {
    per_thread<int> values;
    values.local() = 1;
    latch made;
    latch forked;
    const auto in_the_child = [&] {
      EXPECT_EQ(values.local(), 1);
      EXPECT_EQ(values.size(), 2);
      if (can_start_threads_after_fork()) on_threads(2, [&](int) { EXPECT_EQ(values.local(), 0); });
    };
    side_by_side([&] { made.wait(), in_fork(in_the_child), forked.arrive(); },
                 [&] { values.local() = 2, made.arrive(), forked.wait(); });
  });
}

TEST(A2_per_lane, a_forked_child_does_not_get_the_value_that_a_lost_thread_held) {
  in_child([] {
    per_lane<int> values;
    latch held;
    latch forked;
    const auto in_the_child = [&] { parallel_invoke([&] { EXPECT_EQ(values.local(), 0); }); };
    side_by_side(
        [&] { held.wait(), in_fork(in_the_child), forked.arrive(); },
        [&] { parallel_invoke([&] { values.local() = 1, held.arrive(), forked.wait(); }); });
  });
}

TEST(A4_for_each, takes_less_than_a_byte_for_each_item) {
  const scoped_threads two(2);
  on_every_lane(2, [](int) {});
  const std::forward_list<int> items(100000);
  const long before = live_heap_bytes();
  long during = 0;
  parallel_for_each(items.begin(), items.end(), [&](const int& item) {
    if (&item == &items.front()) during = live_heap_bytes();
  });
  EXPECT_LT(during - before, 50000);
}

}  // namespace
}  // namespace parlane_test
