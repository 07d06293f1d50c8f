// Makes a device's stream wait for the CPU, without blocking a thread.
//
// Everything that a wait depends on is given to CUDA before the wait is. So there is no deadlock
// even if CUDA runs all streams through one hardware queue. Nothing here calls CUDA from a task or
// under a lock, since any such call may block until the device is idle.
#pragma once

#include <cudaTypedefs.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <parlane/detail/cuda/counters.cuh>
#include <parlane/detail/cuda/loading.cuh>
#include <parlane/detail/tuning.hpp>
#include <parlane/stream.hpp>
#include <utility>
#include <vector>

namespace parlane {
inline namespace v1 {
namespace cuda::detail {

using shared_loan = std::shared_ptr<counters::loan>;

/// A task that raises a counter when it is destroyed. A stream that has failed destroys its tasks
/// without running them, and the counter then reports the failure.
class raising_task {
 public:
  explicit raising_task(shared_loan counter) noexcept : counter_(std::move(counter)) {}
  raising_task(raising_task&&) noexcept = default;
  ~raising_task() {
    if (counter_) counter_->raise(true);
  }

  void operator()() const noexcept { counter_->raise(false); }

 private:
  shared_loan counter_;
};

/// Waits for the CPU to reach `relayed`, and then for the device. It waits for the device even
/// before it rethrows a task's exception, since unwinding may free memory that kernels still use.
template <class OnCpu, class OnDevice>
void wait_for_both(const parlane::event& relayed, OnCpu on_cpu, OnDevice on_device,
                   const char* call) {
  try {
    on_cpu();
  } catch (...) {
    // If `relayed` is not ready, the CPU's wait was refused, and waiting for the device would hang.
    if (relayed.ready()) on_device();
    throw;
  }
  check(on_device(), call);
}

/// What a stream's next kernels need to know about the CPU's tasks before them.
struct clearance {
  /// A task is known to have failed, so the kernels must not be launched.
  bool is_refused = false;
  /// Otherwise the kernels make this check, for the tasks that have not ended yet.
  failure_check input;
  /// Holding this until the kernels are launched keeps the check's counter from being lent again.
  shared_loan counter;
};

/// The CPU's side of a device's stream. It has a parlane::stream that waits for the same CPU
/// events, also by way of other streams of a device. That stream carries their failures, and lets a
/// waiting thread run their tasks. Any thread may use a relay.
class relay {
 public:
  /// Makes the later work of `queue` wait for `point`, and its later kernels depend on the outcome.
  void wait(const parlane::event& point, cudaStream_t queue) {
    tasks_.wait(point);
    if (!access::status(tasks_).is_busy) return;
    const PFN_cuStreamWaitValue32_v11070 wait_for_value = find_wait_for_value();
    kernel_list::instance().load_all();
    make_room(0);

    pending_wait next{std::make_shared<counters::loan>(), {}, {}, 0};
    raising_task raising(next.counter);
    void* mapped = nullptr;
    check(cudaHostGetDevicePointer(&mapped, next.counter->shared(), 0), "cudaHostGetDevicePointer");
    auto* const on_device = static_cast<counters::words*>(mapped);
    next.input = {&on_device->failed, next.counter->goal()};

    std::unique_lock<std::mutex> lock(mutex_);
    tasks_.launch(std::move(raising));
    next.raised = tasks_.record();
    next.position = ++operations_;
    lock.unlock();

    const CUresult result =
        wait_for_value(queue, reinterpret_cast<CUdeviceptr>(&on_device->reached),
                       static_cast<std::uint32_t>(next.counter->goal()), CU_STREAM_WAIT_VALUE_GEQ);
    // The driver and the runtime number their errors alike.
    check(static_cast<cudaError_t>(result), "cuStreamWaitValue32");

    // Only now may a kernel check the counter. Another thread may have added a later wait
    // meanwhile.
    lock.lock();
    auto place = pending_.end();
    while (place != pending_.begin() && (place - 1)->position > next.position) --place;
    pending_.insert(place, std::move(next));
  }

  /// Must come before `operations` are queued in the device's stream.
  ///
  /// CUDA blocks a thread that adds to a full stream, and that thread may be the only one that is
  /// free to run the tasks for which the stream waits. So this waits for those tasks well before
  /// the stream is full, and runs them if nobody else does.
  void make_room(std::uint64_t operations) {
    std::unique_lock<std::mutex> lock(mutex_);
    for (forget_passed();
         !pending_.empty() && operations_ - pending_.front().position >=
                                  parlane::detail::tuning::cuda::most_operations_behind_cpu;
         forget_passed()) {
      const parlane::event oldest = pending_.front().raised;
      lock.unlock();
      access::reach(oldest);
      lock.lock();
    }
    operations_ += operations;
  }

  /// Makes room for `operations` that launch kernels, and says whether those may run.
  [[nodiscard]] clearance clear(std::uint64_t operations) {
    make_room(operations);
    const std::lock_guard<std::mutex> lock(mutex_);
    if (access::status(tasks_).has_failed) return {true, {}, {}};
    // A failure spreads to all later waits, so the last one speaks for all.
    if (pending_.empty()) return {};
    const pending_wait& last = pending_.back();
    last.counter->has_readers = true;
    return {false, last.input, last.counter};
  }

  /// Waits for the CPU's tasks, or runs them. Returns whether they succeeded, and leaves a failure
  /// for synchronize() to report. A CUDA call that may wait for the device must come after this.
  bool finish_tasks() {
    access::reach(tasks_.record());
    return !access::status(tasks_).has_failed;
  }

  /// Returns an event for the CPU's tasks that the stream has been made to wait for so far.
  [[nodiscard]] parlane::event record() { return tasks_.record(); }

  /// Waits for the CPU's tasks and then for `queue`, and reports a failure of either.
  void synchronize(cudaStream_t queue) {
    const auto on_device = [&] {
      const std::vector<shared_loan> unused = take_failed();
      const cudaError_t status = cudaStreamSynchronize(queue);
      for (const shared_loan& each : unused) each->has_readers = status != cudaSuccess;
      return status;
    };
    wait_for_both(
        record(), [&] { tasks_.synchronize(); }, on_device, "cudaStreamSynchronize");
  }

  /// For a stream that is about to be destroyed. Its kernels may still read the counters, so a
  /// callback at the end of `queue` gives those back. Throws std::bad_alloc.
  void leave_counters_to(cudaStream_t queue) {
    using loans = std::vector<shared_loan>;
    for (const pending_wait& each : pending_) {
      if (each.counter->has_readers) failed_.push_back(each.counter);
    }
    if (failed_.empty()) return;
    const auto give_back = [](cudaStream_t, cudaError_t status, void* share) {
      const std::unique_ptr<loans> unused(static_cast<loans*>(share));
      for (const shared_loan& each : *unused) each->has_readers = status != cudaSuccess;
    };
    auto* const left = new loans(std::move(failed_));
    if (cudaStreamAddCallback(queue, give_back, left, 0) == cudaSuccess) return;
    delete left;
    cudaGetLastError();
  }

 private:
  using access = parlane::detail::stream_access;

  /// A wait of the device's stream whose counter may not have been raised yet.
  struct pending_wait {
    shared_loan counter;
    failure_check input;
    parlane::event raised;
    /// The value of `operations_` when it was made.
    std::uint64_t position;
  };

  /// The CUDA runtime has no such call. Looking it up saves programs from linking the driver.
  static PFN_cuStreamWaitValue32_v11070 find_wait_for_value() {
    void* entry = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", &entry, 11070, cudaEnableDefault),
          "cudaGetDriverEntryPointByVersion");
    if (entry == nullptr) throw error(cudaErrorNotSupported, "cuStreamWaitValue32");
    return reinterpret_cast<PFN_cuStreamWaitValue32_v11070>(entry);
  }

  /// The caller must hold the mutex.
  void forget_passed() {
    for (; !pending_.empty() && pending_.front().raised.ready(); pending_.pop_front()) {
      const shared_loan& counter = pending_.front().counter;
      if (counter->has_readers && counter->has_failed()) failed_.push_back(counter);
    }
  }

  /// Takes the failed counters that no further kernel can be given. One that a clearance still
  /// holds is left for a later call.
  std::vector<shared_loan> take_failed() {
    const std::lock_guard<std::mutex> lock(mutex_);
    forget_passed();
    const auto first = std::partition(failed_.begin(), failed_.end(),
                                      [](const shared_loan& each) { return each.use_count() > 1; });
    std::vector<shared_loan> unused(first, failed_.end());
    failed_.erase(first, failed_.end());
    return unused;
  }

  parlane::stream tasks_;
  /// Guards the fields below, and keeps the positions in the order of the raising tasks.
  std::mutex mutex_;
  /// Ordered by position.
  std::deque<pending_wait> pending_;
  /// Counters that report a failure, and which queued kernels may still read.
  std::vector<shared_loan> failed_;
  /// Counts what has been queued in the device's stream.
  std::uint64_t operations_ = 0;
};

}  // namespace cuda::detail
}  // namespace v1
}  // namespace parlane
