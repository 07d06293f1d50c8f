// The constants of groups and streams. Like those in core/tuning.hpp, none affects a result.
#pragma once

#include "core/tuning.hpp"

namespace parlane::core::tuning {

/// How long a thread keeps to one stream or shelf before other queued work gets a chance.
inline constexpr nanos turn = 100 * microsecond;
/// Threads beyond this many share shelves.
inline constexpr unsigned shelves = 64;
/// Taking a task shorter than this from a shelf costs its owner more than running it would.
inline constexpr nanos worth_taking = 400;
/// The pause between a waiter's looks at other threads' shelves.
inline constexpr nanos shelf_pause = 4 * microsecond;
/// How many groups of a shelf a waiter looks at, since it holds the lock meanwhile.
inline constexpr int longest_look = 64;

}  // namespace parlane::core::tuning
