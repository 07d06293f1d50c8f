// What the linked backend says about itself. The settings' defaults follow from it.
#pragma once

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

}  // namespace parlane::backend
