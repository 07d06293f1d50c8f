// Where observed activities go besides the user's observers: the trace that PARLANE_TRACE asks for.
// It is kept in memory, and written when the process ends.
#pragma once

#include <parlane/observer.hpp>

namespace parlane::core {

/// The first call reads the variable and opens the file.
bool is_tracing() noexcept;

/// For an activity that has just finished on the calling thread.
void add_to_trace(const activity& what) noexcept;

}  // namespace parlane::core
