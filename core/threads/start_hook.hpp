#pragma once

#include <parlane/executor.hpp>

namespace parlane::core {

/// Calls the host's worker-start hook, if there is one.
void announce_worker(worker_kind kind, int index) noexcept;

}  // namespace parlane::core
