#include "core/sync/bitmap.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <thread>
#include <vector>

namespace parlane::core {
namespace {

using numbers = std::vector<int>;
using search = bitmap::search;

/// What find() offers, in order, if nothing is accepted.
numbers offered(bitmap& set, int near, unsigned turn, int end, search how) {
  numbers seen;
  EXPECT_FALSE(set.find(near, turn, end, how, [&](int member) {
    seen.push_back(member);
    return false;
  }));
  return seen;
}

numbers sorted(numbers all) {
  std::sort(all.begin(), all.end());
  return all;
}

TEST(bitmap, random_changes_and_searches_match_a_set) {
  std::minstd_rand random(1);
  for (const bitmap::shape shape : {bitmap::shape{2, 2}, {2, 8}, {3, 5}, {6, 12}}) {
    for (const int capacity : {1, 5, 64, 257, 1100}) {
      bitmap set(capacity, shape);
      std::set<int> model;
      const auto any = [&] { return static_cast<int>(random() % capacity); };
      for (int step = 0; step < 300; ++step) {
        const int member = step % 3 == 0 && !model.empty() ? *model.begin() : any();
        if (random() % 2 == 0) {
          step % 2 == 0 ? set.add(member) : set.insert(member);
          model.insert(member);
        } else {
          ASSERT_EQ(set.remove(member), model.erase(member) == 1);
        }
        ASSERT_EQ(set.has(member), model.count(member) == 1);
        ASSERT_EQ(set.may_have_any(), !model.empty());
        const int end = 1 + any();
        for (const search how : {search::quick, search::thorough}) {
          ASSERT_EQ(sorted(offered(set, any(), random(), end, how)),
                    numbers(model.begin(), model.lower_bound(end)));
        }
      }
    }
  }
}

TEST(bitmap, offers_the_own_word_first_and_then_the_own_node) {
  bitmap set(64, {2, 4});
  for (int member = 0; member < 64; ++member) set.add(member);
  for (unsigned turn = 0; turn < 300; turn += 7) {
    const numbers order = offered(set, 41, turn, 64, search::quick);
    ASSERT_EQ(order.size(), 64U);
    for (int i = 0; i < 4; ++i) EXPECT_EQ(order[i] / 4, 41 / 4);
    for (int i = 0; i < 16; ++i) EXPECT_EQ(order[i] / 16, 41 / 16);
    EXPECT_EQ(order[0], 40 + static_cast<int>((2 + turn) % 4));
  }
}

TEST(bitmap, a_glance_sees_four_words_and_any_search_ends_when_it_is_accepted) {
  bitmap set(64, {2, 4});
  for (int member = 0; member < 64; member += 8) set.add(member);
  EXPECT_EQ(offered(set, 0, 0, 64, search::glance), (numbers{0, 8, 16, 24}));
  for (const search how : {search::glance, search::quick, search::thorough}) {
    int offers = 0;
    EXPECT_TRUE(set.find(0, 0, 64, how, [&](int) { return ++offers == 2; }));
    EXPECT_EQ(offers, 2);
  }
}

TEST(bitmap, a_member_removed_for_now_leaves_only_its_mark) {
  bitmap set(16, {2, 2});
  set.add(9);
  set.remove_for_now(9);
  EXPECT_TRUE(set.may_have_any());
  EXPECT_EQ(offered(set, 0, 0, 16, search::quick), numbers());
  set.add(10);
  EXPECT_EQ(offered(set, 0, 0, 16, search::quick), numbers{10});
  EXPECT_TRUE(set.remove(10));
  EXPECT_FALSE(set.may_have_any());
}

TEST(bitmap, a_word_is_a_cluster_unless_that_is_tiny_or_huge) {
  const auto expect_shape = [](int cpus, int word_log2, int node_log2) {
    numbers all(cpus);
    for (int cpu = 0; cpu < cpus; ++cpu) all[cpu] = cpu;
    const bitmap::shape shape =
        bitmap::shape_for(platform::topology(all, [](const std::string&) { return ""; }));
    EXPECT_EQ(shape.word_log2, word_log2) << cpus;
    EXPECT_EQ(shape.node_log2, node_log2) << cpus;
  };
  expect_shape(2, 3, 3);
  expect_shape(4, 2, 2);
  expect_shape(12, 4, 4);
  expect_shape(17, 3, 5);
  expect_shape(2000, 3, 9);
}

TEST(bitmap, threads_that_share_words_remove_each_member_once_and_hide_none) {
  constexpr int threads = 8;
  bitmap set(threads, {2, 2});
  std::atomic<int> balance{0};
  std::vector<std::thread> all;
  all.reserve(threads);
  for (int own = 0; own < threads; ++own) {
    all.emplace_back([&, own] {
      for (int round = 0; round < 5000; ++round) {
        balance -= set.remove((own + round) % threads) ? 1 : 0;
        if (set.has(own)) continue;
        set.insert(own);
        ++balance;
      }
    });
  }
  for (std::thread& thread : all) thread.join();
  const numbers left = offered(set, 0, 0, threads, search::thorough);
  EXPECT_EQ(static_cast<int>(left.size()), balance);
  EXPECT_EQ(offered(set, 0, 0, threads, search::quick), left);
}

}  // namespace
}  // namespace parlane::core
