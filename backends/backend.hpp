// The whole seam between core and a backend.
//
// A backend only lends threads. Ranges, lanes, stealing, nesting, exceptions, context and the
// knowledge of when a loop has ended belong to core, so a backend cannot get them wrong. Any thread
// may call these functions, at any time from load to exit, and in a forked child.
#pragma once

#include "core/pool/errand.hpp"

namespace parlane::core {
class job;
}

namespace parlane::backend {

/// As in the `parallel_backend` build option.
extern const char* const name;

struct description {
  /// The runtime's name and version.
  const char* version;
  /// The CPUs that its threads can run on.
  int cpus;
  /// Why it lends no threads in this process, or null.
  const char* limitation;
};

/// Starts no thread.
description describe() noexcept;

/// Runs an outermost loop on the calling thread, with up to `job.count() - 1` helpers. Either:
///
///  - `job.run(seats, lender)`, if threads can be sent one at a time. Core summons them as the loop
///    needs them (see core/loops/lender.hpp), and never waits for one that has not come.
///  - `job.open(seats)`, then `job.lead()` on the calling thread, while any number of a team's
///    other threads call `help(seat)` on what open() returned. Return only when every help() has.
///
/// A backend keeps to one of the two for all its loops. With one seat, the caller runs alone.
void lend(core::job& job) noexcept;

/// Has one of the loop threads run `task` once, never inside this call, or returns false.
/// `count` is the count in force for the task.
bool post(core::errand& task, int count) noexcept;

/// Ends idle threads, if the backend owns any.
void release_threads() noexcept;

}  // namespace parlane::backend
