// The waits between CPU streams and the mock's device: their order, failures and lifetimes.
#include <atomic>
#include <functional>
#include <future>
#include <parlane/future.hpp>
#include <parlane/parallel_reduce.hpp>
#include <parlane/settings.hpp>

#include "fixture.hpp"

namespace {

/// Far longer than anything here takes.
constexpr std::chrono::seconds patience(60);
constexpr int counters_per_page = 4096 / sizeof(gpu::detail::counters::words);

class Bridge : public OnMock {
 protected:
  /// An event of the CPU that is not reached before open_gate(). It takes one inter-op thread.
  parlane::event gated(bool fails = false) {
    parlane::stream behind;
    behind.launch([fails, opened = gate_.get_future()] {
      opened.wait_for(patience);
      if (fails) throw std::range_error("no input");
    });
    return behind.record();
  }

  void open_gate() { std::exchange(gate_, {}).set_value(); }

  static void pause_device(bool paused) {
    mock::change([&](mock::settings& set) { set.paused = paused; });
  }

  /// A device's first wait for the CPU loads the kernels, and so would wait for a paused device.
  static void load_kernels() { gpu::detail::kernel_list::instance().load_all(); }

  /// Whether the one inter-op thread is free. It has then also run what was queued before.
  static bool thread_is_free() {
    return parlane::launch([] {}).wait_for(patience);
  }

  auto step() {
    return [this] { ++steps; };
  }

  /// Makes streams that each take a step after `point`, until they have every idle counter and one
  /// of a new page. It then opens the gate, and returns how many streams that took.
  int use_all_counters(const parlane::event& point, bool by_wrappers) {
    const int pages = mock::settle().pinned_pages;
    int waits = 0;
    for (; mock::settle().pinned_pages == pages; ++waits) {
      gpu::stream owner;
      gpu::stream wrapper = gpu::stream::borrow(owner.native_handle());
      gpu::stream& queue = by_wrappers ? wrapper : owner;
      queue.wait(point);
      queue.launch(step());
    }
    open_gate();
    parlane::wait_for_tasks();
    return waits;
  }

  void SetUp() override {
    OnMock::SetUp();
    parlane::set_num_interop_threads(1);
  }

  std::atomic<int> steps{0};

