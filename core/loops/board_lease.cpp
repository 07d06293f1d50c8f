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

bool try_take(board* table, const board_need& need) noexcept {
  if (table == nullptr || table->capacity < need.seats || table->helpers != need.helpers ||
      table->is_orphaned() || table->callers.in_use.load() ||
      table->callers.in_use.exchange(true)) {
    return false;
  }
  if (need.host_id == 0 || table->serve_host(need.host_id)) return true;
  table->callers.in_use.store(false);
  return false;
}

board* find_or_make(const board_need& need) {
  board_store* all = store.get();
  if (all == nullptr) throw std::bad_alloc();
  for (board* table = all->newest.load(); table != nullptr; table = table->next_in_store) {
    if (try_take(table, need)) return table;
  }
  // A power of two, so that a growing count leaves few small boards behind.
  auto* table =
      new board(1 << platform::bit_width(static_cast<unsigned>(need.seats - 1) | 1), need.helpers);
  table->serve_host(need.host_id);
  table->next_in_store = all->newest.load();
  while (!all->newest.compare_exchange_weak(table->next_in_store, table)) {
  }
  return table;
}

}  // namespace

board& board_lease::take(const board_need& need) {
  // Outermost loops and nested ones are told apart, since a helper's first board is a nested one.
  const std::size_t level = need.helpers == helpers_from::parent
                                ? 1 + self_.depth % (std::size(self_.last_boards) - 1)
                                : 0;
  board*& last = self_.last_boards[level];
  if (!try_take(last, need)) last = find_or_make(need);
  ++self_.depth;
  table_ = last;
  return *table_;
}

}  // namespace parlane::core
