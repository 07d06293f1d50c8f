#pragma once

#include <sys/types.h>

#include <string>

namespace parlane_test {

/// Waits for a child. Returns "" for exit status 0, and otherwise how it ended.
std::string wait_for_process(pid_t process);

}  // namespace parlane_test
