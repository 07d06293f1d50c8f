// What is decided at first use, when memory is short at that moment.
#include <gtest/gtest.h>

#include "core/platform/topology.hpp"
#include "tests/support/faults.hpp"

namespace parlane::platform {
namespace {

void exit_with_whether_the_topology_changes() {
  const topology* first = nullptr;
  const bool has_failed = parlane_test::with_allocation_limit(0, [&] { first = &topology::get(); });
  std::_Exit(has_failed && first == &topology::get() ? 0 : 1);
}

// In a child, which reads the topology afresh.
TEST(topology_DeathTest, stays_as_it_was_first_given_out) {
  EXPECT_EXIT(exit_with_whether_the_topology_changes(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace parlane::platform
