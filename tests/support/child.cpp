#include "child.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "loops.hpp"
#include "os.hpp"
#include "threads.hpp"

#ifndef _WIN32
extern char** environ;
#endif

namespace parlane_test {
namespace {

/// Holds which of the test's calls of in_child() this copy is to run.
constexpr const char* scenario_variable = "PARLANE_TEST_SCENARIO";
constexpr const char* started_mark = "(the scenario started)";

const char* own_program = nullptr;
int calls_in_this_test = 0;
std::atomic<bool> in_scenario{false};
std::atomic<bool> scenario_failed{false};

class scenario_listener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo&) override { calls_in_this_test = 0; }

  // What fails before the scenario was checking the results of calls that this copy skipped.
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!in_scenario || !result.failed()) return;
    scenario_failed = true;
    const char* file = result.file_name() != nullptr ? result.file_name() : "";
    std::printf("%s:%d: %s\n", file, result.line_number(), result.message());
    std::fflush(stdout);
  }
};

bool starts_with(const std::string& text, const char* prefix) { return text.rfind(prefix, 0) == 0; }

bool is_inherited(const std::string& entry) {
  for (const char* prefix : {"PARLANE_", "OMP_", "GOMP_", "KMP_", "GTEST_"}) {
    if (starts_with(entry, prefix)) return starts_with(entry, "PARLANE_TEST_");
  }
  return true;
}

[[noreturn]] void run_scenario(action scenario) {
  in_scenario = true;
  std::puts(started_mark);
  std::fflush(stdout);
  EXPECT_NO_THROW(scenario());
  std::exit(scenario_failed ? 1 : 0);
}

}  // namespace

bool prepare_children(const char* program) {
  own_program = program;
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  listeners.Append(new scenario_listener);
  if (std::getenv(scenario_variable) == nullptr) return false;
  delete listeners.Release(listeners.default_result_printer());
  return true;
}

std::string in_child(const std::vector<std::string>& variables, action scenario) {
  const std::string number = std::to_string(calls_in_this_test++);
  if (const char* wanted = std::getenv(scenario_variable)) {
    if (number == wanted) run_scenario(scenario);
    return "";
  }

  std::vector<std::string> environment = variables;
  environment.push_back(scenario_variable + ("=" + number));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_inherited(*entry)) environment.emplace_back(*entry);
  }
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string filter =
      std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name();

  // The child's watchdog fires first, so a hung scenario fails one test and not the whole run.
  arm_watchdog(2 * test_timeout());
  const process_result result = run_process(own_program, filter, environment);
  arm_watchdog(test_timeout());
  if (!result.trouble.empty() || !contains(result.output, started_mark)) {
    ADD_FAILURE() << "the child with " << testing::PrintToString(variables)
                  << " failed: " << result.trouble << "\n"
                  << result.output << result.errors;
  }
  return result.errors;
}

void expect_silent(const std::vector<std::string>& variables, action scenario) {
  EXPECT_EQ(warnings_in(in_child(variables, scenario)), std::vector<std::string>());
}

void in_child(action scenario) { expect_silent({}, scenario); }

std::vector<std::string> warnings_in(const std::string& errors) {
  std::vector<std::string> warnings;
  std::istringstream lines(errors);
  for (std::string line; std::getline(lines, line);) {
    if (starts_with(line, "parlane: ")) warnings.push_back(line);
  }
  return warnings;
}

void expect_one_warning(const std::string& errors, const std::string& variable,
                        const std::string& value) {
  const std::vector<std::string> warnings = warnings_in(errors);
  ASSERT_EQ(warnings.size(), 1U) << variable << "=" << value << " gave:\n" << errors;
  EXPECT_PRED2(contains, warnings[0], variable);
  EXPECT_PRED2(contains, warnings[0], value);
}

}  // namespace parlane_test
