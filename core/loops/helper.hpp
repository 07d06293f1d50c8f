// How a borrowed thread spends its time at the board of an outermost loop.
#pragma once

#include "core/pool/errand.hpp"

namespace parlane::core {

class board;

/// The errand of a seat's ticket: helps with one loop after another, until they stop coming.
void attend(errand& ticket) noexcept;

/// Lets the threads of a team into an open loop. One that gets a copy is spared a cache miss.
class invitation {
 public:
  explicit invitation(board& table) noexcept : table_(&table) {}

  /// Returns when there is nothing left to take. Each thread has its own seat, counted from 1.
  void help(int seat) const noexcept;

 private:
  board* table_;
};

}  // namespace parlane::core
