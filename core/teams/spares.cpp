#include "core/teams/spares.hpp"

#include "core/platform/per_process.hpp"
#include "core/threads/pool.hpp"

namespace parlane::core {

struct spares {
  pool workers{worker_kind::task};
  /// The sum of all claims. The pool has as many workers, so an item is queued only for one that is
  /// on its way back from a claim that has ended.
  std::atomic<int> claimed{0};
};

spare_claim::~spare_claim() {
  if (from_ != nullptr) from_->claimed.fetch_sub(count_);
}

void spare_claim::send(work_item& item) {
  static per_process<spares> instance;
  if (from_ == nullptr) from_ = instance.get();
  if (from_ == nullptr) throw std::bad_alloc();
  ++count_;
  const int wanted = from_->claimed.fetch_add(1) + 1;
  if (wanted <= max_count && from_->workers.try_send(item, {wanted, -1})) return;
  refuse_for_want_of_a_thread("parlane: could not start all the threads for run_concurrent()");
}

}  // namespace parlane::core
