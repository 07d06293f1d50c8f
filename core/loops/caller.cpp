#include "core/loops/caller.hpp"

#include "backends/backend.hpp"
#include "core/loops/region_lease.hpp"

namespace parlane::core {
namespace {

using platform::nanos;

/// A store would take the field's cache line from the helpers, even if it changed nothing.
template <class T>
void update(T& field, const T& value) noexcept {
  if (!(field == value)) field = value;
}

/// The caller's side of one loop. It decides where the helpers come from, plans the cuts, runs the
/// first home, waits for the rest, and learns from the time. Helpers never touch it.
class caller {
 public:
  /// `contexts` is null if none is registered.
  caller(thread_state& self, loop_spec& spec, const context_snapshot* contexts)
      : self_(self), spec_(spec), inside_(self), outer_(inside_.saved()), contexts_(contexts) {
    recall_cost();
    self.where.lanes = {0, spec.count};
    self.where.count_was_chosen = spec.count_was_chosen;
    self.where.in_region = true;
  }

  void run() {
    if (nests(outer_, spec_.count)) {
      const int allowed = spec_.count == 1 || !outer_.own_lane->region.follows_runtime
                              ? spec_.count
                              : std::min(spec_.count, backend::hosts_limit());
      const environment& around = call::around(outer_)->with;
      return allowed == 1               ? run_alone()
             : allowed < around.threads ? run_with_quota(around, allowed)
                                        : run_nested(around, around.threads, around.quota);
    }
    run_apart();
  }

 private:
  /// For a loop that shares no threads with a call around it.
  PARLANE_DETAIL_INLINE void run_apart() {
    self_.where.current_call = nullptr;
    self_.where.helped = nullptr;
    ref<executor_state> host;
    const loan lent = borrow_helpers(outer_.executors, threads_allowed(outer_, spec_.count), host);
    if (lent.source == nullptr) return run_alone();
    lent.source->threads_are == thread_source::kind::broadcast ? run_with_broadcast(lent)
                                                               : run_outermost(lent);
  }

  /// Fills in what the loop's bodies run with.
  void describe(loop& record, int threads, quota* limit, int region_lanes) {
    environment& with = record.with;
    update(with.states, contexts_ != nullptr ? contexts_->states() : nullptr);
    update(with.contexts, contexts_ != nullptr ? contexts_->count() : 0);
    update(with.stop, spec_.stop);
    update(with.token_source, outer_.current_stop());
    update(with.executors, outer_.executors);
    update(with.quota, limit);
    update(with.observed, spec_.observed);
    update(with.count, spec_.count);
    update(with.threads, threads);
    update(with.callers_slot, self_.where.slot);
    update(with.region_lanes, region_lanes);
    update(with.count_was_chosen, spec_.count_was_chosen);
    update(with.fixed, spec_.fixed);
    update(with.is_open_ended, spec_.is_open_ended);
    update(with.fp_mode, platform::fp_mode::current());
    update(record.kind, plan_.kind);
    update(record.around_helpers, spec_.around_helpers);
    record.note_start();
  }

  /// A team has one item for each thread that it can get.
  void fit_to(int threads) noexcept {
    if (spec_.gathers) spec_.what.length = std::min<std::uint64_t>(spec_.what.length, threads);
  }

  /// Runs chunks without helpers, for as long as `stays(time_so_far)`. Returns whether the loop has
  /// ended. If not, `spec_` describes the rest.
  template <class Stays>
  bool run_alone_while(chunk_sizes sizes, Stays stays) {
    plan_ = make_plan(spec_, {}, 1, 1);
    if (plan_.kind == pace::timed) plan_.sizes = sizes;
    loop record;
    describe(record, 1, nullptr, 1);
    record.what = spec_.what;
    pacer pace(plan_.kind, plan_.sizes);
    pace.start_clock();
    span left{0, spec_.what.units()};
    do {
      if (record.run_chunk(self_, pace.claim(left), pace)) continue;
      // The body has forked. The loop has no other threads, so the child can go on with it.
      if (std::exception_ptr thrown = childs_error()) record.note_error(std::move(thrown));
    } while (!left.empty() && !record.halted.load() && stays(pace.spent()));
    pace.stop_clock();
    if (spec_.count > 1) note_time(pace.spent());
    if (!record.halted.load()) self_.costs.add(spec_.where).observe(spec_.where, pace.spent());
    record.conclude(self_, unwinding_);
    if (left.empty()) return true;
    spec_.what = spec_.what.from(left.first);
    spec_.expect(extrapolate(pace.spent(), left.first, left.size()));
    recall_cost();
    return false;
  }

