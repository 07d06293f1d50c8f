// Lends the workers of a pool of parlane's own. Seat i asks for worker i - 1.
#include <parlane/config.h>

#include "backends/backend.hpp"
#include "core/loops/job.hpp"
#include "core/per_process.hpp"
#include "core/platform/thread.hpp"
#include "core/pool/pool.hpp"

namespace parlane::backend {
namespace {

core::per_process<core::pool> workers;

/// The pool, allowed the helpers of `count`. It follows the largest count ever asked for, so loops
/// of different sizes start no threads once warm.
core::pool* pool_for(int count) noexcept {
  core::pool* pool = workers.get(core::pool::purpose::loops);
  if (pool != nullptr) pool->raise_limit(count - 1);
  return pool;
}

bool summon(core::errand& ticket, int seat, int seats) noexcept {
  core::pool* pool = pool_for(seats);
  return pool != nullptr && pool->hand(ticket, seat - 1);
}

bool wants_thread_back(platform::nanos /*stayed*/) noexcept {
  const core::pool* pool = workers.find();
  return pool == nullptr || pool->needs_workers();
}

bool check_later(core::errand& check) noexcept {
  core::pool* pool = workers.find();
  return pool != nullptr && pool->leave_for_dozer(check);
}

constexpr core::lender lender{&summon, &wants_thread_back, &check_later};

}  // namespace

const char* const name = "native";

description describe() noexcept {
  return {"parlane " PARLANE_VERSION, platform::usable_cpus(), nullptr};
}

void lend(core::job& job) noexcept { job.run(job.count(), lender); }

bool post(core::errand& task, int count) noexcept {
  core::pool* pool = count > 1 ? pool_for(count) : nullptr;
  if (pool == nullptr || !pool->ensure_worker()) return false;
  pool->push(task);
  return true;
}

void release_threads() noexcept {
  if (core::pool* pool = workers.find()) pool->release_idle();
}

}  // namespace parlane::backend
