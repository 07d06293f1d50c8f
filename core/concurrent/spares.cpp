#include "core/concurrent/spares.hpp"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "core/per_process.hpp"
#include "core/pool/pool.hpp"
#include "core/pool/spinner.hpp"

namespace parlane::core {

struct spares {
  pool workers{pool::purpose::tasks};
  /// The sum of all claims. The pool's limit follows its peak.
  std::atomic<int> claimed{0};
  /// Held to take a worker, so that no caller takes the vacancy that another has made for itself.
  std::mutex handing;
};

namespace {

per_process<spares> instance;

/// How long to wait for a worker that is on its way back from an errand, before starting another.
constexpr platform::nanos grace = 5 * platform::millisecond;

bool hand(spares& all, errand& item, int wanted) noexcept {
  pool& workers = all.workers;
  workers.raise_limit(wanted);
  for (spinner timer; timer.spin(grace);) {
    const std::unique_lock<std::mutex> lock(all.handing, std::try_to_lock);
    if (lock && workers.try_hand(item, wanted - 1)) return true;
  }
  const std::lock_guard<std::mutex> lock(all.handing);
  if (workers.try_hand(item, wanted - 1)) return true;
  workers.raise_limit(std::min(workers.limit() + 1, max_count));
  return workers.try_hand(item, workers.limit() - 1);
}

}  // namespace

spare_claim::~spare_claim() {
  if (from_ != nullptr) from_->claimed.fetch_sub(count_);
}

void spare_claim::send(errand& item) {
  if (from_ == nullptr) from_ = instance.get();
  if (from_ == nullptr) throw std::bad_alloc();
  ++count_;
  const int wanted = from_->claimed.fetch_add(1) + 1;
  if (wanted <= max_count && hand(*from_, item, wanted)) return;
  const int error = last_start_error();
  throw std::system_error(error != 0 ? error : EAGAIN, std::generic_category(),
                          "parlane: could not start all the threads for run_concurrent()");
}

void release_spares() noexcept {
  if (spares* all = instance.find()) all->workers.release_idle();
}

}  // namespace parlane::core
