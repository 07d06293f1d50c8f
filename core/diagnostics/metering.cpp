// The profile's hook. It times each event, and credits the time to the call that caused the event.
#include "core/diagnostics/metering.hpp"

#include <parlane/detail/storage.hpp>
#include <utility>

#include "core/context/thread_state.hpp"
#include "core/diagnostics/call_record.hpp"
#include "core/diagnostics/recording.hpp"
#include "core/diagnostics/trace.hpp"

namespace parlane::core {
namespace {

// Each function that takes `proceed` measures one kind of event, even if the event throws.
using detail::unless_dismissed;
using proceed_fn = function_ref<void()>;

void read_chunks(const meter& from, nanos start, nanos now, loop_facts& loop) noexcept {
  const nanos first_help = from.first_help.load(relaxed);
  loop.time = since(start, now);
  loop.busy = std::max<nanos>(from.busy.load(relaxed), 0);
  loop.chunks = from.bodies.load(relaxed);
  loop.help_delay = first_help != 0 ? since(start, first_help) : loop.time;
  loop.longest = from.longest.load(relaxed);
  loop.longest_begin = from.longest_begin.load(relaxed);
  loop.longest_end = from.longest_end.load(relaxed);
}

/// Adds a finished loop to its call, and fills in the trace's `summary` unless that is null.
void note_loop(call_record& call, const meter& bodies, const loop_facts& loop,
               loop_summary* summary) noexcept {
  credit_to_frame(bodies, loop.busy, loop.time);
  const bool is_wrapper = loop.items == 1 && call.loop.items != 1;
  const bool represents_call = current_frame.is_top_level && !is_wrapper;
  if (represents_call && loop.items != 0 && loop.time >= call.loop.time) call.loop = loop;
  if (summary == nullptr) return;
  const call_facts facts = facts_of(call, loop.time, loop.busy, bodies, loop);
  const bool has_reason = represents_call && call.depth == nesting::outermost;
  *summary = {call.from, facts, has_reason ? diagnose(facts) : reason::none, true};
}

/// Measures a loop. The caller counts as busy only while it runs a body, not while it waits.
void meter_loop(event& what, proceed_fn proceed) {
  // Outside a recorded call, the loop is a call of its own.
  call_record* const own_call =
      current_frame.call != nullptr
          ? nullptr
          : open_record({{nullptr, 0}, {what.code}, "loop", what.name}, call_kind::loop, what.begin,
                        what.end, what.grain, what.opts);
  const bool is_fixed = what.opts != nullptr && what.opts->schedule == schedule::fixed;
  loop_facts loop{items_in(what.begin, what.end), what.grain, is_fixed};
  // Helpers write to the meter, so it is aligned to keep them off the cache lines of other locals.
  alignas(64) meter bodies;
  // An algorithm may wrap its loops in a loop of one item, to keep its options in force. The loops
  // inside such a wrapper are still the call's own.
  metered_frame frame{current_frame.call, current_frame.body_meter != nullptr ? &bodies : nullptr,
                      current_frame.is_top_level && loop.items == 1, number_of(this_thread())};
  what.note_of(subscriber::profile) = &frame;
  if (frame.call != nullptr) {
    if (current_frame.is_top_level && loop.items != 0) frame.call->has_loop = true;
    // An algorithm's bodies run further loops, which need a frame even if the call is not measured.
    const call_kind kind = frame.call->conditions.kind;
    what.wants_chunks |=
        frame.body_meter != nullptr || (kind != call_kind::loop && kind != call_kind::aten);
  }
  const nanos start = frame.body_meter != nullptr ? platform::now() : 0;
  const unless_dismissed at_end([&] {
    if (frame.body_meter != nullptr) {
      read_chunks(bodies, start, platform::now(), loop);
      note_loop(*frame.call, bodies, loop,
                static_cast<loop_summary*>(what.note_of(subscriber::trace)));
    }
    if (own_call != nullptr) detail::close_call(own_call);
  });
  proceed();
}

/// Adds a body that began at `start` to the meter of its frame.
void note_body(const metered_frame& own, const event& what, nanos start) noexcept {
  meter& to = *own.body_meter;
  const nanos end = platform::now();
  const nanos time = since(start, end);
  const unsigned number = number_of(this_thread());
  to.busy.fetch_add(time + own.correction, relaxed);
  to.bodies.fetch_add(1, relaxed);
  to.last_end.store(end, relaxed);
  add_thread(to, number);
  for (nanos first = to.first_help.load(relaxed);
       number != own.caller && (first == 0 || start < first) &&
       !to.first_help.compare_exchange_weak(first, start, relaxed);) {
  }
  for (nanos longest = to.longest.load(relaxed); time > longest;) {
    if (!to.longest.compare_exchange_weak(longest, time, relaxed)) continue;
    to.longest_begin.store(what.begin, relaxed);
    to.longest_end.store(what.end, relaxed);
    break;
  }
}

/// Runs and times a chunk, a function of a fork or a task of a task_scope, in the frame `of`.
void meter_body(const metered_frame& of, const event& what, proceed_fn proceed) {
  const metered_frame outer = std::exchange(current_frame, of);
  const nanos start = of.body_meter != nullptr ? platform::now() : 0;
  const unless_dismissed at_end([&] {
    const metered_frame own = std::exchange(current_frame, outer);
    // In a child of fork(), the meter may be on the stack of a thread that the child lacks.
    // is_recording() is false there.
    if (own.body_meter != nullptr && is_recording()) note_body(own, what, start);
  });
  proceed();
}

/// Times a launched task. It has no row in the profile, but must not count as serial time either.
void meter_launched_task(proceed_fn proceed) {
  if (in_metered_task || current_frame.call != nullptr || !is_recording()) return proceed();
  in_metered_task = true;
  const nanos start = platform::now();
  metered_tasks.fetch_add(1, relaxed);
  begin_active(start);
  const unless_dismissed at_end([&] {
    in_metered_task = false;
    const nanos now = platform::now();
    end_active(now);
    metered_tasks.fetch_sub(1, relaxed);
    if (is_profiling()) add_work(since(start, now));
  });
  proceed();
}

/// Adds the event's duration to the thread's busy time if `sign` is 1, or subtracts it if -1.
void correct_busy_time(int sign, proceed_fn proceed) {
  const nanos start = platform::now();
  const unless_dismissed at_end(
      [&] { current_frame.correction += sign * (platform::now() - start); });
  proceed();
}

/// Times a member's barrier(), single() or share(). What the member does not work in there, it
/// waits.
void meter_barrier(const event& what, proceed_fn proceed) {
  const nanos before = current_frame.correction;
  correct_busy_time(-1, proceed);
  // In a child of fork(), the record may belong to a thread that the child lacks.
  if (!is_recording() || current_frame.call == nullptr || !current_frame.call->barriers) return;
  current_frame.call->barriers->add(what.site, static_cast<std::uint64_t>(what.end),
                                    std::max<nanos>(before - current_frame.correction, 0));
}

// For a task_scope, one call lasts from the first added task to the end of the next wait. Until
// that wait, the thread that made the scope runs its own code, which counts as outside any loop.

void note_added_task(call_record& scope) noexcept {
  if (scope.start.load(relaxed) != 0) return;
  if (scope.depth == nesting::outermost) this_thread().short_loan = 0;
  scope.start.store(platform::now(), relaxed);
}

void end_wait(call_record& scope, nanos wait_start) noexcept {
  const nanos now = platform::now();
  const int callers = competing_callers(active_calls());
  if (scope.depth == nesting::outermost) end_active(now);
  const nanos start = scope.start.exchange(0, relaxed);
  if (start == 0 || !is_recording()) return;
  meter& bodies = scope.bodies;
  add_thread(bodies, number_of(this_thread()));
  loop_facts loop;
  read_chunks(bodies, start, now, loop);
  loop.items = loop.chunks;
  // While tasks ran before the wait, the thread that made the scope was busy too.
  const nanos before = since(start, std::min(bodies.last_end.load(relaxed), wait_start));
  loop.time = before + since(wait_start, now);
  credit_to_frame(bodies, loop.busy, since(wait_start, now));
  call_facts facts = facts_of(scope, loop.time, loop.busy + before, bodies, loop);
  facts.callers = callers;
  count_call(scope, loop.items, facts, before);

  for (auto* each : {&bodies.busy, &bodies.first_help, &bodies.longest}) each->store(0, relaxed);
  bodies.bodies.store(0, relaxed);
  for (auto& word : bodies.threads) word.store(0, relaxed);
}

void meter_wait(call_record& scope, proceed_fn proceed) {
  const nanos start = platform::now();
  if (scope.depth == nesting::outermost) begin_active(start);
  const unless_dismissed at_end([&] { end_wait(scope, start); });
  proceed();
}

}  // namespace

void meter_event(event& what, function_ref<void()> proceed) {
  call_record* const scope = what.scope;
  switch (what.kind) {
    case event_kind::loop:
      return meter_loop(what, proceed);
    case event_kind::chunk:
      // The loop may have begun before the profile did.
      if (const void* const frame = what.loop->note_of(subscriber::profile)) {
        return meter_body(*static_cast<const metered_frame*>(frame), what, proceed);
      }
      break;
    case event_kind::launched_task:
      return meter_launched_task(proceed);
    case event_kind::scope_task:
      if (scope == nullptr) break;
      return meter_body({scope, &scope->bodies, false, scope->caller}, what, proceed);
    case event_kind::scope_add:
      note_added_task(*scope);
      break;
    case event_kind::scope_wait:
      return meter_wait(*scope, proceed);
    case event_kind::scope_end:
      if (scope->start.load(relaxed) != 0) meter_wait(*scope, [] {});
      delete scope;
      break;
    case event_kind::member_waits:
      return meter_barrier(what, proceed);
    case event_kind::team_formed:
      // The items of run_team() are its members.
      if (call_record* const call = current_frame.call) {
        if (call->conditions.kind == call_kind::team) call->end = what.end;
      }
      break;
    case event_kind::member_works:
      return correct_busy_time(1, proceed);
  }
  proceed();
}

}  // namespace parlane::core
