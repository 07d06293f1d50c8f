#include "core/pool/reaper.hpp"

#include <algorithm>
#include <atomic>
#include <parlane/settings.hpp>
#include <parlane/tasks.hpp>
#include <thread>

#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/tuning.hpp"

namespace parlane::core {
namespace {

std::atomic<int> workers{0};
std::atomic<bool> main_ended{false};
std::atomic<bool> reaping{false};

bool claim_reaping() noexcept {
  return main_ended.load() && workers.load() != 0 && !reaping.exchange(true);
}

void reap() {
  do {
    for (platform::nanos pause = platform::millisecond; workers.load() != 0;
         pause = std::min(2 * pause, tuning::longest_reaper_pause)) {
      platform::nap(pause);
      // The other two are this thread and the main one, which the system still counts.
      if (platform::thread_count() > workers.load() + 2) continue;
      wait_for_tasks();
      release_threads();
    }
    reaping.store(false);
  } while (claim_reaping());
}

void reap_if_needed() noexcept {
  if (!claim_reaping()) return;
  try {
    // Not a worker: it keeps its starter's signal mask, so the process can still be told to end.
    std::thread(reap).detach();
  } catch (...) {
    reaping.store(false);
  }
}

__attribute__((constructor(101))) void watch_main_thread() noexcept {
  platform::on_main_thread_end([] {
    main_ended.store(true);
    reap_if_needed();
  });
  platform::on_fork_child([] {
    workers.store(0);
    main_ended.store(false);
    reaping.store(false);
  });
}

}  // namespace

void count_workers(int change) noexcept {
  workers.fetch_add(change);
  reap_if_needed();
}

}  // namespace parlane::core
