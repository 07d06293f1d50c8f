#include "core/sync/join_counter.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace parlane::core {
namespace {

TEST(join_counter, a_root_is_done_with_its_last_part_and_has_their_times) {
  join_counter root;
  for (int use = 0; use < 2; ++use) {
    root.open(nullptr, 3);
    EXPECT_FALSE(root.finish(2, 10, &root));
    root.add(1);
    EXPECT_FALSE(root.finish(1, 20, &root));
    EXPECT_FALSE(root.is_done());
    EXPECT_TRUE(root.finish(1, 30, &root));
    EXPECT_TRUE(root.is_done());
    EXPECT_EQ(root.busy_time(), 60);
  }
}

TEST(join_counter, a_child_counts_as_one_part_and_is_then_free) {
  join_counter root;
  join_counter child;
  join_counter grandchild;
  root.open(nullptr, 1);
  EXPECT_TRUE(child.is_free());
  child.open(&root, 5);
  grandchild.open(&child, 7);
  EXPECT_FALSE(child.finish(4, 1, &root));
  EXPECT_FALSE(child.is_free() || root.is_done());
  EXPECT_TRUE(grandchild.finish(7, 2, &root));
  EXPECT_TRUE(child.is_free() && grandchild.is_free());
  EXPECT_EQ(root.busy_time(), 3);
}

TEST(join_counter, parts_of_an_attached_one_may_finish_before_they_are_added) {
  join_counter root;
  join_counter child;
  child.attach(root);
  for (int use = 0; use < 2; ++use) {
    root.open(nullptr, 1);
    EXPECT_FALSE(child.finish(1, 100, &root));
    child.add(3);
    EXPECT_FALSE(root.is_done());
    EXPECT_TRUE(child.finish(2, 11, &root));
    EXPECT_EQ(root.busy_time(), 111);
  }
}

TEST(join_counter, a_wild_time_does_not_disturb_the_count) {
  join_counter root;
  root.open(nullptr, 4097);
  EXPECT_FALSE(root.finish(1, INT64_MIN, &root));
  EXPECT_FALSE(root.finish(1, INT64_MAX, &root));
  EXPECT_EQ(root.busy_time(), platform::second);
  // Their sum overflows.
  for (int left = 4095; left > 0; --left) ASSERT_EQ(root.finish(1, INT64_MAX, &root), left == 1);
}

TEST(join_counter, one_of_many_threads_finishes_the_root_and_sees_what_all_wrote) {
  constexpr int threads = 8;
  constexpr int parts = 2000;
  join_counter root;
  join_counter children[2];
  root.open(nullptr, 2);
  for (join_counter& child : children) child.open(&root, threads / 2 * parts);
  int written[threads] = {};
  std::atomic<int> finishers{0};
  std::vector<std::thread> all;
  all.reserve(threads);
  for (int own = 0; own < threads; ++own) {
    all.emplace_back([&, own] {
      for (int part = 0; part < parts; ++part) {
        ++written[own];
        if (!children[own % 2].finish(1, 3, &root)) continue;
        ++finishers;
        for (const int each : written) EXPECT_EQ(each, parts);
      }
    });
  }
  for (std::thread& thread : all) thread.join();
  EXPECT_EQ(finishers, 1);
  EXPECT_EQ(root.busy_time(), 3 * threads * parts);
}

}  // namespace
}  // namespace parlane::core