 private:
  std::promise<void> gate_;
};

TEST_F(Bridge, TheCpuWaitsForTheDeviceWithoutAThread) {
  pause_device(true);
  parlane::stream cpu;
  {
    gpu::stream queue;
    queue.launch(step());
    cpu.wait(queue.record().to_cpu());
  }
  cpu.launch([&] { steps = steps * 10; });
  const parlane::event end = cpu.record();
  EXPECT_TRUE(thread_is_free());
  EXPECT_FALSE(end.ready());
  pause_device(false);
  EXPECT_TRUE(end.wait_for(patience));
  EXPECT_EQ(steps, 10);
}

TEST_F(Bridge, TheDeviceWaitsForTheCpuAndOtherStreamsGoOn) {
  gpu::event end;
  {
    gpu::stream queue;
    queue.wait(gated());
    queue.launch(step());
    end = queue.record();
  }
  gpu::stream other;
  other.launch([&] { steps += 10; });
  mock::settle();
  EXPECT_EQ(steps, 10);
  EXPECT_FALSE(end.wait_for(std::chrono::microseconds(50)));
  open_gate();
  EXPECT_TRUE(end.wait_for(patience));
  EXPECT_EQ(steps, 11);
}

TEST_F(Bridge, TheDeviceWaitsForTheCpuWithoutAThread) {
  gpu::stream first;
  gpu::stream second;
  load_kernels();
  pause_device(true);
  second.wait(first.record().to_cpu());
  EXPECT_TRUE(thread_is_free());
  pause_device(false);
  EXPECT_TRUE(second.record().wait_for(patience));
}

TEST_F(Bridge, AWaiterNeedsNoFreeThread) {
  const parlane::event busy = gated();
  const fingerprint f;
  parlane::stream cpu;
  gpu::stream queue;
  const auto after_a_task = [&]() -> gpu::stream& {
    cpu.launch(step());
    queue.wait(cpu.record());
    return queue;
  };
  after_a_task().synchronize();
  after_a_task().record().wait();
  after_a_task().record().to_cpu().wait();
  static_cast<void>(gpu::parallel_reduce(after_a_task(), 0, 9, fingerprint::value{}, f, f));
  EXPECT_EQ(steps, 4);
  EXPECT_FALSE(busy.ready());
  open_gate();
}

TEST_F(Bridge, ALauncherRunsTheTaskItselfBeforeTheStreamIsFull) {
  const parlane::event busy = gated();
  const fingerprint f;
  fingerprint::value result = 0;
  parlane::stream cpu;
  gpu::stream first;
  gpu::stream second;
  const gpu::event earlier = second.record();
  const std::function<void(gpu::stream&)> operations[] = {
      [&](gpu::stream& queue) { queue.launch([] {}); },
      [&](gpu::stream& queue) { static_cast<void>(queue.record()); },
      [&](gpu::stream& queue) { queue.wait(earlier); },
      [&](gpu::stream& queue) { queue.wait(cpu.record()); },
      [&](gpu::stream& queue) {
        gpu::parallel_reduce_into(queue, 0, 33, fingerprint::value{}, f, f, &result);
      },
  };
  int tasks = 0;
  for (const auto& operation : operations) {
    // The second stream waits for the task only by way of the first.
    for (gpu::stream* queue : {&first, &second}) {
      cpu.launch(step());
      first.wait(cpu.record());
      second.wait(first.record());
      for (std::size_t i = 0; i <= mock::queue_depth; ++i) operation(*queue);
      EXPECT_EQ(steps, ++tasks);
      first.synchronize();
      second.synchronize();
    }
  }
  EXPECT_FALSE(busy.ready());
  open_gate();
}

TEST_F(Bridge, ALauncherWaitsOnlyForTasksThatAreFarBehind) {
  gpu::stream queue;
  for (std::size_t round = 0; round < 4; ++round) {
    parlane::stream cpu;
    parlane::detail::task* held = parlane::detail::stream_access::hold(cpu, [] {});
    queue.wait(cpu.record());
    // The stream is never free of waits, and the rounds together would fill it.
    for (std::size_t i = 0; i < mock::queue_depth / 3; ++i) queue.launch(step());
    const parlane::event next = gated();
    queue.wait(next);
    parlane::detail::let_task_start(held);
    open_gate();
  }
  queue.synchronize();
  EXPECT_EQ(steps, 4 * (mock::queue_depth / 3));
}

TEST_F(Bridge, KernelsAreLoadedOnADeviceThatWaitsByWayOfAnother) {
  gpu::stream first;
  first.wait(gated());
  const gpu::event point = first.record();
  gpu::check(cudaSetDevice(mock::unused_device()), "cudaSetDevice");
  gpu::stream second;
  second.wait(point);
  second.launch(step());
  EXPECT_FALSE(point.ready());
  open_gate();
  second.synchronize();
  EXPECT_EQ(steps, 1);
}

TEST_F(Bridge, ACallbackIsQueuedOnTheDeviceOfItsEvent) {
  const int own = mock::unused_device();
  const int other = mock::unused_device();
  gpu::check(cudaSetDevice(own), "cudaSetDevice");
  const gpu::event point = gpu::stream().record();
  gpu::check(cudaSetDevice(other), "cudaSetDevice");
  point.to_cpu().wait();
  EXPECT_EQ(mock::settle().callback_devices, std::vector<int>{own});
  refuse("cudaStreamAddCallback");
  EXPECT_THROW((void)point.to_cpu(), gpu::error);
  int current = 0;
  gpu::check(cudaGetDevice(&current), "cudaGetDevice");
  EXPECT_EQ(current, other);
}

TEST_F(Bridge, AReductionWithoutAPoolNeedsNoFreeThread) {
  mock::change([](mock::settings& set) { set.has_pools = false; });
  const parlane::event busy = gated();
  const fingerprint f;
  fingerprint::value result = 0;
  parlane::stream cpu;
  gpu::stream queue;
  cpu.launch(step());
  queue.wait(cpu.record());
  gpu::parallel_reduce_into(queue, 0, 99, 1, result, f, f, &result);
  EXPECT_EQ(result, parlane::parallel_reduce(0, 99, 1, fingerprint::value{}, f, f));
  EXPECT_FALSE(busy.ready());
  open_gate();
}

TEST_F(Bridge, AFailedTaskSkipsOnlyTheKernelsAfterIt) {
  load_kernels();
  pause_device(true);
  gpu::stream queue;
  parlane::stream cpu;
  const auto release = parlane::detail::stream_access::hold(cpu, [] {});
  queue.wait(cpu.record());
  queue.launch(step());
  queue.wait(gated(true));
  queue.launch([&] { steps += 10; });
  // Both waits end before the device has looked at either.
  parlane::detail::let_task_start(release);
  open_gate();
  parlane::wait_for_tasks();
  pause_device(false);
  EXPECT_THROW(queue.synchronize(), std::range_error);
  EXPECT_EQ(steps, 1);
}

TEST_F(Bridge, AKernelFollowsTheLatestOfWaitsThatOverlap) {
  gpu::stream queue;
  parlane::stream cpu;
  const auto release = parlane::detail::stream_access::hold(cpu, [] {});
  // As if another thread made its whole wait while this one is inside CUDA.
  mock::change([&](mock::settings& set) {
    set.before_call = [&](const std::string& name) {
      if (name != "cuStreamWaitValue32") return;
      mock::change([](mock::settings& later) { later.before_call = nullptr; });
      queue.wait(gated(true));
    };
  });
  queue.wait(cpu.record());
  queue.launch(step());
  parlane::detail::let_task_start(release);
  open_gate();
  EXPECT_THROW(queue.synchronize(), std::range_error);
  EXPECT_EQ(steps, 0);
}

TEST_F(Bridge, AFailureThatNobodyCollectsGoesToTheHandler) {
  static std::atomic<int> reports;
  reports = 0;
  const auto before =
      parlane::set_unhandled_exception_handler([](std::exception_ptr) noexcept { ++reports; });
  const parlane::event busy = gated();
  {
    parlane::stream cpu;
    gpu::stream queue;
    cpu.launch([] { throw std::range_error("no input"); });
    queue.wait(cpu.record());
    for (std::size_t i = 0; i < mock::queue_depth; ++i) queue.launch(step());
  }
  open_gate();
  parlane::wait_for_tasks();
  mock::settle();
  parlane::set_unhandled_exception_handler(before);
  EXPECT_EQ(reports, 1);
  EXPECT_EQ(steps, 0);
}

TEST_F(Bridge, AFailedDeviceFailsTheCpuStream) {
  pause_device(true);
  gpu::stream queue;
  parlane::stream cpu;
  const gpu::event point = queue.record();
  cpu.wait(point.to_cpu());
  cpu.launch(step());
  mock::change([](mock::settings& set) {
    set.broken = cudaErrorIllegalAddress;
    set.paused = false;
  });
  EXPECT_EQ(thrown_by<gpu::error>([&] { cpu.synchronize(); }),
            "parlane: the work before a device's event failed with cudaErrorIllegalAddress: a "
            "failure of the mock");
  EXPECT_EQ(steps, 0);
  EXPECT_THROW((void)point.ready(), gpu::error);
  EXPECT_THROW(point.wait(), gpu::error);
}

TEST_F(Bridge, ACallThatFailsLeavesNothingWaiting) {
  gpu::stream queue;
  const gpu::event point = queue.record();
  for (const char* call :
       {"cudaStreamCreateWithFlags", "cudaStreamWaitEvent", "cudaStreamAddCallback"}) {
    refuse(call);
    EXPECT_EQ(thrown_by<gpu::error>([&] { return point.to_cpu(); }), refusal_of(call));
  }
  const parlane::event later = gated();
  for (const char* call :
       {"cudaGetDriverEntryPointByVersion", "cudaHostGetDevicePointer", "cuStreamWaitValue32"}) {
    refuse(call);
    EXPECT_EQ(thrown_by<gpu::error>([&] { queue.wait(later); }), refusal_of(call));
  }
  queue.launch(step());
  mock::settle();
  EXPECT_EQ(steps, 1);
  open_gate();
}

TEST_F(Bridge, CountersAreLentAgainBeforeTheDeviceHasSeenThem) {
  load_kernels();
  pause_device(true);
  const int sound = use_all_counters(gated(), true);
  const parlane::event failing = gated(true);
  EXPECT_EQ(use_all_counters(failing, true), sound + counters_per_page);
  EXPECT_THROW(failing.wait(), std::range_error);
  pause_device(false);
  mock::settle();
  EXPECT_EQ(steps, sound);
}

TEST_F(Bridge, AFailureOutlastsItsStreamUntilTheDeviceHasSeenIt) {
  load_kernels();
  pause_device(true);
  for (const bool by_wrappers : {false, true, false}) {
    const parlane::event failing = gated(true);
    use_all_counters(failing, by_wrappers);
    EXPECT_THROW(failing.wait(), std::range_error);
  }
  pause_device(false);
  mock::settle();
  EXPECT_EQ(steps, 0);
}

TEST_F(Bridge, FailuresThatAreCollectedUseUpNoCounters) {
  gpu::stream queue;
  const auto fail_once = [&] {
    queue.wait(gated(true));
    queue.launch(step());
    open_gate();
    EXPECT_THROW(queue.synchronize(), std::range_error);
  };
  fail_once();
  const int pages = mock::settle().pinned_pages;
  for (int i = 0; i < counters_per_page * pages; ++i) fail_once();
  EXPECT_EQ(mock::settle().pinned_pages, pages);
  EXPECT_EQ(steps, 0);
}

TEST_F(Bridge, FailuresOfDestroyedStreamsUseUpNoCounters) {
  const auto fail_once = [&] {
    std::promise<void> launched;
    parlane::stream cpu;
    cpu.launch([go = launched.get_future()] { go.wait(), throw std::range_error("unseen"); });
    {
      gpu::stream queue;
      queue.wait(cpu.record());
      queue.launch(step());
    }
    launched.set_value();
    EXPECT_THROW(cpu.synchronize(), std::range_error);
    parlane::wait_for_tasks();
    return mock::settle().pinned_pages;
  };
  const int pages = fail_once();
  for (int i = 0; i < counters_per_page * pages; ++i) ASSERT_EQ(fail_once(), pages);
  EXPECT_EQ(steps, 0);
}

TEST_F(Bridge, AHeldTaskStartsOnlyWhenItIsLetAndIsFirst) {
  using parlane::detail::stream_access;
  parlane::stream cpu;
  parlane::detail::task* first = stream_access::hold(cpu, [&] { steps = steps * 10 + 1; });
  parlane::detail::let_task_start(stream_access::hold(cpu, [&] { steps = steps * 10 + 2; }));
  EXPECT_TRUE(thread_is_free());
  EXPECT_EQ(steps, 0);
  parlane::detail::let_task_start(first);
  EXPECT_TRUE(cpu.record().wait_for(patience));
  EXPECT_EQ(steps, 12);
}

TEST_F(Bridge, EmptyEventsAreReachedAndMovedStreamsAreRefused) {
  const gpu::event none;
  EXPECT_TRUE(none.ready() && none.to_cpu().ready());
  gpu::stream queue;
  queue.wait(none);
  EXPECT_THROW((void)queue.record().elapsed_since(none), std::logic_error);
  const gpu::stream taken = std::move(queue);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_THROW(queue.launch(step()), std::logic_error);
}

TEST_F(Bridge, ExitSkipsTheKernelsOfAStreamThatWaitsForATask) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto exit_while_waiting = [] {
    parlane::stream cpu;
    parlane::detail::stream_access::hold(cpu, [] {});
    gpu::stream queue;
    queue.wait(cpu.record());
    queue.launch([] { std::_Exit(4); });
    std::exit(3);
  };
  EXPECT_EXIT(exit_while_waiting(), testing::ExitedWithCode(3), "");
}

}  // namespace
