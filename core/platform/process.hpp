#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>

namespace parlane::platform {

inline std::atomic<std::uint32_t> forks_survived{0};

/// 0 in the process that loaded parlane, and one more in each forked child.
inline std::uint32_t generation() noexcept {
  // Changes only while the process has one thread.
  return forks_survived.load(std::memory_order_relaxed);
}

long process_id() noexcept;

enum class file_use { read, write };

/// Opens a binary file that programs started from this one do not inherit. Null on failure.
std::FILE* open_file(const char* path, file_use use) noexcept;

/// Has `handler` called at exit, before the handlers and static destructors that exist by now.
void on_exit(void (*handler)()) noexcept;

/// Has `handler` called in each child forked from now on.
void on_fork_child(void (*handler)()) noexcept;

/// For a thread of a pool that has run a user's code since generation `born`. If that code forked
/// and this is the child, the thread has no pool or main() to return to, so the process ends
/// with status 0.
void exit_if_forked_since(std::uint32_t born) noexcept;

}  // namespace parlane::platform
