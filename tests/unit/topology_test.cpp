// Each folder in machines/ stands in for the root of the file system.
//
//   two_nodes  Even CPUs are node 0. The caches hold the cores 0 and 2, 4 and 6, 1 and 3, 5 and 7.
//              CPU n + 8 is the sibling of CPU n.
//   uneven     One cache for CPUs 0, 3, 4 and 5, another for 1 and 2, and no other file.
//   garbled    Four CPUs, and no list that says anything sound about them.
#include "core/platform/topology.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/platform/pinning.hpp"

namespace parlane::platform {
namespace {

using numbers = std::vector<int>;

numbers first(int count) {
  numbers all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

file_reader files_of(const std::string& name) { return files_below(PARLANE_MACHINES "/" + name); }

/// The CPUs by their places.
numbers row_of(const topology& machine) {
  numbers row(machine.places(), -1);
  for (int cpu = 0; cpu < 64; ++cpu) {
    if (machine.place_of(cpu) >= 0) row.at(machine.place_of(cpu)) = cpu;
  }
  return row;
}

numbers places_of_lanes(const topology& machine, int first_place) {
  numbers places = first(machine.places());
  for (int& lane : places) lane = machine.place_for_lane(first_place, lane);
  return places;
}

void expect_groups(const topology& machine, int cluster, int node) {
  EXPECT_EQ(machine.cluster_size(), cluster);
  EXPECT_EQ(machine.node_size(), node);
}

void expect_a_place_for_each_lane(const topology& machine) {
  for (const int start : first(machine.places())) {
    numbers places = places_of_lanes(machine, start);
    ASSERT_EQ(places[0], start);
    ASSERT_EQ(machine.place_for_lane(start, machine.places()), start);
    std::sort(places.begin(), places.end());
    ASSERT_EQ(places, first(machine.places()));
  }
}

TEST(topology, orders_by_node_then_last_cache_with_cores_before_siblings) {
  const topology machine(first(16), files_of("two_nodes"));
  EXPECT_EQ(row_of(machine), (numbers{0, 2, 8, 10, 4, 6, 12, 14, 1, 3, 9, 11, 5, 7, 13, 15}));
  expect_groups(machine, 4, 8);
}

TEST(pinning, takes_cores_before_siblings_and_fills_or_alternates_caches_and_nodes) {
  const file_reader machine = files_of("two_nodes");
  EXPECT_EQ(pinning_order(first(16), machine, false),
            (numbers{0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15}));
  EXPECT_EQ(pinning_order(first(16), machine, true),
            (numbers{0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15}));
  // CPU 10 has its core to itself in this mask.
  EXPECT_EQ(pinning_order({0, 1, 8, 10}, machine, false), (numbers{0, 10, 1, 8}));
  EXPECT_EQ(pinning_order(first(4), files_of("garbled"), true).size(), 4U);
}

TEST(pinning, takes_fast_cores_before_slow_ones) {
  const auto with = [](const std::string& name, const std::vector<std::string>& by_cpu) {
    return [=, rest = files_of("two_nodes")](const std::string& path) {
      if (path.find(name) == std::string::npos) return rest(path);
      const std::size_t digit = path.find_first_of("0123456789");
      return by_cpu.at(digit != std::string::npos ? std::stoi(path.substr(digit)) : 0);
    };
  };
  EXPECT_EQ(pinning_order({0, 1, 2, 3, 10}, with("cpu_atom/cpus", {"0-1\n"}), false),
            (numbers{2, 3, 0, 1, 10}));
  const auto capacities = with("cpu_capacity", {"446\n", "1024\n", "1003\n", "871\n", "junk"});
  EXPECT_EQ(pinning_order(first(5), capacities, false), (numbers{2, 4, 1, 3, 0}));
}

TEST(topology, lanes_fill_the_callers_cluster_then_its_node_then_the_others) {
  const topology machine(first(16), files_of("two_nodes"));
  EXPECT_EQ(places_of_lanes(machine, 0), first(16));
  EXPECT_EQ(places_of_lanes(machine, 14),
            (numbers{14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1}));
}

TEST(topology, has_only_the_cpus_of_the_mask) {
  const topology machine({2, 3, 4, 8, 9}, files_of("two_nodes"));
  EXPECT_EQ(row_of(machine), (numbers{2, 8, 4, 3, 9}));
  expect_groups(machine, 2, 3);
  for (const int cpu : {-1, 0, 5, 10, most_cpus}) EXPECT_LT(machine.place_of(cpu), 0) << cpu;
}

TEST(topology, any_mask_gives_each_lane_a_place_of_its_own) {
  std::minstd_rand random(1);
  for (int round = 0; round < 200; ++round) {
    numbers mask = first(16);
    std::shuffle(mask.begin(), mask.end(), random);
    mask.resize(1 + random() % 16);
    std::sort(mask.begin(), mask.end());
    SCOPED_TRACE(testing::PrintToString(mask));
    const topology machine(mask, files_of("two_nodes"));
    const numbers row = row_of(machine);
    EXPECT_TRUE(std::is_permutation(row.begin(), row.end(), mask.begin(), mask.end()));
    expect_a_place_for_each_lane(machine);
  }
}

TEST(topology, uneven_clusters_stand_together_and_lanes_rotate) {
  const topology machine(first(6), files_of("uneven"));
  EXPECT_EQ(row_of(machine), (numbers{0, 3, 4, 5, 1, 2}));
  expect_groups(machine, 4, 6);
  EXPECT_EQ(places_of_lanes(machine, 3), (numbers{3, 4, 5, 0, 1, 2}));
}

TEST(topology, missing_and_garbled_files_mean_one_group) {
  for (const char* name : {"absent", "garbled"}) {
    SCOPED_TRACE(name);
    const topology machine(first(4), files_of(name));
    EXPECT_EQ(row_of(machine), first(4));
    expect_groups(machine, 4, 4);
    expect_a_place_for_each_lane(machine);
  }
}

TEST(topology, caches_still_count_when_the_nodes_are_not_told) {
  const topology machine(first(8), [](const std::string& path) {
    return path.find("/node/") == std::string::npos ? files_of("two_nodes")(path) : "";
  });
  EXPECT_EQ(row_of(machine), (numbers{0, 2, 1, 3, 4, 6, 5, 7}));
  expect_groups(machine, 2, 8);
}

TEST(topology, without_cpus_has_one_place_that_is_nobodys) {
  for (const topology& machine : {topology(), topology({}, files_of("two_nodes"))}) {
    EXPECT_EQ(row_of(machine), numbers{-1});
    expect_groups(machine, 1, 1);
    EXPECT_EQ(machine.place_for_lane(0, 5), 0);
  }
}

}  // namespace
}  // namespace parlane::platform
