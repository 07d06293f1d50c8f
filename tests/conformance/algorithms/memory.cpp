// What algorithms take of the stack and of the heap.
#include <algorithm>
#include <array>
#include <cstdint>

#include "support/faults.hpp"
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

}  // namespace
}  // namespace parlane_test
