// Emscripten has no processes or signals, so Node.js does these jobs.
#include <cstdlib>

#include "os.hpp"

// These are in os_wasm.js.
extern "C" {
void js_arm_watchdog(int seconds);
void js_add_variable(const char* entry);
void js_run_child(const char* program, const char* argument);
char* js_child_result(int part);
}

namespace parlane_test {
namespace {

std::string child_result(int part) {
  char* const text = js_child_result(part);
  std::string copy = text;
  std::free(text);
  return copy;
}

}  // namespace

void arm_watchdog(int seconds) { js_arm_watchdog(seconds); }

process_result run_process(const std::string& program, const std::string& argument,
                           const std::vector<std::string>& environment) {
  for (const std::string& entry : environment) js_add_variable(entry.c_str());
  js_run_child(program.c_str(), argument.c_str());
  return {child_result(0), child_result(1), child_result(2)};
}

}  // namespace parlane_test
