// The CPUs that the process may use, and those that the calling thread runs on.
#pragma once

#include <vector>

namespace parlane::platform {

/// The CPUs that the main thread may run on, or could before an OpenMP runtime bound it. At
/// least 1. On a Mac, those of the performance cores.
int usable_cpus() noexcept;
/// The machine's; 0 where the system does not tell.
int online_cpus() noexcept;
/// Their numbers, in order; none where the system does not tell. Throws std::bad_alloc.
std::vector<int> usable_cpu_numbers();

// These act where the system allows, and only if the mask has to change: a hardened service is
// killed for the call.

/// Confines the calling thread to one CPU, but not a child that it forks.
void run_only_on(int cpu) noexcept;
void run_on_usable_cpus() noexcept;
/// Calls `work` with all usable CPUs, and gives a thread that had others its own back.
void call_on_usable_cpus(void (*work)()) noexcept;

/// The number of the CPU that runs the calling thread; negative where the system does not tell.
int current_cpu() noexcept;

}  // namespace parlane::platform
