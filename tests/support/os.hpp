// What the harness needs from every operating system. Meson picks the implementation.
#pragma once

#include <string>
#include <vector>

namespace parlane_test {

/// The most stack that one level of the tests' recursions may take. They take up to 912 bytes, by
/// compiler and ABI, and a level that has become a whole loop takes over 2,000.
inline constexpr unsigned stack_for_a_level = 1024;

/// Ends the process in `seconds`, unless this is called again first.
void arm_watchdog(int seconds);

struct process_result {
  /// Empty for exit status 0; otherwise how the process ended.
  std::string trouble;
  std::string output;
  std::string errors;
};

/// Runs `program` with one argument and exactly this environment, and waits for it.
process_result run_process(const std::string& program, const std::string& argument,
                           const std::vector<std::string>& environment);

}  // namespace parlane_test
