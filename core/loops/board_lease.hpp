#pragma once

#include "core/loops/board.hpp"
#include "core/thread_state.hpp"

namespace parlane::core {

struct board_need {
  int seats;
  helpers_from helpers;
  std::uint64_t host_id;
};

/// The use of a board for one loop. A thread gets the board it had last time unless another has it,
/// so the process has about as many as it has ever had loops running at once.
class board_lease {
 public:
  explicit board_lease(thread_state& self) noexcept : self_(self) {}
  board_lease(const board_lease&) = delete;
  board_lease& operator=(const board_lease&) = delete;

  ~board_lease() {
    if (table_ == nullptr) return;
    --self_.depth;
    table_->callers.in_use.store(false, std::memory_order_release);  // Pairs with take().
  }

  /// The same board each time. Throws std::bad_alloc.
  board& get(const board_need& need) { return table_ != nullptr ? *table_ : take(need); }

 private:
  board& take(const board_need& need);

  thread_state& self_;
  board* table_ = nullptr;
};

}  // namespace parlane::core
