// Idle workers would keep a process alive after its last own thread has called pthread_exit(), and
// deaf to signals. So once the main thread has ended, a thread ends them from time to time.
#pragma once

namespace parlane::core {

/// For each worker of any pool, when it has been started (1) or joined (-1). What a backend holds
/// that keeps its runtime's workers alive counts as one.
void count_workers(int change) noexcept;

}  // namespace parlane::core
