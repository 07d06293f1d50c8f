// How streams on the CPU and on the device wait for each other, with no thread in between.
//
// Whatever a wait depends on has been given to CUDA before the wait is. So there is no cycle even
// if CUDA runs all streams through one queue. Nothing here calls CUDA from a callback or a task, or
// under a lock, since any such call may block until the device is idle.
#pragma once

#include <cudaTypedefs.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <parlane/detail/cuda/error.cuh>
#include <parlane/stream.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {
namespace cuda::detail {

struct stream_deleter {
  void operator()(cudaStream_t handle) const noexcept { cudaStreamDestroy(handle); }
};

/// Destroying it does not wait, and its work goes on.
using owned_stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, stream_deleter>;

inline owned_stream make_stream() {
  cudaStream_t handle = nullptr;
  check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return owned_stream(handle);
}

/// Where CUDA's callback meets the task that is held for it. The second to come lets it start.
struct meeting {
  void arrive() noexcept {
    if (one_has_come.exchange(true)) parlane::detail::let_task_start(held);
  }

  static void CUDART_CB on_device_done(cudaStream_t, cudaError_t result, void* share) {
    const std::unique_ptr<std::shared_ptr<meeting>> self(
        static_cast<std::shared_ptr<meeting>*>(share));
    (*self)->status = result;
    (*self)->arrive();
  }

  cudaError_t status = cudaSuccess;
  parlane::detail::task* held = nullptr;
  std::atomic<bool> one_has_come{false};
};

/// Holds back the later tasks of `cpu` until `point` is reached, and fails it if the device has.
inline void make_cpu_wait(parlane::stream& cpu, cudaEvent_t point) {
  // A stream of its own, so that the callback neither waits for other work nor holds it up.
  const owned_stream side = make_stream();
  check(cudaStreamWaitEvent(side.get(), point, 0), "cudaStreamWaitEvent");
  const auto both = std::make_shared<meeting>();
  auto share = std::make_unique<std::shared_ptr<meeting>>(both);
  // cudaLaunchHostFunc() would never call back once the device has failed.
  check(cudaStreamAddCallback(side.get(), &meeting::on_device_done, share.get(), 0),
        "cudaStreamAddCallback");
  [[maybe_unused]] const void* callbacks_now = share.release();
  both->held = parlane::detail::stream_access::hold(cpu, [both] {
    if (both->status != cudaSuccess) throw error(both->status, "the work before a device's event");
  });
  both->arrive();
}

/// Counters in pinned memory, for a device to wait on. They only grow and are never freed, so one
/// can be lent again as soon as it has been raised, whether or not the device has seen that.
class counters {
 public:
  struct counter {
    std::atomic<std::uint32_t>* word;
    /// What raising it stores. Under the lock.
    std::uint32_t goal;
  };

  /// Raises its counter when it ends, which it does also in a task that is skipped.
  class loan {
   public:
    explicit loan(std::list<counter>::iterator lent) noexcept : lent_(lent) {}
    loan(loan&& other) noexcept : lent_(other.lent_), owns_(std::exchange(other.owns_, false)) {}
    ~loan() {
      if (owns_) instance().give_back(lent_);
    }

    [[nodiscard]] counter get() const noexcept { return *lent_; }

   private:
    std::list<counter>::iterator lent_;
    bool owns_ = true;
  };

  /// Never destroyed, since tasks may outlive the statics.
  static counters& instance() {
    static auto* const all = new counters;
    return *all;
  }

  loan borrow() {
    std::unique_lock<std::mutex> lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      std::list<counter> more = pin_page();
      lock.lock();
      idle_.splice(idle_.end(), more);
    }
    lent_.splice(lent_.begin(), idle_, idle_.begin());
    ++lent_.front().goal;
    return loan(lent_.begin());
  }

 private:
  struct alignas(4096) page {
    std::atomic<std::uint32_t> words[1024] = {};
  };

  /// Our own memory and not CUDA's, so that it can still be written once CUDA has shut down.
  static std::list<counter> pin_page() {
    auto made = std::make_unique<page>();
    std::list<counter> all;
    for (auto& word : made->words) all.push_back({&word, 0});
    check(cudaHostRegister(made.get(), sizeof(page),
                           cudaHostRegisterPortable | cudaHostRegisterMapped),
          "cudaHostRegister");
    [[maybe_unused]] const page* kept = made.release();
    // Registered after CUDA has started, so it runs before CUDA shuts down.
    // A child that is forked later has no CUDA, and the lock may be held.
    static const unsigned born = parlane::detail::process_generation();
    [[maybe_unused]] static const int once = std::atexit([] {
      if (parlane::detail::process_generation() == born) instance().raise_all();
    });
    return all;
  }

  void give_back(std::list<counter>::iterator lent) noexcept {
    const std::lock_guard<std::mutex> lock(mutex_);
    lent->word->store(lent->goal);
    // To the back, since the device's comparison wraps after 2^31 loans of one counter.
    idle_.splice(idle_.end(), lent_, lent);
  }

  /// The exit may go on without a task, and CUDA could wait for ever for a stream that waits for
  /// one.
  void raise_all() noexcept {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const counter& each : lent_) each.word->store(each.goal);
  }

  std::mutex mutex_;
  std::list<counter> idle_;
  std::list<counter> lent_;
};

/// Holds back the later work of `device` until `cpu` has run or skipped what is in it now.
inline void make_device_wait(cudaStream_t device, parlane::stream& cpu) {
  // The runtime has no such call, and this way a program need not link the driver.
  void* entry = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", &entry, 11070, cudaEnableDefault),
        "cudaGetDriverEntryPointByVersion");
  if (entry == nullptr) throw error(cudaErrorNotSupported, "cuStreamWaitValue32");

  counters::loan lent = counters::instance().borrow();
  const counters::counter awaited = lent.get();
  void* address = nullptr;
  check(cudaHostGetDevicePointer(&address, awaited.word, 0), "cudaHostGetDevicePointer");
  cpu.launch([raised_at_its_end = std::move(lent)] {});
  const CUresult result = reinterpret_cast<PFN_cuStreamWaitValue32_v11070>(entry)(
      device, reinterpret_cast<CUdeviceptr>(address), awaited.goal, CU_STREAM_WAIT_VALUE_GEQ);
  // The driver and the runtime number their errors alike.
  check(static_cast<cudaError_t>(result), "cuStreamWaitValue32");
}

}  // namespace cuda::detail
}  // namespace v1
}  // namespace parlane
