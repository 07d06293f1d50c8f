// Which CPU each of a pool's threads is pinned to.
#pragma once

#include <vector>

#include "core/platform/files.hpp"

namespace parlane::platform {

/// `cpus` in the order in which threads get them: cores before their siblings, and among those fast
/// before slow. With `spreads` nodes and caches take turns, and otherwise each is filled before the
/// next. Throws std::bad_alloc.
std::vector<int> pinning_order(const std::vector<int>& cpus, const file_reader& read, bool spreads);

/// Pins the calling thread to that position in the order of the usable CPUs, counted round. It does
/// nothing where the system does not tell or refuses.
void pin_this_thread(int position, bool spreads) noexcept;

}  // namespace parlane::platform
