// How a borrowed thread spends its time at the board of an outermost loop.
#pragma once

#include "core/pool/errand.hpp"

namespace parlane::core {

class board;

/// The errand of a seat's ticket: helps with one loop after another, until they stop coming.
void attend(errand& ticket) noexcept;

/// Helps with the open loop at `seat`, and returns when it has nothing left to take.
void help_once(board& table, int seat) noexcept;

}  // namespace parlane::core
