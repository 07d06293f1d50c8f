// Counts protocol steps on a machine that is said to have 4096 CPUs. Two cores cannot show how a
// loop's time grows with the count, but the number of steps does not depend on the cores.
#include <gtest/gtest.h>

#include <condition_variable>
#include <mutex>
#include <parlane/parlane.hpp>
#include <vector>

#include "backends/backend.hpp"
#include "core/loops/job.hpp"
#include "core/per_process.hpp"
#include "core/pool/pool.hpp"
#include "core/steps.hpp"

namespace parlane {
namespace {

thread_local int steps = 0;
thread_local int steps_at_summons = 0;
thread_local int summons_depth = 0;

std::mutex mutex;
std::condition_variable changed;
int tickets_out = 0;

/// Wraps a seat's ticket, to see how far down the tree it is and when its thread has left.
struct tracked_ticket : core::errand {
  core::errand* ticket = nullptr;
  int depth = 0;
};

tracked_ticket tickets[256];
core::per_process<core::pool> workers;

void run_tracked(core::errand& item) noexcept {
  const auto& tracked = static_cast<tracked_ticket&>(item);
  summons_depth = tracked.depth;
  steps_at_summons = steps;
  tracked.ticket->run(*tracked.ticket);
  const std::lock_guard<std::mutex> lock(mutex);
  if (--tickets_out == 0) changed.notify_all();
}

bool summon(core::errand& ticket, int seat, int seats) noexcept {
  {
    const std::lock_guard<std::mutex> lock(mutex);
    ++tickets_out;
  }
  tickets[seat].run = &run_tracked;
  tickets[seat].ticket = &ticket;
  tickets[seat].depth = summons_depth + 1;
  core::pool* pool = workers.get(core::pool::purpose::loops);
  pool->raise_limit(seats - 1);
  return pool->hand(tickets[seat], seat - 1);
}

constexpr core::lender lender{&summon, [](platform::nanos /*stayed*/) noexcept { return false; }};

struct tally {
  int callers_steps = 0;
  int most_steps_before_a_body = 0;
  int deepest_summons = 0;
};

/// One item per lane, all running at once, with the caller's the last to end.
tally count_steps(int count) {
  tally seen;
  int arrived = 0;
  const int before = steps;
  parallel_for(0, count, options().threads(count).schedule(schedule::fixed),
               [&](index_t begin, index_t /*end*/) {
                 std::unique_lock<std::mutex> lock(mutex);
                 if (begin != 0) {
                   seen.most_steps_before_a_body =
                       std::max(seen.most_steps_before_a_body, steps - steps_at_summons);
                   seen.deepest_summons = std::max(seen.deepest_summons, summons_depth);
                 }
                 if (++arrived == count) changed.notify_all();
                 EXPECT_TRUE(changed.wait_for(lock, std::chrono::minutes(1), [&] {
                   return arrived == count && (begin != 0 || tickets_out == 0);
                 }));
               });
  seen.callers_steps = steps - before;
  return seen;
}

TEST(scaling, the_callers_steps_and_the_depth_of_wake_ups_grow_with_log_t) {
  for (const auto& [count, log2] : {std::pair{4, 2}, {16, 4}, {64, 6}, {256, 8}}) {
    // With no workers, each summons finds its own worker's place free, whatever the timing.
    release_threads();
    const tally seen = count_steps(count);
    std::printf(
        "%d threads: %d steps by the caller, at most %d by a helper before its body, "
        "%d summons deep\n",
        count, seen.callers_steps, seen.most_steps_before_a_body, seen.deepest_summons);
    EXPECT_LE(seen.callers_steps, 16 + log2) << count;
    // Four steps for each seat that it summons, and two to claim its home.
    EXPECT_LE(seen.most_steps_before_a_body, 4 * core::tuning::summon_fan_out + 2) << count;
    EXPECT_LE(seen.deepest_summons, log2 / 2) << count;
  }
  release_threads();
}

}  // namespace

void core::on_step(step /*kind*/) noexcept { ++steps; }

namespace backend {

const char* const name = "counting";

description describe() noexcept { return {"a test", 4096, nullptr}; }

void lend(core::job& job) noexcept { job.run(job.count(), lender); }

bool post(core::errand& /*task*/, int /*count*/) noexcept { return false; }

void release_threads() noexcept {
  if (core::pool* pool = workers.find()) pool->release_idle();
}

}  // namespace backend
}  // namespace parlane
