// Counting and failing allocations and thread starts, by replacing the functions that make them.
#pragma once

#include "function_ref.hpp"

namespace parlane_test {

/// The calls of operator new, on any thread, while `work` runs.
long allocations_during(action work);

/// The bytes from operator new that have not been deleted.
long live_heap_bytes();

/// Runs `work` with this thread's allocations failing after the first `allowed`, and returns
/// whether it reached that limit. oneTBB's own allocations never fail.
bool with_allocation_limit(long allowed, action work);

/// The successful calls of pthread_create, from anywhere, while `work` runs.
long threads_started_during(action work);

/// Runs `work` with pthread_create failing after the first `allowed` calls.
void with_thread_limit(long allowed, action work);

}  // namespace parlane_test
