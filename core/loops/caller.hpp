#pragma once

#include "core/loops/planner.hpp"

namespace parlane::core {

/// Runs a loop from its caller's side, with whatever helpers it can get. Throws what a body threw,
/// or std::bad_alloc.
void run_shared(thread_state& self, loop_spec&& spec);

}  // namespace parlane::core
