// All that a backend defines, together with the two names in core/state/runtime.hpp.
//
// A backend only lends threads. Ranges, lanes, stealing, nesting, exceptions, context and the
// knowledge of when a loop has ended belong to core, so a thread may come late, or never. Any
// thread may call these functions, at any time from load to exit, and in a forked child.
#pragma once

#include "core/state/runtime.hpp"
#include "core/threads/thread_source.hpp"

namespace parlane::backend {

/// The threads that a caller can have, up to `count` with its own, which is at least 2.
core::loan borrow(int count) noexcept;

}  // namespace parlane::backend
