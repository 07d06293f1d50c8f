// Every tuning constant: the thresholds and sizes that trade one kind of speed for another.
//
// Only the first section and the default leaves on CUDA decide the bits of a result. The sorts'
// constants can change the order in which parallel_unstable_sort leaves equal items, which is
// unspecified anyway. Users compile in the values above the scheduler's sections, so changing one
// of those changes the ABI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <parlane/index.hpp>

namespace parlane {
inline namespace v1 {
namespace detail::tuning {

// ---- Constants that decide the bits of results. Never change these. ----

/// The length of a scan's leaves when the user gives no grain.
inline constexpr index_t default_scan_leaf = 2048;
/// One thread chains the totals of a scan's leaves, so very short leaves make that step dominate.
/// Under leaf_rule::not_tiny they are lengthened to about sqrt(n) items, but to no more than this.
inline constexpr index_t short_scan_leaf_limit = 256;
/// Without a grain, the standard algorithms have blocks of this length, or sqrt(n) if that is more,
/// so that a vectorised loop seldom starts anew.
inline constexpr index_t long_block = 4096;
/// But a sum whose items may be heavy has at least this many blocks.
inline constexpr index_t fewest_fixed_blocks = 16;
/// A leaf adds numbers into accumulators of this size in all, so that no addition waits for
/// another. They fit the registers of SSE2.
inline constexpr std::size_t accumulator_bytes = 128;

// ---- Memory layout ----

/// The distance between values that different threads write. CPUs fetch cache lines in pairs.
inline constexpr std::size_t false_sharing_bytes = 128;
/// A larger partial result or temporary item goes on the heap, since a recursion has one in each
/// frame. The contract's rule R3 states this size.
inline constexpr std::size_t largest_stack_value = 4096;
/// A stop or poll of up to this size is stored inside the options, without an allocation.
inline constexpr std::size_t inline_predicate_bytes = 4 * sizeof(void*);
/// A lane_table stores this many entries inline. A higher lane costs it one allocation.
inline constexpr int inline_lanes = 64;
/// A larger exemplar goes on the heap, so that a per_thread without one stays small.
inline constexpr std::size_t largest_inline_exemplar = 64;
/// A node of a thread_table has 2^bits children. More bits mean shorter searches and larger nodes.
inline constexpr int thread_table_digit_bits = 3;
/// The first buffer for a report's text. A longer report has to be written twice.
inline constexpr std::size_t first_report_capacity = 2048;

// ---- Loops over iterators and tiles ----

/// parallel_for_each saves one iterator in this many, if a range has no random access. A wider
/// spacing needs less memory, but more steps at the start of each chunk.
inline constexpr index_t checkpoint_spacing = 64;
/// How often that walk checks for a stop. A check costs much more than a step.
inline constexpr std::size_t checkpoints_per_stop_check = 16;
/// The width of a strip of tiles, in items. A row of it is long enough for the CPU's prefetcher.
inline constexpr index_t tile_strip_items = 512;

// ---- Reductions and scans ----

/// A reduction folds this many leaves in one call, which saves the recursion for short leaves.
inline constexpr std::uint64_t reduction_batch_leaves = 32;
/// The partials of such a batch are all on the stack, so larger ones are not batched.
inline constexpr std::size_t largest_batched_partial = 64;
/// The stack space for the partials of a C reduction. More than this costs an allocation.
inline constexpr std::size_t c_partials_stack_bytes = 2048;
/// How much output a lane scans in one round. It must still be in the cache for the offset step.
inline constexpr index_t scan_round_bytes_per_lane = index_t{1024} * 1024;
/// A round has at least this many leaves for each lane, so that lanes can even out their work.
inline constexpr index_t fewest_scan_leaves_per_lane = 4;

// ---- Searches, filters and merges ----

/// A short range is cut into this many blocks for each lane, so that lanes can even out their work.
inline constexpr index_t blocks_per_lane = 4;
/// A search tests this many items before it reads a clock, which costs as much as dozens of cheap
/// tests. In case they are heavy, they are at most one in `untimed_search_divisor` of its items.
inline constexpr index_t longest_untimed_search = 256;
inline constexpr index_t untimed_search_divisor = 256;
/// The factor by which a search's blocks may grow.
inline constexpr index_t search_block_growth = 16;
/// A search's block takes about this part of the time that the search has taken so far.
inline constexpr int search_block_divisor = 16;
/// A round of a search has room for at least this many blocks on each lane.
inline constexpr index_t search_blocks_per_lane = 16;
/// A merge branches on its comparison where one input has this many times the other's items.
inline constexpr index_t lopsided_merge_ratio = 16;

// ---- Both sorts ----

/// Unless the user gives a grain, no more items than this are worth sharing among lanes.
inline constexpr index_t default_sort_grain = 256;
/// Up to this length an insertion sort is used, which needs no buffer.
inline constexpr index_t longest_insertion_sort = 12;
/// Items of more bytes than this are sorted by position, and then moved about once each.
inline constexpr std::size_t largest_moved_item = 256;
/// Trivial items of up to this many bytes are cheap to copy. The sorts copy them to avoid branches
/// and reloads.
inline constexpr std::size_t largest_register_item = 32;
/// The most items in one block of a pass over the range. A block has to stay in the cache, and has
/// one byte for each item on the stack.
inline constexpr index_t longest_sort_block = 8192;
/// One step makes at most 2^bits buckets. More buckets mean fewer steps, but more scattered writes.
inline constexpr int most_bucket_bits = 8;
/// A loop over buckets may be cut this many times in an average bucket, since their sizes vary.
inline constexpr int chunks_per_bucket = 2;
/// With more blocks than the first number, lanes share the adding up of the buckets' sizes. Each
/// takes the second number of buckets, whose counters fill a cache line.
inline constexpr index_t most_blocks_added_alone = 64;
inline constexpr index_t buckets_added_together = 32;
/// How many blocks ahead the gathering of a bucket prefetches. The CPU cannot predict those reads.
inline constexpr index_t gather_prefetch_blocks = 6;
/// A pass that must not be stopped is cut into at most this many jobs, to bound their overhead.
inline constexpr index_t most_unstoppable_pieces = 256;
/// Runs of at least this length are checked for being in order already. For shorter runs the two
/// extra comparisons cost too much.
inline constexpr index_t shortest_disjoint_check = 16;
/// One slot in this many cuts the cycles of a permutation. Closer markers give more parallelism,
/// but more items that are moved twice.
inline constexpr index_t permutation_marker_spacing = 256;

// ---- The check for presorted input ----

/// The caller tests this many items before it involves other lanes. Most inputs fail by then.
inline constexpr index_t serial_presorted_check = 256;
/// Items are tested in batches that double between these sizes. Short batches give up early, and
/// long ones vectorise well.
inline constexpr index_t first_presorted_batch = 4;
inline constexpr index_t longest_presorted_batch = 256;

// ---- Sample sort ----

/// The bucket size at which the recursion aims. A range of up to this size is always merge-sorted.
inline constexpr index_t sample_sort_bucket_items = 32;
/// A range of up to this size is merge-sorted too, unless the grain asks to share it.
inline constexpr index_t longest_merge_sort = 256;
/// After this many steps that leave over half the items in one bucket, a merge sort takes over.
inline constexpr int most_bad_sample_splits = 4;
/// The sample has one item for each bucket, plus one for every `bucket_items_per_sample` of its
/// items, up to `most_oversampling`. A larger sample evens out the buckets, but is sorted serially.
inline constexpr index_t bucket_items_per_sample = 64;
inline constexpr index_t most_oversampling = 4;
/// How many items search the splitters' tree at once, so that the CPU can overlap their loads.
inline constexpr int interleaved_searches = 8;

// ---- Radix sort ----

/// The most keys, in bytes, that one lane sorts by itself. They and the buffer must fit its cache.
inline constexpr index_t radix_cache_bytes = index_t{128} << 10;
/// A range of up to this many numbers is never worth distributing among lanes.
inline constexpr index_t longest_unshared_radix_sort = 4096;
/// The bucket size at which a digit's width aims. Smaller buckets do not repay their counters.
inline constexpr index_t radix_bucket_items = 1024;
/// Up to this length a merge sort is cheaper than setting up the radix passes.
inline constexpr index_t longest_key_merge = 64;
/// The widest digit of a serial pass. Its counters must stay in the first-level cache.
inline constexpr int widest_radix_digit = 11;
/// The serial passes sort by this many more bits than it takes to number the items. Each extra bit
/// halves the ties that remain.
inline constexpr int radix_spare_bits = 6;
/// The least grain for finding the smallest and largest key, which takes very little work per item.
inline constexpr index_t key_span_grain = 4096;
/// Keys count as skewed if one bucket of the next digit gets this share of a sample. A digit would
/// then make little progress.
inline constexpr int skew_sample_size = 128;
inline constexpr int skewed_bucket_count = skew_sample_size / 8;
/// How many levels of the recursion may cut skewed keys by a sample. Later levels use digits.
inline constexpr int most_radix_samples = 3;

// ---- Counting sort ----

/// The most distinct values that are counted. Each partial result has a counter for every one.
inline constexpr int most_counted_values = 64;
/// The sample must be large enough that it rarely misses one of the values.
inline constexpr index_t counting_sample_size = 8 * most_counted_values;
/// In a shorter range, taking the sample would cost too much of the sort's time.
inline constexpr index_t shortest_counting_sort = 16 * counting_sample_size;
/// The hash table has 2^bits slots, enough that a few multipliers find one without a collision.
inline constexpr int counting_hash_bits = 11;
inline constexpr int counting_hash_tries = 16;
/// The fewest items that a lane counts or writes at a time. It repays adding up the counters.
inline constexpr index_t counting_block = 16384;

// ---- Quicksort ----

/// The memory that a lane may use to sort one piece stably. parallel_unstable_sort documents it.
inline constexpr index_t quicksort_buffer_bytes = index_t{256} << 10;
/// A piece is left to one lane if a lane's share of the items makes this many such pieces.
inline constexpr index_t quicksort_pieces_per_lane = 2;
/// The pivot is the median of this many items. A larger sample splits more evenly, but is serial.
inline constexpr index_t pivot_sample_size = 127;
/// A split is bad if it takes less than one item in this many off its larger side. Too many bad
/// splits lead to a heapsort.
inline constexpr index_t bad_split_divisor = 8;
/// A parallel partition has this many parts for each lane, so that lanes can even out their work.
inline constexpr index_t partition_parts_per_lane = 2;
/// How many items a partition tests at each end before it swaps. Longer batches mispredict less.
inline constexpr index_t partition_batch = 128;
/// How often a partition checks for a stop, in rounds of up to two batches.
inline constexpr int partition_rounds_per_stop_check = 8;
/// A selection ends by sorting a piece of at most this many items.
inline constexpr index_t longest_selection_sort = 256;
/// A selection's pivot is this many places of the sample nearer the median than the wanted item, so
/// that this item is likely to be on the smaller side.
inline constexpr index_t selection_pivot_margin = 4;

// ---- Highway's sort ----

/// With vectors of fewer bytes, the radix sort is faster. For 64-bit integers they need twice as
/// many.
inline constexpr std::size_t narrowest_sorting_vector = 32;
/// Each doubling of the lanes costs a partition of the whole range. With more lanes than this, the
/// radix sort passes over memory less often.
inline constexpr int most_vector_sort_lanes = 8;
/// Highway's sort cannot be stopped, so a call that has a stop gives it at most this many items.
inline constexpr index_t longest_stoppable_vector_sort = 65536;

// ---- tune_grain() and cuda::tune_launch() ----

/// Settings within this fraction of the fastest count as equally fast. tuning_result documents it.
inline constexpr double search_tolerance = 0.05;
/// Each round samples every setting once. A search with fewer rounds than the first number is
/// reported as incomplete. It ends after the second, even if some of the budget is left.
inline constexpr int fewest_search_rounds = 3;
inline constexpr int most_search_rounds = 15;
/// The longest sample, in nanoseconds. Longer ones are no steadier.
inline constexpr std::int64_t longest_search_sample = 2'000'000;

// ---- CUDA. These follow from the limits of NVIDIA's devices, and were not measured on one. ----

namespace cuda {

/// The largest block that is launched unless the user asks for a size. Smaller blocks pack a
/// multiprocessor more tightly, and leave less of it idle while their last warp finishes.
inline constexpr int largest_default_block = 256;

/// The most operations that a stream queues behind a wait for the CPU. CUDA blocks the caller at
/// about 1,024, and the other half is left for what the user queues through the native handle.
inline constexpr std::uint64_t most_operations_behind_cpu = 512;

/// A reduction with no grain makes this many leaves before it lets a leaf have two items. That is
/// more threads than any current device holds.
inline constexpr std::uint64_t fewest_default_leaves = std::uint64_t{1} << 19;
/// Its leaves then grow to this length, at which one thread reads a 32-byte sector of floats.
inline constexpr std::uint64_t longest_default_leaf = 8;
/// They grow further only to keep the partial results of the first launch within this many bytes.
inline constexpr std::uint64_t most_default_partial_bytes = std::uint64_t{4} << 20;
/// The bytes that the pool for partial results keeps between reductions. By default a pool gives
/// all its memory back at each wait, and must then map it again.
inline constexpr std::uint64_t scratch_bytes_kept = std::uint64_t{64} << 20;

/// The largest grid-stride launch that tune_launch() tries. Its next step up is a thread per item.
inline constexpr std::uint64_t most_blocks_per_multiprocessor = 64;

/// Between polls, event::wait_for() sleeps for the time so far divided by this, but for no more
/// nanoseconds than the second value. That bounds how late it notices the event.
inline constexpr int poll_divisor = 8;
inline constexpr std::int64_t longest_poll_pause = 1'000'000;

}  // namespace cuda

// ---- The scheduler: what threads cost ----

using nanos = std::int64_t;
inline constexpr nanos microsecond = 1000;
inline constexpr nanos millisecond = 1000 * microsecond;

/// The cost of giving work to a thread that is awake and hearing back, between near cores.
inline constexpr nanos hand_off = 250;
/// The cost of getting a thread that sleeps.
inline constexpr nanos wake_up = 25 * microsecond;

// ---- The scheduler: waiting ----

/// How long an idle thread spins by default. It bridges serial code between loops, while a program
/// that loops every few milliseconds leaves its CPUs idle.
inline constexpr nanos automatic_spin = 8 * wake_up;
/// An idle worker starts with that, and then follows the program. It spins through pauses up to the
/// first length, of which a wake-up would be a noticeable part. If pauses are all longer, its spin
/// falls to the second.
inline constexpr nanos longest_bridged_pause = 20 * wake_up;
inline constexpr nanos shortest_spin = 2 * wake_up;
/// How long an idle thread spins under wait_policy::active.
inline constexpr nanos active_spin = 10'000 * millisecond;
/// A spinning thread offers its CPU this often, in case the thread that it waits for needs it.
inline constexpr nanos yield_interval = 10 * microsecond;
/// The least and the most time between a worker's tries to leave a CPU that it shares. Each try
/// takes about two wake-ups.
inline constexpr nanos shortest_move_pause = 40 * wake_up;
inline constexpr nanos longest_move_pause = 64 * shortest_move_pause;
/// The shortest time for which a thief keeps away from a lane that it would only slow down.
inline constexpr nanos patience = 6 * hand_off;
/// How long a helper looks for work before it counts as idle, and has to be woken.
inline constexpr nanos search_time = wake_up;
/// A thread of oneTBB's or of a host's waits this long for more work, and stays this long in all
/// while work keeps coming. Its owner does not say when it has other work for the thread.
inline constexpr nanos borrowed_spin = 20 * hand_off;
inline constexpr nanos longest_loan = 40 * wake_up;
/// How long a loop must have run before threads beyond the number of CPUs join it. The delay grows
/// to the second value while short loops keep coming, since each check interrupts one of them.
inline constexpr nanos surplus_delay = 20 * wake_up;
inline constexpr nanos longest_surplus_delay = 8 * surplus_delay;
/// A broadcast goes without such threads after this many loops in a row that were shorter than
/// that.
inline constexpr int broadcast_inertia = 16;
/// How long a team waits for threads that another runtime has to give. It covers a thread's start.
inline constexpr nanos longest_gathering = 160 * wake_up;
/// The same for a thread that was free, and so can only be stuck.
inline constexpr nanos stuck_thread = 1000 * millisecond;
/// After such a wait has timed out, later ones are this many times shorter, for this many times as
/// long as it took.
inline constexpr int short_gathering_divisor = 128;
inline constexpr int short_gathering_period = 16;
/// How often a thread that waits for tasks tries again to start a worker that failed to start.
inline constexpr nanos start_retry = 100 * millisecond;
/// How late a process may end whose main thread has ended before its other threads.
inline constexpr nanos longest_reaper_pause = 2000 * millisecond;
/// A caller checks the main thread's CPUs after this much time in loops. The quota and the other
/// threads' CPUs take files to read, and are checked at the second interval.
inline constexpr nanos cpu_check_interval = 5 * millisecond;
inline constexpr nanos slow_cpu_check_interval = 1000 * millisecond;
/// The members of a team that count in at one node of its barrier.
inline constexpr int barrier_fan_in = 4;

// ---- The scheduler: stealing ----

/// The lanes that a thief tries in one search.
inline constexpr int victims_in_a_search = 4;
/// The words of a bitmap that a quick search reads.
inline constexpr int words_in_a_glance = 4;
/// The lanes whose Bloom filters a waiter reads in one search, eight to a cache line.
inline constexpr int lanes_in_a_scan = 256;
/// The jobs that a waiter looks at in one deque, with the lock held.
inline constexpr int jobs_in_a_look = 64;
/// How long a helper keeps to the tasks near it before those of other lanes get a chance. It is
/// also the longest that it backs off.
inline constexpr nanos turn = 4 * wake_up;
/// It checks its turn once in this many tasks, since reading the clock costs as much as a short
/// one.
inline constexpr int tasks_between_checks = 4;
/// A lane counts as busy while its owner pushes or pops at least this often.
inline constexpr nanos busy_lanes_interval = 4 * hand_off;
/// The lanes of a region of tasks that are shared by threads other than its helpers.
inline constexpr int guest_lanes = 16;

// ---- The scheduler: forks ----

/// A nested loop with at most this many units runs as a fork does, one unit at a time.
inline constexpr std::uint64_t most_forked_units = 16;
/// What a unit of a fork costs if thieves can see it at once.
inline constexpr nanos public_unit = 10;
/// The units that a new thread forks publicly, and the fewest and the most that it does after it
/// has had to publish its private forks.
inline constexpr int first_public_units = 256;
inline constexpr int fewest_public_units = 16;
inline constexpr int most_public_units = 4096;
/// How long a thief waits for private forks before it fences all threads, which takes as long.
inline constexpr nanos answer_time = 20 * hand_off;
/// What stands in for that fence once a sandbox has forbidden it: two ticks of the slowest kernel.
inline constexpr nanos longest_held_store = 20 * millisecond;

// ---- The scheduler: cutting loops ----

/// The least work that is worth a lane, and the least that is worth a chunk.
inline constexpr nanos worth_a_lane = 2 * hand_off;
inline constexpr nanos worth_a_chunk = hand_off;
/// A caller raises the first of those to what it measures, up to this. It measures one short loop
/// in `hand_off_sampling`.
inline constexpr nanos dearest_lane = 4 * worth_a_lane;
inline constexpr unsigned hand_off_sampling = 4;
/// A nested loop needs this many times as much for a lane, since its helpers have to steal.
inline constexpr nanos nested_lane_factor = 8;
/// The least that is worth a broadcast, since OpenMP's start and end take system calls.
inline constexpr nanos worth_a_broadcast = 24 * hand_off;
/// Lanes with at least this much work time their chunks, to notice heavy items.
inline constexpr nanos worth_timing = 64 * hand_off;
/// A loop that is too short for a second lane is measured at one call in this many.
inline constexpr unsigned tiny_loop_sampling = 8;
/// The same for a cheap loop that runs in slices.
inline constexpr unsigned cheap_loop_sampling = 64;
/// The factor by which untimed chunks grow.
inline constexpr std::uint64_t untimed_growth = 4;
/// The shortest time that a timed chunk aims for.
inline constexpr nanos least_chunk_aim = 16 * worth_a_chunk;
/// In how many chunks a lane claims its share while nothing is known of the loop, or it is uneven.
inline constexpr std::uint64_t many_chunks = 64;
/// How long a loop that was expected to be short runs before its caller calls for help. It is
/// enough for cold caches and a page fault.
inline constexpr nanos allowance = wake_up;
/// A loop wakes nobody at first if its work is less than this many times what the last wake-up cost
/// its caller. It would be over before the helper arrived.
inline constexpr nanos wake_payoff = 5;
/// That needs this many calls in a row that took as long as expected. And one call in
/// `wake_sampling` wakes helpers anyway, to measure the cost afresh.
inline constexpr int settled_calls = 3;
inline constexpr unsigned wake_sampling = 16;
/// It also needs this many units for each thread.
inline constexpr unsigned fewest_quiet_units = 8;
/// The parts in which a caller runs a cheap loop alone, checking in between whether to share it.
inline constexpr unsigned slices = 4;
/// The part of such a loop that is timed with the fine clock.
inline constexpr unsigned probe_divisor = 64;
/// If that part takes this long, the loop is taken to be heavy.
inline constexpr nanos slow_probe = hand_off;
/// The subtrees of a reduction that runs in slices, unless it may get more threads than half this.
inline constexpr int sliced_subtrees = 16;
/// The times of a loop's homes are compared at one call in this many. While its cuts are moving,
/// they are compared at each call, for up to `most_cut_moves` calls.
inline constexpr unsigned cut_sampling = 16;
inline constexpr int most_cut_moves = 16;
/// If those calls have not evened the loop out, it starts again after skipping some comparisons.
/// The pause is 0 the first time, and then grows to this limit.
inline constexpr int longest_cut_pause = 128;
constexpr int next_cut_pause(int pause) noexcept { return 4 * pause + 2; }
/// The cuts stay while each lane finishes within this part of the mean time, or within the least.
inline constexpr int cut_tolerance_divisor = 24;
inline constexpr nanos least_cut_tolerance = hand_off / 4;
/// A loop needs this many units for each home to learn its cuts.
inline constexpr unsigned fewest_units_to_move = 4;
/// The aim for a chunk of a loop that can be stopped, and the pause between polls while waiting.
inline constexpr nanos stoppable_chunk = 100 * microsecond;
inline constexpr nanos poll_interval = 1 * millisecond;

// ---- The scheduler: memory ----

/// Tasks up to this size, with their callable, come from a cache. malloc adds 8 bytes to it.
inline constexpr std::size_t small_task_size = 168;
/// Threads pass spare blocks to each other this many at a time.
inline constexpr int blocks_in_a_batch = 16;
/// A thread starts to take such batches when more than this many are waiting.
inline constexpr unsigned batches_in_reserve = 7;
/// The most memory that waits between threads, for each size of block.
inline constexpr std::size_t most_cached_bytes = std::size_t{320} << 10;
/// The bytes that a reduction sets aside for each lane's partial results.
inline constexpr std::size_t partials_per_lane = std::size_t{64} << 10;

// ---- The profile ----

/// Timing a call's bodies slows it. So once a site has had this many calls, only one in
/// `profile_sampling` of its short calls is measured. That is a prime, so that it does not fall
/// into step with a program's own pattern.
inline constexpr std::uint64_t profile_first_calls = 32;
inline constexpr int profile_sampling = 17;
/// A call of this length is always measured.
inline constexpr nanos profile_long_call = 100 * microsecond;

}  // namespace detail::tuning
}  // namespace v1
}  // namespace parlane
