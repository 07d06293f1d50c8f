// What a backend defines, besides the two names in core/settings/runtime.hpp, and how core calls
// it.
//
// A backend only lends threads. Core owns ranges, lanes, stealing, nesting, exceptions and context,
// and knows by itself when a loop has ended. So a lent thread may come late, or never.
//
// Any thread may call a backend's functions, at any time from load to exit. A forked child calls
// only hosts_limit().
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/settings/runtime.hpp"
#include "core/threads/pool.hpp"

namespace parlane::backend {

/// The threads that the host allows this caller: at most `count`, which is at least 2 and includes
/// the caller. If the runtime cannot be used, the loan has that number but no source.
core::loan borrow(int count) noexcept;

/// The most threads that the host allows where nothing is borrowed: in a body, or in a forked
/// child.
int hosts_limit() noexcept;

/// The size of the stack that the runtime gives each of its threads, or 0 for the system's default.
std::size_t stack_size() noexcept;

/// Gives up whatever the backend holds of its runtime. Calls may be under way, and more may follow.
void release() noexcept;

}  // namespace parlane::backend

namespace parlane::core {

/// Borrows up to `count` threads, including the caller, from the backend. parlane's own workers
/// stand in, within the host's limit, wherever the runtime's threads are unfit:
///  - in a forked child, where the runtime still counts on the parent's threads;
///  - if the backend cannot use its runtime;
///  - if the host's thread-local data takes up too much of the runtime's stacks.
inline loan borrow_threads(int count) noexcept {
  if (!platform::has_threads()) return {};
  loan lent = platform::generation() == 0 ? backend::borrow(count)
                                          : loan{nullptr, std::min(count, backend::hosts_limit())};
  if (lent.threads > 1 &&
      (lent.source == nullptr || platform::stacks_are_too_small(&backend::stack_size))) {
    lent = borrow_workers(lent.threads);
  }
  return lent;
}

/// Ends the idle workers of every pool, and lets the backend's runtime end its own.
inline void release_idle_threads() noexcept {
  pool::release_idle_workers();
  if (platform::generation() == 0) backend::release();
}

}  // namespace parlane::core
