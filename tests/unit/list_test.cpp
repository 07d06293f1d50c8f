#include "core/sync/list.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace parlane::core {
namespace {

struct item : links<item> {};
using items = std::vector<item*>;

void expect_items(const list<item>& actual, const items& expected) {
  items seen;
  for (item* each = actual.oldest(); each != nullptr && seen.size() <= expected.size();
       each = actual.after(*each)) {
    seen.push_back(each);
  }
  ASSERT_EQ(seen, expected);
  ASSERT_EQ(actual.empty(), expected.empty());
  ASSERT_EQ(actual.newest(), expected.empty() ? nullptr : expected.back());
}

// Items go from list to list, so they come with the stale links that removal leaves.
TEST(list, random_changes_match_a_vector) {
  std::minstd_rand random(1);
  item all[7];
  list<item> lists[2];
  items models[2];
  for (int step = 0; step < 5000; ++step) {
    const unsigned side = random() % 2;
    items& model = models[side];
    items& other = models[1 - side];
    item* const chosen = &all[random() % std::size(all)];
    const auto place = std::find(model.begin(), model.end(), chosen);
    const unsigned choice = random() % 10;
    if (choice == 0) {
      ASSERT_EQ(lists[side].pop(), model.empty() ? nullptr : model.front());
      if (!model.empty()) model.erase(model.begin());
    } else if (choice == 1 && !other.empty()) {
      lists[side].splice(lists[1 - side]);
      model.insert(model.end(), other.begin(), other.end());
      other.clear();
    } else if (place != model.end()) {
      lists[side].remove(*chosen);
      model.erase(place);
    } else if (std::count(other.begin(), other.end(), chosen) == 0) {
      lists[side].push(*chosen);
      model.push_back(chosen);
    }
    for (const int each : {0, 1}) ASSERT_NO_FATAL_FAILURE(expect_items(lists[each], models[each]));
  }
}

TEST(list, taking_either_end_does_not_write_to_the_neighbour) {
  item all[3];
  list<item> row;
  for (item& each : all) row.push(each);
  EXPECT_EQ(row.pop(), &all[0]);
  row.remove(all[2]);
  EXPECT_EQ(all[1].older, &all[0]);
  EXPECT_EQ(all[1].newer, &all[2]);
  expect_items(row, {&all[1]});
}

}  // namespace
}  // namespace parlane::core