  PARLANE_DETAIL_NOINLINE void run_alone() {
    fit_to(1);
    run_alone_while({spec_.what.units(), spec_.what.units()}, [](nanos /*spent*/) { return true; });
  }

  /// A broadcast costs more than a cheap loop, and only one caller at a time can have it. So the
  /// caller runs slices alone until the loop needs the broadcast and gets it.
  PARLANE_DETAIL_NOINLINE void run_with_broadcast(loan lent) {
    // Where there is a thread for each unit, one that blocks must not hold up another.
    const bool was_cheap =
        past_.key != 0 && past_.work_at(spec_.where) < tuning::worth_a_broadcast && !spec_.fixed &&
        !spec_.is_open_ended && spec_.what.units() > static_cast<unsigned>(lent.threads);
    if (const int cpus = cpu_count(); lent.threads > cpus && !needs_surplus(lent)) {
      lent.threads = cpus;
    }
    if (lent.threads == 1) return run_alone();
    std::atomic<bool>& is_taken = lent.source->is_broadcasting;
    struct holder {
      std::atomic<bool>* flag = nullptr;
      ~holder() {
        // Pairs with the exchange.
        if (flag != nullptr) flag->store(false, std::memory_order_release);
      }
    } team;
    const std::uint32_t born = platform::generation();
    const auto stays_alone = [&](nanos spent) {
      // A body has called fork(), and the source's threads are the parent's.
      if (born != platform::generation()) return true;
      if (was_cheap && spent < tuning::allowance) return true;
      if (!is_taken.load() && !is_taken.exchange(true)) team.flag = &is_taken;
      return team.flag == nullptr;
    };
    if (stays_alone(0)) {
      // The lanes of a fixed schedule are numbered from its first chunk.
      if (spec_.fixed) return run_alone();
      if (run_alone_while({1, divide_up(spec_.what.units(), 2 * tuning::slices)}, stays_alone))
        return;
    }
    run_outermost(lent);
  }

  /// Whether the loop should have more threads than CPUs. A broadcast waits for all its threads, so
  /// those cannot join late, as they do elsewhere. And OpenMP replaces threads when their number
  /// changes, so they stay until many loops in a row have been short.
  bool needs_surplus(const loan& lent) noexcept {
    // Where there is a thread for each unit, one that blocks must not hold up another.
    const std::uint64_t units = spec_.what.units();
    const bool may_block = units > static_cast<unsigned>(cpu_count()) &&
                           (spec_.fixed || units <= static_cast<unsigned>(lent.threads));
    // The user has not asked for a surplus: the process has lost CPUs. The runtime has not noticed,
    // and would spin for a whole time slice at each barrier.
    if (lent.threads <= most_cpus_seen()) return may_block;
    const bool is_short = !may_block && past_.key != 0 &&
                          past_.work_at(spec_.where) < cpu_count() * tuning::surplus_delay;
    self_.short_loops = is_short ? std::min(self_.short_loops + 1, tuning::broadcast_inertia) : 0;
    return self_.short_loops < tuning::broadcast_inertia;
  }

  /// Checks the process's CPUs after so much time in loops that the check costs next to nothing.
  void note_time(nanos spent) noexcept {
    if ((self_.time_since_cpu_check += spent) < tuning::cpu_check_interval) return;
    self_.time_since_cpu_check = 0;
    follow_cpus();
  }

  void recall_cost() noexcept {
    if (spec_.expected != 0) {
      past_ = cost{spec_.where.key};
      return past_.observe(spec_.where, spec_.expected);
    }
    const cost* known = self_.costs.find(spec_.where);
    past_ = known != nullptr ? *known : cost();
  }

  /// A nested loop is one range in the caller's deque, from which the region's other lanes may
  /// steal.
  PARLANE_DETAIL_NOINLINE void run_nested(const environment& around, int threads, quota* limit) {
    lane& own = *outer_.own_lane;
    fit_to(threads);
    plan_ = make_plan(spec_, past_, threads, cpu_count(), true);
    loop record;
    record.is_reserved.store(spec_.gathers, std::memory_order_relaxed);  // Published by the push.
    record.owning_team = spec_.owning_team;
    record.is_teams_share = spec_.owning_team != nullptr;
    record.parent = outer_.helped;
    describe(record, threads, limit, around.region_lanes);
    record.what = spec_.what;
    record.sizes = plan_.sizes;
    record.done.open(nullptr, range::weight);
    range whole(record, own, {0, spec_.what.units()}, record.done, record.make_pacer());
    whole.offer();
    lead(record, whole, own, false);
    conclude(record, own.region);
  }

