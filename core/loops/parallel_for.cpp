#include <parlane/parallel_for.hpp>
#include <parlane/settings.hpp>
#include <stdexcept>
#include <string>

#include "core/loops/job.hpp"
#include "core/loops/loop_settings.hpp"
#include "core/loops/stoppable_body.hpp"
#include "core/trace/observers.hpp"

namespace parlane::core {
namespace {

std::uint64_t grain_or_one(index_t grain) noexcept {
  return grain == detail::no_grain ? 1 : static_cast<std::uint64_t>(grain);
}

/// Runs a loop that has been cheap so far, and returns how many items it ran. A first part comes
/// before the look at the clock, so that a loop that has turned heavy is still mostly shared.
[[gnu::always_inline]] inline std::uint64_t run_untimed(thread_state& self, int count, cost& entry,
                                                        const work& what) {
  const std::uint64_t n = detail::length(what.begin, what.end);
  const std::uint64_t head = n >= 32 ? std::max<std::uint64_t>(n / 128, 1) * 16 : 1;
  const index_t middle = detail::advance(what.begin, head);
  const scoped_value<detail::lane_state> lanes(self.where.lanes, {0, count});
  const scoped_value<bool> in_region(self.where.in_region, true);
  what.run(what.body, what.begin, middle);
  // A nested loop may have given the entry to another site, which affects only how often this is
  // timed.
  if (!self.costs.may_go_untimed(entry)) return head;
  what.run(what.body, middle, what.end);
  return n;
}

/// Runs what is left of a loop. Not inlined, so that cheap loops do not pay for its frame.
[[gnu::noinline]] void run_planned(thread_state& self, int count, site where, const work& what,
                                   index_t grain, const detail::loop_options* opts) {
  const bool fixed = opts != nullptr && opts->schedule == schedule::fixed;
  const auto align = static_cast<std::uint64_t>(opts != nullptr ? opts->align : 1);
  stop_scope own_stop(self, opts);
  stop_scope* stop = own_stop.innermost();

  const std::uint64_t n = detail::length(what.begin, what.end);
  const std::uint64_t step = grain_or_one(grain);
  if (n <= step || (count == 1 && (fixed || stop == nullptr))) {
    return run_inline(self, count, self.where.in_region, stop,
                      [&] { what.run(what.body, what.begin, what.end); });
  }

  const bool adaptive = grain == detail::no_grain && !fixed;
  const std::uint64_t least = fixed ? step : aligned_grain(n, step, align);
  const division cuts = fixed ? fixed_division(n, step, align, count) : balanced_division(n, least);
  work in_units{what.run, what.body, what.begin, what.end, cuts.unit};
  stoppable_body in_grains{in_units, least};
  if (stop != nullptr && !fixed && cuts.unit > least) {
    in_units.run = &detail::run_chunk<stoppable_body>;
    in_units.body = &in_grains;
  }
  const loop_spec spec{in_units, cuts.units, count, fixed, adaptive, stop, where};
  job(self, spec).execute();
}

/// Whether a loop without a grain may be cut anywhere, and nothing can stop it.
bool is_unconstrained(const thread_state& self, const detail::loop_options* opts) noexcept {
  return stop_scope(self, opts).innermost() == nullptr &&
         (opts == nullptr || (opts->schedule != schedule::fixed && opts->align == 1));
}

[[gnu::always_inline]] inline void run_loop(index_t begin, index_t end, index_t grain,
                                            detail::chunk_fn run, void* body,
                                            const detail::loop_options* opts,
                                            std::uintptr_t identity) {
  thread_state& self = this_thread();
  const int count = count_for(self, opts);
  const std::uint64_t n = detail::length(begin, end);
  const site where(identity, n);
  if (grain == detail::no_grain && n > 2 && count > 1 && is_unconstrained(self, opts)) {
    cost* known = self.costs.find(where);
    if (known != nullptr && known->cheap) {
      begin = detail::advance(begin, run_untimed(self, count, *known, {run, body, begin, end, 1}));
      if (begin == end) return;
    }
  }
  run_planned(self, count, where, {run, body, begin, end, 1}, grain, opts);
}

/// Stands in for the body of a loop that is observed, so that other loops pay nothing per chunk.
struct observed_body {
  observed_activity loop;
  detail::chunk_fn run;
  void* body;

  void operator()(index_t begin, index_t end) const {
    const observed_activity chunk(loop, begin, end);
    run(body, begin, end);
  }
};

[[gnu::noinline]] void run_observed(index_t begin, index_t end, index_t grain, detail::chunk_fn run,
                                    void* body, const detail::loop_options* opts) {
  observed_body observed{{activity_kind::loop, name_of(opts), begin, end}, run, body};
  run_loop(begin, end, grain, &detail::run_chunk<observed_body>, &observed, opts,
           identity_of(run, opts));
}

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void detail::run_for(index_t begin, index_t end, index_t grain, chunk_fn run, void* body,
                     const loop_options* opts) {
  if (core::is_observed()) return core::run_observed(begin, end, grain, run, body, opts);
  core::run_loop(begin, end, grain, run, body, opts, core::identity_of(run, opts));
}

int detail::count_chunks(index_t begin, index_t end, const loop_options& opts) {
  if (begin >= end) return 0;
  const int count = core::count_for(core::this_thread(), &opts);
  return static_cast<int>(core::fixed_division(length(begin, end), core::grain_or_one(opts.grain),
                                               static_cast<std::uint64_t>(opts.align), count)
                              .units);
}

detail::inline_entry detail::enter_inline() noexcept {
  lane_state& lanes = core::this_thread().where.lanes;
  const lane_state saved = lanes;
  // Deciding a default reads files, so one that is still undecided stays so.
  const int default_count = core::default_count_if_known.load(std::memory_order_relaxed);
  lanes = {0, saved.count != 0 ? saved.count : default_count};
  return {&lanes, saved};
}

int get_thread_num() noexcept { return core::this_thread().where.lanes.lane; }

bool in_parallel_region() noexcept { return core::this_thread().where.in_region; }

void detail::refuse_bound(std::uint64_t value) {
  throw std::invalid_argument("parlane: " + std::to_string(value) +
                              " is above the largest index, 9223372036854775807");
}

void detail::refuse_grain(index_t value) {
  throw std::invalid_argument("parlane: a grain must not be negative, but is " +
                              std::to_string(value));
}

index_t detail::checked_align(index_t align) {
  if (align >= 1) return align;
  throw std::invalid_argument("parlane: an alignment must be at least 1, not " +
                              std::to_string(align));
}

}  // namespace v1
}  // namespace parlane
