// A device's streams.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <parlane/detail/cuda/event.cuh>
#include <parlane/detail/cuda/launch.cuh>
#include <parlane/detail/cuda/relay.cuh>
#include <stdexcept>

namespace parlane {
inline namespace v1 {
namespace cuda {

namespace detail {
struct stream_access;
}  // namespace detail

/// Queues work that a device runs in order, and can wait for events of the device or of the CPU.
/// The stream's device must be the current one whenever the stream is used.
///
/// Once a CPU task that the stream waits for throws, the stream has failed. Its later kernels are
/// skipped until synchronize() reports the exception. Work that is queued through native_handle()
/// cannot be skipped.
///
/// A member that queues work returns at once, unless hundreds of operations are already queued
/// behind a wait for the CPU. It then waits for those CPU tasks, and may run them.
///
/// Any thread may use a stream. Its members throw cuda::error, and std::logic_error if it has been
/// moved from. Its destructor neither blocks nor cancels.
class stream {
 public:
  /// Makes a stream on the current device. It does not wait for CUDA's default stream.
  stream() : stream(nullptr) {
    state_->owned = detail::make_stream();
    state_->handle = state_->owned.get();
  }

  /// Wraps an existing CUDA stream, and never destroys it. Null is CUDA's default stream. Each
  /// wrapper knows only of its own waits for the CPU, so keep one for as long as you use the
  /// handle.
  [[nodiscard]] static stream borrow(cudaStream_t handle) { return stream(handle); }

  /// Queues `f()`, to run on one thread of the device.
  template <class F>
  void launch(const F& f) {
    using body = detail::ignoring_index<F>;
    launch_work({1, 1}, detail::loop_work<body>({0, 1}, body{f}));
  }

  /// Queues the work of cuda::parallel_for_tiles(), and throws what that throws.
  template <std::size_t N, class Body>
  void launch(const extent (&shape)[N], const extent (&tile_size)[N], launch_config config,
              const Body& body) {
    launch_work(config, detail::make_tiles(shape, tile_size, body));
  }

  /// Queues a tiled loop with a launch grid that fills the device.
  template <std::size_t N, class Body>
  void launch(const extent (&shape)[N], const extent (&tile_size)[N], const Body& body) {
    launch(shape, tile_size, launch_config(), body);
  }

  /// Returns an event for the point after everything that is in the stream so far.
  [[nodiscard]] event record() {
    state& self = checked();
    event point;
    point.handle_ = detail::make_event();
    point.device_ = detail::current_device();
    self.cpu.make_room(1);
    check(cudaEventRecord(point.native_handle(), self.handle), "cudaEventRecord");
    point.relayed_ = self.cpu.record();
    return point;
  }

  /// Makes the work that is launched from now on wait until `point` is reached. The event may be of
  /// another device. If its stream has failed by that point, this stream fails too.
  void wait(const event& point) {
    state& self = checked();
    if (!point.handle_) return;
    self.cpu.wait(point.relayed_, self.handle);
    self.cpu.make_room(1);
    check(cudaStreamWaitEvent(self.handle, point.native_handle(), 0), "cudaStreamWaitEvent");
  }

  /// Makes the work that is launched from now on wait for an event of a CPU stream. The tasks
  /// before that event must not call CUDA. If one of them throws, this stream fails.
  ///
  /// A device's first such wait loads all of parlane's kernels, for which CUDA may wait until that
  /// device is idle.
  void wait(const parlane::event& point) {
    state& self = checked();
    self.cpu.wait(point, self.handle);
  }

  /// Waits for everything that is in the stream so far, and rethrows a CPU task's exception once. A
  /// stream that had failed then runs kernels again.
  void synchronize() {
    state& self = checked();
    self.cpu.synchronize(self.handle);
  }

  /// Returns CUDA's handle, for copies and for other libraries.
  [[nodiscard]] cudaStream_t native_handle() const { return checked().handle; }

 private:
  friend struct detail::stream_access;

  struct state {
    state() = default;
    state(const state&) = delete;
    state& operator=(const state&) = delete;
    ~state() {
      try {
        // A borrowed handle may be gone by now.
        if (owned) cpu.leave_counters_to(handle);
      } catch (const std::bad_alloc&) {
        // A counter that reports a failure is then never lent again, which is safe.
      }
    }

    cudaStream_t handle = nullptr;
    detail::owned_stream owned;
    detail::relay cpu;
  };

  explicit stream(cudaStream_t handle) : state_(std::make_unique<state>()) {
    state_->handle = handle;
  }

  [[nodiscard]] state& checked() const {
    if (!state_) throw std::logic_error("parlane: the stream has been moved from");
    return *state_;
  }

  template <class Work>
  void launch_work(launch_config config, const Work& work) {
    state& self = checked();
    detail::validate(config);
    if (work.useful_blocks(1) == 0) return;
    const launch_config grid = detail::complete(config, work);
    const detail::clearance allowed = self.cpu.clear(1);
    if (!allowed.is_refused) detail::launch_exactly(self.handle, grid, allowed.input, work);
  }

  std::unique_ptr<state> state_;
};

/// Gives loops and reductions what a stream does not offer to users.
struct detail::stream_access {
  template <class Work>
  static void launch(stream& queue, launch_config config, const Work& work) {
    queue.launch_work(config, work);
  }

  static relay& relay_of(stream& queue) { return queue.checked().cpu; }
};

}  // namespace cuda
}  // namespace v1
}  // namespace parlane
