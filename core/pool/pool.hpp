// Workers that start lazily, spin, then sleep. README.md in this folder explains the protocol.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "core/pool/errand_queue.hpp"
#include "core/settings/parse.hpp"

namespace parlane::core {

/// The errno of the last thread that could not be started; 0 if all could.
int last_start_error() noexcept;

/// Once it has started a worker, a pool is never destroyed.
class pool {
 public:
  enum class purpose { loops, tasks };

  explicit pool(purpose use) noexcept;

  /// How many workers may take new errands.
  [[nodiscard]] int limit() const noexcept { return limit_.load(); }
  void set_limit(int workers) noexcept;
  void raise_limit(int workers) noexcept;

  /// Gives `item` to worker `preferred`, which is below the limit, or else to the next idle one, or
  /// else to the queue. Returns false if there is no worker and none can start.
  bool hand(errand& item, int preferred) noexcept;

  /// The same, but never queues: returns false unless a worker was idle or could be started.
  bool try_hand(errand& item, int preferred) noexcept;

  /// Starts a worker if there is none. Returns false if that fails.
  bool ensure_worker() noexcept;

  /// Queues `item` for the first free worker.
  void push(errand& item) noexcept;

  /// Makes sure that a worker will look at a queue that is not empty, unless all of them are busy.
  void rouse_if_queued() noexcept {
    if (!queue_.empty()) rouse();
  }

  /// If the first worker dozes, leaves `item` for it without waking it. Otherwise returns false.
  /// `item` must be brief, and run no code of a user's.
  bool leave_for_dozer(errand& item) noexcept;

  /// Whether a worker that is merely waiting inside an errand should return from it.
  [[nodiscard]] bool needs_workers() const noexcept { return !queue_.empty(); }

  /// Ends and joins the workers that are not running a user's code.
  void release_idle() noexcept;

 private:
  struct worker;

  [[nodiscard]] worker* at(int index) const noexcept { return workers_[index].load(); }
  bool start(int index, errand* first) noexcept;
  void rouse() noexcept;
  void retire(worker& target) noexcept;

  void serve(worker& self) noexcept;
  errand* next_errand(worker& self) noexcept;
  errand* idle(worker& self) noexcept;
  bool stands_by(worker& self) noexcept;
  void sleep(worker& self) noexcept;
  bool run_left_errand() noexcept;
  [[nodiscard]] bool may_take(const worker& self) const noexcept;
  [[nodiscard]] bool has_news(const worker& self) const noexcept;

  errand_queue queue_;
  const purpose purpose_;
  /// Workers from this index on sleep at once, since they would spin on a CPU that others need.
  const int spinners_;
  std::atomic<int> limit_{0};
  std::atomic<int> alive_{0};
  /// What has been left for the first worker. Null unless it dozes.
  std::atomic<errand*> left_{nullptr};
  /// Held to start a worker, and to join one.
  std::mutex starting_;
  std::mutex releasing_;
  /// A record is made when its worker first starts, and is kept.
  std::atomic<worker*> workers_[max_count] = {};
};

}  // namespace parlane::core
