#include "core/loops/planner.hpp"

#include <gtest/gtest.h>

namespace parlane::core {
namespace {

// Otherwise a body that pays for each call looks heavier the finer it is cut, and is cut finer yet.
TEST(planner, a_known_loop_is_never_cut_finer_than_a_new_one) {
  constexpr std::uint64_t length = 1 << 30;
  const loop_spec spec{
      {nullptr, nullptr, 0, length, 1}, 4, true, false, false, nullptr, {1, length}};
  const std::uint64_t at_first = make_plan(spec, {}, 4, 4).sizes.largest;
  for (platform::nanos took = 1000; took < 100 * platform::second; took *= 3) {
    for (const std::uint8_t uneven : {0, 1}) {
      cost past;
      past.key = spec.where.key;
      past.uneven = uneven;
      past.observe(spec.where, took);
      EXPECT_GE(make_plan(spec, past, 4, 4).sizes.largest, at_first) << "after " << took << " ns";
    }
  }
}

}  // namespace
}  // namespace parlane::core
