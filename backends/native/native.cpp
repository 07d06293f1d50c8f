// Lends the workers of a pool of parlane's own.
#include <parlane/config.h>

#include "backends/backend.hpp"

namespace parlane::backend {

const char* const name = "native";
const char* const version = "parlane " PARLANE_VERSION;

core::loan borrow(int count) noexcept { return core::borrow_workers(count); }

int hosts_limit() noexcept { return core::max_count; }

void release() noexcept {}

}  // namespace parlane::backend
