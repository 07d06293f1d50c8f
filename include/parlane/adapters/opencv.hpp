// Lends parlane's threads to OpenCV 4.5.2 or later.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/core/parallel/parallel_backend.hpp>
#include <parlane/parallel_for.hpp>
#include <parlane/settings.hpp>
#include <utility>

namespace parlane {
inline namespace v1 {

namespace detail {

class opencv_backend final : public cv::parallel::ParallelForAPI {
 public:
  void parallel_for(int stripes, FN_parallel_for_body_cb_t run, void* data) override {
    const scoped_threads limit((std::min)(getNumThreads(), get_num_threads()));
    // A grain, because all of OpenCV's loops share this body, so its history says little of each.
    parlane::parallel_for(0, stripes, 1, [=](index_t begin, index_t end) {
      const numbered thread;
      run(static_cast<int>(begin), static_cast<int>(end), data);
    });
  }

  [[nodiscard]] int getThreadNum() const override { return number(); }

  [[nodiscard]] int getNumThreads() const override { return count_; }

  /// To OpenCV, 0 means no threads but the caller, and a negative number the default.
  int setNumThreads(int count) override {
    return count_.exchange(count < 0 ? get_num_threads() : checked_count((std::max)(count, 1)));
  }

  [[nodiscard]] const char* getName() const override { return "parlane"; }

 private:
  /// Bodies index tables of getNumThreads() entries with it. The lane would not do: OpenCV runs
  /// many bodies without its backend, and the lane is then that of some loop of the user's.
  static int& number() noexcept {
    thread_local int value = 0;
    return value;
  }

  struct numbered {
    int outer = std::exchange(number(), get_thread_num());
    ~numbered() { number() = outer; }
  };

  std::atomic<int> count_{get_num_threads()};
};

}  // namespace detail

namespace opencv {

/// Has OpenCV run on parlane's threads, and sets its count to get_num_threads(). Call it while no
/// other thread uses OpenCV. From then on, cv::setNumThreads() throws std::invalid_argument for a
/// count above 4096. Throws std::bad_alloc.
inline void lend_threads() {
  const auto backend = std::make_shared<detail::opencv_backend>();
  const int count = backend->getNumThreads();
  cv::parallel::setParallelForBackend(backend, false);
  // OpenCV bypasses its backend while the last count that it was given is below 2. It also sizes
  // its own idle pool by that, and oneTBB prints a warning at more threads than CPUs.
  cv::setNumThreads((std::min)(count, (std::max)(cv::getNumberOfCPUs(), 2)));
  backend->setNumThreads(count);
}

}  // namespace opencv
}  // namespace v1
}  // namespace parlane