  /// The same for a loop that lowers the thread count.
  PARLANE_DETAIL_NOINLINE void run_with_quota(const environment& around, int threads) {
    quota lower(around.quota, threads);
    self_.where.slot = 0;
    run_nested(around, threads, &lower);
  }

  /// An outermost loop takes a region, and gives its first lanes a home each.
  PARLANE_DETAIL_NOINLINE void run_outermost(const loan& lent) {
    const region_lease lease(lent, outer_);
    loop_region& region = *lease;
    platform::prefetch_for_write(&region.root.done);
    const bool is_broadcast = region.threads_are == thread_source::kind::broadcast;
    const bool reserves = spec_.gathers || (spec_.fixed && lent.keeps_threads);
    const int cpus = is_broadcast || reserves ? lent.threads : cpu_count();
    const bool may_sleep = region.threads_are == thread_source::kind::workers &&
                           region.idle.has(1) && region.at(1).mailbox.load() == lane::vacant;
    const bool shows_hand_off = !is_broadcast && !reserves && past_.key != 0 &&
                                past_.calls % tuning::hand_off_sampling == 0 &&
                                self_.hand_off.can_be_measured_on(past_.work);
    const nanos start = may_sleep || is_broadcast || shows_hand_off ? platform::now() : 0;
    const bool after_pause = may_sleep && start - region.callers.last_end > spin_bound();
    if (after_pause && !is_worth_waking(region, lent.threads)) spec_.quiet = true;

    fit_to(lent.threads);
    plan_ = make_plan(spec_, past_, lent.threads, cpus);
    const std::uint64_t units = spec_.what.units();
    // A broadcast's threads all come anyway, and one that finds nothing to steal leaves for good.
    // So they get homes if the loop may be long, or if the user's grain leaves one unit for each.
    const bool needs_all =
        past_.key == 0 || (!spec_.adaptive && units <= static_cast<unsigned>(lent.threads));
    if (reserves || (is_broadcast && needs_all)) {
      plan_.homes = static_cast<int>(std::min<std::uint64_t>(units, lent.threads));
      plan_.measured = true;
    }
    if (region.root.is_reserved.load() != reserves) region.root.is_reserved.store(reserves);
    self_.where.slot = 0;
    self_.where.own_lane = &region.at(0);
    describe(region.root, lent.threads, nullptr, lent.threads);
    region.set_reach(std::min(lent.threads, cpus + 1));
    const bool learns_cuts = plan_.homes > 1 && !spec_.fixed && !reserves &&
                             units >= std::uint64_t{tuning::fewest_units_to_move} * plan_.homes;
    const int cuts =
        learns_cuts ? region.cuts.find(spec_.where.key, plan_.homes) : learned_cuts::equal;
    const announcement next(++region.callers.epoch, plan_.homes, plan_.uneven, cuts);
    const span home = region.cuts.home(cuts, 0, units, plan_.homes);
    range own(region.root, region.at(0), home, region.root.done, {plan_.kind, plan_.sizes});
    const scoped_value<bool> shared(self_.in_shared_loop, true);
    region.open(next, spec_.what, plan_.sizes, own, spec_.quiet);
    if (after_pause && !spec_.quiet) region.callers.wake_cost = platform::now() - start;

    const bool waits = !std::exchange(region.callers.helpers_absent, false) && !plan_.uneven;
    const auto lead_root = [&] { lead(region.root, own, region.at(0), waits); };
    is_broadcast ? region.run_in_broadcast(*lent.source, lent.threads, lead_root) : lead_root();
    if (shows_hand_off && !after_pause) measure_hand_off(start);
    if (end_ != 0 || may_sleep) region.callers.last_end = end_ != 0 ? end_ : start;
    // A broadcast on CPUs that are gone loses its time in the runtime's barriers.
    note_time(is_broadcast ? platform::now() - start : own.busy_time());
    seen_.own_home = home.size();
    if (learns_cuts && region.cuts.is_due(cuts, past_.calls) && !region.is_orphaned() &&
        !region.root.halted.load(std::memory_order_relaxed)) {
      region.learn_cuts(spec_.where.key, {0, seen_.own_units, seen_.own_time, own.end_time()});
    }
    seen_.lateness = region.cuts.lateness(cuts);
    conclude(region.root, region);
  }

