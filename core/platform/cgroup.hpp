#pragma once

#include "core/platform/files.hpp"

namespace parlane::platform {

/// The tightest CPU quota on this process's cgroup and its ancestors, v1 or v2, rounded up to whole
/// CPUs. 0 if there is none. Text that makes no sense counts as no quota.
int cgroup_cpu_quota(const file_reader& read);

/// The same for the running process. 0 on systems without cgroups.
int cgroup_cpu_quota() noexcept;

/// The number of CPUs in this process's cpuset, v1 or v2, whatever its own mask is. If that cpuset
/// cannot be read, the nearest above it that can. 0 if there is none.
int cgroup_cpuset_size(const file_reader& read);

}  // namespace parlane::platform
