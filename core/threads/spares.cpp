// The pool of spare workers, and the count of claims that sizes it.
#include "core/threads/spares.hpp"

#include "core/platform/per_process.hpp"
#include "core/platform/race_checker.hpp"
#include "core/threads/pool.hpp"

namespace parlane::core {

struct spares {
  pool workers{worker_kind::task};
  /// The sum of all claims. The pool may have that many workers. So an item is queued only while a
  /// worker is on its way back from a claim that has ended.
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
  throw_start_error("parlane: could not start all the threads for run_concurrent()");
}

bool send_to_spare(work_item& item) noexcept {
  // The claim must outlive this function, so it travels with the item.
  struct claimed_item final : work_item {
    explicit claimed_item(work_item& sent) noexcept : item(sent) {}
    void run() noexcept override {
      item.run();
      platform::race_checker::acquire(this);
      delete this;
    }
    work_item& item;
    spare_claim claim;
  };
  try {
    auto made = std::make_unique<claimed_item>(item);
    platform::race_checker::release(made.get());
    made->claim.send(*made);
    return made.release() != nullptr;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace parlane::core
