// What the harness needs from every operating system. Meson picks the implementation.
#pragma once

#include <string>
#include <vector>

namespace parlane_test {

/// The most stack that one level of the tests' recursions may take. On 64-bit Windows, each of its
/// six calls reserves 32 bytes for the callee's arguments.
#ifdef _WIN64
inline constexpr unsigned stack_for_a_level = 800 + 6 * 32;
#else
inline constexpr unsigned stack_for_a_level = 800;
#endif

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
