// Every constant that trades one kind of speed for another. None of them affects a result.
#pragma once

#include <cstdint>

#include "core/platform/clock.hpp"

namespace parlane::core::tuning {

using platform::microsecond;
using platform::millisecond;
using platform::nanos;

// Waiting.

/// A few times what a sleep and a wake cost, so that serial code between loops is bridged while a
/// program that loops every few milliseconds leaves its CPUs idle.
inline constexpr nanos automatic_spin = 200 * microsecond;
inline constexpr nanos active_spin = 10 * platform::second;
/// A spinning thread offers its CPU this often, in case the thread it waits for needs it.
inline constexpr nanos yield_interval = 10 * microsecond;
/// How long a helper stays at its seat for the same caller's next loop.
inline constexpr nanos linger = 5 * microsecond;
/// How long a thread that belongs to oneTBB or to a host stays for one burst of loops. Those do not
/// say when they have other work for it.
inline constexpr nanos longest_loan = 1 * millisecond;
/// How long a lane that has finished its home waits before it looks at other lanes. Looking slows
/// them, and taking work from one that is about to finish costs more than it gains.
inline constexpr nanos patience = 1500;
/// How long a loop must have run before threads beyond the number of CPUs join it. The delay grows
/// to the second while short loops keep coming, since each check interrupts one of them.
inline constexpr nanos reserve_delay = 500 * microsecond;
inline constexpr nanos longest_reserve_delay = 4 * millisecond;
/// A lone loop wakes nobody if it has less work than this many times what a wake-up costs the
/// caller, up to the bound. It would be over before the helper arrived.
inline constexpr nanos wake_payoff = 5;
inline constexpr nanos longest_unshared = 200 * microsecond;
/// In case such a loop blocks, the first worker starts its sleep with this many timed dozes.
inline constexpr nanos doze = 16 * millisecond;
inline constexpr int dozes = 8;
/// A worker that has drained a stream of tasks waits this long, so that the next ones form a batch.
inline constexpr nanos batching_pause = 2 * microsecond;
/// How often a thread that waits for tasks tries again to start a worker that could not be, and how
/// often it looks whether that has happened.
inline constexpr nanos start_retry = 100 * millisecond;
inline constexpr nanos start_check = 1 * platform::second;
/// How late a process may end whose main thread ended before its others.
inline constexpr nanos longest_reaper_pause = 2 * platform::second;

// Cutting.

/// Below this much work, a hand-off costs as much as it saves.
inline constexpr nanos worth_sharing = 1 * microsecond;
/// How long a helper leaves a loop that is expected to be below that to its caller.
inline constexpr nanos hesitation = 2 * microsecond;
/// How long a loop without a grain runs inline while its cost is in doubt. Enough for cold caches
/// and a page fault, and small beside starting a thread.
inline constexpr nanos probe_budget = 20 * microsecond;
/// Beside less work than this, as timed, even one reading of the fine clock is a large share.
inline constexpr nanos worth_a_fine_clock = 200;
/// A lane with W of work claims it in sqrt(W / this) chunks, which weighs the cost of a claim
/// against the imbalance that the last chunk leaves.
inline constexpr nanos chunk_scale = 500;
inline constexpr std::uint32_t fewest_chunks = 2;
inline constexpr std::uint32_t most_chunks = 64;
/// Lanes with at least this much work time their chunks, to notice heavy items.
inline constexpr nanos worth_timing = 16 * microsecond;
inline constexpr nanos shortest_timed_chunk = 1 * microsecond;
/// The aim for a chunk of a loop that can be stopped, and the pause between polls while waiting.
inline constexpr nanos stoppable_chunk = 100 * microsecond;
inline constexpr nanos poll_interval = 1 * millisecond;

/// The most that the caller's home grows to make up for starting before its helpers.
inline constexpr nanos longest_lead = 1 * microsecond;

// Scaling.

/// How many seats each seat summons.
inline constexpr int summon_fan_out = 4;
/// How many homes, or tallies of the level below, report to one tally.
inline constexpr int tally_fan_in = 8;

}  // namespace parlane::core::tuning
