#include "core/sync/pile.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace {

using parlane::core::pile;

struct item : parlane::core::piled<item> {
  int number = 0;
};

std::vector<int> pop_all(pile<item>& from) {
  std::vector<int> numbers;
  while (!from.empty()) numbers.push_back(from.pop().number);
  return numbers;
}

TEST(pile, gives_the_oldest_half_or_so_to_a_thief_and_pops_newest_first) {
  for (int size = 2; size <= 130; ++size) {
    std::vector<item> items(size);
    pile<item> owners;
    for (int i = 0; i < size; ++i) items[i].number = size - 1 - i, owners.push(items[i]);
    pile<item> thiefs;
    item& bundle = owners.take_bundle();
    const std::size_t told = bundle.size;
    if (told > 1) thiefs.push_rest_of(bundle);

    std::vector<int> order = pop_all(owners);
    std::vector<int> stolen = pop_all(thiefs);
    stolen.push_back(bundle.number);
    EXPECT_FALSE(order.empty());
    EXPECT_EQ(stolen.size(), told);
    EXPECT_GE(stolen.size(), order.size());
    order.insert(order.end(), stolen.begin(), stolen.end());
    std::vector<int> expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(order, expected);
  }
}

TEST(pile, keeps_the_levels_of_a_recursion_apart) {
  item items[16];
  pile<item> owners;
  for (int i = 0; i < 16; i += 2) {
    owners.push(items[i]);
    owners.push(items[i + 1]);
    EXPECT_EQ(&owners.pop(), &items[i + 1]);
  }
  for (int i = 0; i < 16; i += 2) EXPECT_EQ(&owners.take_bundle(), &items[i]);
  EXPECT_TRUE(owners.empty());
}

}  // namespace
