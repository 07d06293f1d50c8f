// What the harness needs from every operating system. Meson picks the implementation.
#pragma once

#include <string>
#include <vector>

namespace parlane_test {

/// Ends the process in `seconds`, unless this is called again first.
void arm_watchdog(int seconds);

/// The process's environment, as NAME=value.
std::vector<std::string> own_environment();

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
