#pragma once

#include <atomic>
#include <cstddef>
#include <new>
#include <utility>

namespace parlane::core {

/// Takes memory back to the thread that allocated it, and is allocating more. Freed elsewhere, it
/// would make the two contend for malloc's lock.
class return_list {
 public:
  /// Larger blocks are not worth keeping for a while.
  static constexpr std::size_t largest_payload = 256;

  return_list() = default;
  return_list(const return_list&) = delete;
  return_list& operator=(const return_list&) = delete;
  ~return_list() { free_all(); }

  /// For memory from plain operator new. It keeps only so much, in case its owner does not come.
  void give(void* memory) noexcept {
    if (size_.load(std::memory_order_relaxed) >= most) return ::operator delete(memory);
    size_.fetch_add(1, std::memory_order_relaxed);  // Only a bound.
    auto* returned = ::new (memory) block{newest_.load()};
    while (!newest_.compare_exchange_weak(returned->older, returned)) {
    }
  }

  void free_all() noexcept {
    if (newest_.load(std::memory_order_relaxed) == nullptr) return;
    size_.store(0, std::memory_order_relaxed);
    for (block* next = newest_.exchange(nullptr); next != nullptr;) {
      ::operator delete(std::exchange(next, next->older));
    }
  }

 private:
  static constexpr int most = 64;

  struct block {
    block* older;
  };

  std::atomic<block*> newest_{nullptr};
  std::atomic<int> size_{0};
};

}  // namespace parlane::core
