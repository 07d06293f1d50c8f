#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "core/platform/cpu.hpp"
#include "core/pool/errand.hpp"
#include "core/steps.hpp"

namespace parlane::core {

/// First in, first out. Producers push onto a stack without a lock, and consumers turn the whole
/// stack over when they run out, so the two sides share a cache line once per batch.
class errand_queue {
 public:
  /// Returns whether the stack was empty. If not, whoever takes it will see this errand too.
  bool push(errand& item) noexcept {
    on_step(step::enqueue);
    errand* top = incoming_.load(std::memory_order_relaxed);
    do {
      item.next = top;
    } while (!incoming_.compare_exchange_weak(top, &item));
    return top == nullptr;
  }

  /// Null if there is nothing.
  errand* pop() noexcept {
    return pop_if([] { return true; });
  }

  /// The same, and null unless `wanted()`, which is asked after the errand was pushed.
  template <class Wanted>
  errand* pop_if(Wanted wanted) noexcept {
    if (empty()) return nullptr;
    on_step(step::dequeue);
    const std::lock_guard<std::mutex> lock(consumers_);
    errand* first = outgoing_.load(std::memory_order_relaxed);
    if (first == nullptr) {
      for (errand* item = incoming_.exchange(nullptr); item != nullptr;) {
        first = std::exchange(item, std::exchange(item->next, first));
      }
    }
    if (first == nullptr) return nullptr;
    if (!wanted()) {
      outgoing_.store(first);
      return nullptr;
    }
    outgoing_.store(first->next);
    pops_.store(pops() + 1, std::memory_order_relaxed);
    return first;
  }

  /// A hint of progress.
  [[nodiscard]] unsigned pops() const noexcept { return pops_.load(std::memory_order_relaxed); }

  /// Also true while a consumer turns the stack over, so each consumer looks again after pop().
  [[nodiscard]] bool empty() const noexcept {
    return outgoing_.load() == nullptr && incoming_.load() == nullptr;
  }

 private:
  /// Newest first.
  alignas(platform::cache_line) std::atomic<errand*> incoming_{nullptr};
  /// Oldest first. Written under the lock.
  alignas(platform::cache_line) std::atomic<errand*> outgoing_{nullptr};
  std::atomic<unsigned> pops_{0};
  std::mutex consumers_;
};

}  // namespace parlane::core
