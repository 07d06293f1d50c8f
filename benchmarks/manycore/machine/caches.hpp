// What memory costs. A line has one writer or many readers, and serves one request at a time.
// Only time is modelled: the values stay in the real memory.
#pragma once

#include <cstddef>

namespace manycore {

/// An update is a locked instruction: it waits for the core's earlier stores.
enum class operation { load, store, update };

/// Lines moved between cores so far.
inline unsigned long transfers = 0;

/// Charges the running fiber for an access. `code` is the instruction, by which a scan is known.
void touch(const volatile void* address, operation how, bool atomic, const void* code);

void touch_range(const void* address, std::size_t size, operation how, const void* code);

void prefetch(const volatile void* address, bool for_write);

void full_fence();

}  // namespace manycore
