// Sends a work item to a worker of a oneTBB arena.
//
// The sender only enqueues, and never enters the arena or waits in it. task_arena::execute() blocks
// while the arena is full and replaces the rounding mode. A thread that waits in an arena runs the
// host's tasks, under whatever locks it holds.
#pragma once

#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "core/threads/work_item.hpp"

namespace parlane::backend {

/// How many enqueued items still wait for a worker. Idle helpers go back to oneTBB while any do.
extern std::atomic<int> waiting_items;

/// Set once enqueuing has thrown. After oneTBB has failed to start a worker, it may lend none
/// again, and a later enqueue may wait for ever. So parlane stops using it.
extern std::atomic<bool> runtime_has_failed;

/// Has a worker of `into` run `item`, inside a helping_scope for `private_identity`. If it returns
/// false or throws, the item will not run.
bool enqueue(core::work_item& item, tbb::task_arena& into, const void* private_identity);

}  // namespace parlane::backend