  /// For an outermost loop that has just ended, and whose helpers were awake at its `start`.
  void measure_hand_off(nanos start) noexcept {
    if (plan_.homes == 1) return self_.hand_off.note_unshared(past_.work);
    self_.hand_off.note_shared(platform::now() - start - seen_.own_time);
  }

  /// Whether the loop is likely to outlast a wake-up. If it does after all, it calls for help then.
  [[nodiscard]] bool is_worth_waking(const loop_region& region, int threads) const noexcept {
    const nanos payoff =
        std::min(tuning::wake_payoff * region.callers.wake_cost, tuning::automatic_spin);
    // A loop with few units always wakes helpers, since much of it would be over before its first
    // chunk had been timed.
    return past_.streak < tuning::settled_calls || past_.work >= payoff ||
           past_.calls % tuning::wake_sampling == 0 || spec_.fixed || spec_.stop != nullptr ||
           spec_.what.units() < tuning::fewest_quiet_units * static_cast<unsigned>(threads);
  }

  /// The caller's part. Returns when the loop has ended, whether or not any helper came. If it
  /// `is_patient`, it gives the other homes a moment to end before it steals.
  void lead(loop& record, range& own, lane& in, bool is_patient) noexcept {
    self_.where.current_call = &record;
    const nanos expected = std::min<nanos>(2 * past_.work, tuning::automatic_spin);
    const nanos allowance = spec_.quiet ? tuning::allowance + expected : platform::forever;
    if (!plan_.measured) own.skip_measuring();
    own.drain(self_, allowance);
    seen_.own_units = own.units_run();
    seen_.own_time = own.busy_time();
    end_ = own.end_time();
    if (own.report(true)) return;
    const auto is_done = [&] { return record.done.is_done(); };
    const nanos patience = is_patient ? loop_region::patience_for(plan_.homes, own.busy_time()) : 0;
    if (spinner(end_ != 0 ? end_ : platform::now()).until(is_done, patience)) return;
    if (record.is_reserved.load() && &record == in.region.whole &&
        (!spec_.gathers || record.halted.load())) {
      static_cast<loop_region&>(in.region).await_homes(self_);
    }
    // The caller takes over what others have not started, and helps with the loops nested in this
    // one.
    record.await(self_, in, is_done);
    end_ = platform::now();
  }

  void conclude(loop& record, const core::region& region) {
    if (region.is_orphaned()) refuse_orphaned();
    if (!record.halted.load(std::memory_order_relaxed)) {
      seen_.busy = record.done.busy_time();
      cost& entry = self_.costs.add(spec_.where);
      // A nested loop may have pushed the entry out meanwhile.
      if (entry.scale == 0 && past_.key != 0) entry = past_;
      learn(entry, spec_, plan_, seen_);
    }
    record.conclude(self_, unwinding_);
  }

  thread_state& self_;
  loop_spec& spec_;
  const position_scope inside_;
  const position& outer_;
  const context_snapshot* const contexts_;
  const unwinding_watch unwinding_{self_};
  cost past_;
  plan plan_{};
  observation seen_{};
  nanos end_ = 0;
};

/// Apart, since the captured contexts would be a third of the stack that a nested loop takes.
PARLANE_DETAIL_NOINLINE void run_with_contexts(thread_state& self, loop_spec& spec) {
  const context_snapshot contexts;
  caller(self, spec, &contexts).run();
}

}  // namespace

bool nests(const position& where, int count) noexcept {
  const call* const around = call::around(where);
  return around != nullptr &&
         (count <= around->with.count || threads_allowed(where, count) <= around->with.threads);
}

int threads_allowed(const position& where, int count) noexcept {
  const int most = ceiling();
  return most == max_count ? count : std::clamp(most / threads_around(where), 1, count);
}

loan borrow_helpers(const executor_choice* choice, int count, ref<executor_state>& host) noexcept {
  if (count > 1) host = executor_for(choice, executor_use::loops);
  // One object, which is made in place: copying it would stall on the stores that made it.
  const loan lent = count == 1 ? loan()
                    : host     ? loan{host.get(), std::min(count, host->threads + 1)}
                               : borrow_threads(count);
  if (lent.threads < count) this_thread().short_loan = lent.threads;
  return lent;
}

void run_shared(thread_state& self, loop_spec& spec) {
  registered_contexts() != 0 ? run_with_contexts(self, spec) : caller(self, spec, nullptr).run();
}

}  // namespace parlane::core
