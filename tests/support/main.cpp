#include <gtest/gtest.h>

#include <parlane/parlane.hpp>

#include "child.hpp"
#include "os.hpp"
#include "threads.hpp"

namespace parlane_test {
namespace {

class watchdog : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override { arm_watchdog(test_timeout()); }
};

/// Starts each test from the same settings, whatever the machine and the tests before it.
class clean_slate : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override {
    parlane::set_num_threads(4);
    parlane::set_max_threads(4096);
    parlane::set_placement(parlane::placement::none);
    parlane::set_num_interop_threads(2);
    parlane::set_wait_policy(parlane::wait_policy::automatic);
    parlane::set_unhandled_exception_handler(nullptr);
  }

  void OnTestEnd(const testing::TestInfo&) override { parlane::wait_for_tasks(); }
};

}  // namespace
}  // namespace parlane_test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  listeners.Append(new parlane_test::watchdog);
  if (!parlane_test::prepare_children(argv[0])) listeners.Append(new parlane_test::clean_slate);
  return RUN_ALL_TESTS();
}
