#pragma once

#include "core/sync/list.hpp"
#include "core/sync/spin_lock.hpp"

namespace parlane::core {

/// The work-stealing deque: its owner works at the newest end, and thieves at the oldest.
///
/// It has a lock, which costs its owner what the fence of a lock-free one would. In return a thief
/// may look at an item before it takes it, or take only part, and a waiter may take one from the
/// middle. Thieves only ever try the lock, and nobody runs a user's code under it.
template <class T>
class deque : public spin_lock, public list<T> {};

}  // namespace parlane::core
