#include "core/loops/board_lease.hpp"

#include <iterator>

#include "core/per_process.hpp"

namespace parlane::core {
namespace {

/// Boards are only ever added.
struct board_store {
  std::atomic<board*> newest{nullptr};
};

per_process<board_store> store;

bool try_take(board* table, int seats, bool nested) noexcept {
  return table != nullptr && table->capacity >= seats && table->for_nested_loops == nested &&
         !table->is_orphaned() && !table->callers.in_use.load() &&
         !table->callers.in_use.exchange(true);
}

board* find_or_make(int seats, bool nested) {
  board_store* all = store.get();
  if (all == nullptr) throw std::bad_alloc();
  for (board* table = all->newest.load(); table != nullptr; table = table->next_in_store) {
    if (try_take(table, seats, nested)) return table;
  }
  // A power of two, so that a growing count leaves few small boards behind.
  auto* table = new board(1 << platform::bit_width(static_cast<unsigned>(seats - 1) | 1), nested);
  table->next_in_store = all->newest.load();
  while (!all->newest.compare_exchange_weak(table->next_in_store, table)) {
  }
  return table;
}

}  // namespace

board& board_lease::take(int seats, bool nested) {
  // Outermost loops and nested ones are told apart, since a helper's first board is a nested one.
  const std::size_t level = nested ? 1 + self_.depth % (std::size(self_.last_boards) - 1) : 0;
  board*& last = self_.last_boards[level];
  if (!try_take(last, seats, nested)) last = find_or_make(seats, nested);
  ++self_.depth;
  table_ = last;
  return *table_;
}

}  // namespace parlane::core
