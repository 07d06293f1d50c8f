// Forks the children of a program, and makes sure that each one ends.
#pragma once

#include <sys/types.h>

namespace crossings {

/// fork(), with a deadline in the child.
pid_t fork_with_deadline();

/// Waits for a child of fork_with_deadline(), and fails the test unless it passed.
void expect_success(pid_t child);

}  // namespace crossings
