// Runs a program through parlane's public API, and writes down what happens.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <parlane/parlane.hpp>
#include <stdexcept>
#include <tuple>

#include "children.hpp"
#include "history.hpp"

namespace crossings {
namespace {

using parlane::index_t;
/// The test's own atomics must order nothing, or they would hide races from ThreadSanitizer.
constexpr auto relaxed = std::memory_order_relaxed;

thread_local int context_value = 0;
std::atomic<int> lent_threads{0};
bool is_forked_child = false;

struct planned_failure {
  int body;
};

/// Call it in a `catch` block. ThreadSanitizer cannot see an exception's reference count inside
/// libstdc++, so it would take this read and another thread's last release for a race.
[[gnu::no_sanitize("thread")]] ending current_ending() {
  try {
    throw;
  } catch (const planned_failure& failure) {
    return failure.body;
  } catch (const parlane::cancelled&) {
    return cancelled;
  } catch (const std::exception& error) {
    if (is_forked_child && typeid(error) == typeid(std::runtime_error)) return lost_in_fork;
    fail(std::string("an unplanned exception: ") + error.what());
  }
}

/// Sets the registered context, and the rounding mode that goes with it.
class scoped_state {
 public:
  explicit scoped_state(int context) : context_(std::exchange(context_value, context)) {
    std::fesetround(rounding_of(context));
  }
  scoped_state(const scoped_state&) = delete;
  scoped_state& operator=(const scoped_state&) = delete;
  ~scoped_state() {
    context_value = context_;
    std::fesetround(rounding_);
  }

 private:
  int context_;
  int rounding_ = std::fegetround();
};

/// Not std::optional, whose value GCC 12 takes for uninitialised in a sanitizer build.
template <class Guard, class Argument>
std::unique_ptr<Guard> guard_if(bool is_wanted, Argument& argument) {
  return is_wanted ? std::make_unique<Guard>(argument) : nullptr;
}

auto thread_state() {
  return std::tuple(context_value, std::fegetround(), parlane::get_thread_num(),
                    parlane::in_parallel_region());
}

struct pairing_observer final : parlane::observer {
  using key = std::tuple<parlane::activity_kind, std::uint64_t, index_t>;
  // An array, because a thread may run a task after its thread_local destructors.
  static inline thread_local key stack[256];
  static inline thread_local int depth = 0;
  std::atomic<int> open{0};

  void started(const parlane::activity& what) noexcept override {
    stack[depth++] = key(what.kind, what.id, what.begin);
    open.fetch_add(1, relaxed);
  }
  void finished(const parlane::activity& what) noexcept override {
    if (depth == 0 || stack[--depth] != key(what.kind, what.id, what.begin)) {
      fail("finished() does not match the thread's last started()");
    }
    open.fetch_sub(1, relaxed);
  }
};

void lend_a_thread(parlane::work_item item) {
  ++lent_threads;
  std::thread([item] {
    item();
    --lent_threads;
  }).detach();
}

/// Calls each step even if one throws, and then rethrows the first exception.
void finish_all(int steps, const std::function<void(int)>& step) {
  std::exception_ptr first;
  for (int i = 0; i < steps; ++i) {
    try {
      step(i);
    } catch (...) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

class runner {
 public:
  explicit runner(const program& plan) : plan_(plan), controls_(plan.calls.size()) {
    seen_.calls.resize(plan.calls.size());
    seen_.bodies.resize(plan.bodies.size());
    seen_.unhandled.resize(plan.bodies.size());
  }

  history run_program() {
    current = this;
    parlane::set_unhandled_exception_handler([](std::exception_ptr error) {
      try {
        std::rethrow_exception(error);
      } catch (...) {
        current->seen_.unhandled.at(current->unhandled_.fetch_add(1, relaxed)) = current_ending();
      }
      current->posted_.fetch_sub(1, std::memory_order_release);
    });
    pairing_observer observer;
    auto observing = guard_if<parlane::scoped_observer>(plan_.is_observed, observer);
    parlane::set_num_threads(plan_.threads);
    const scoped_state state(0);
    run_call(0);
    if (has_returned_from_fork_) _exit(0);

    // A forked child is inside a body, where wait_for_tasks() throws.
    if (!is_forked_child) parlane::wait_for_tasks();
    if (!is_forked_child && posted_.load(relaxed) != 0) fail("wait_for_tasks() returned early");
    while ((is_forked_child && posted_ != 0) || lent_threads != 0) std::this_thread::yield();
    observing.reset();
    if (observer.open != 0) fail("the observer got a started() without a finished()");
    seen_.unhandled.resize(unhandled_);
    return std::move(seen_);
  }

 private:
  /// The means by which a body reaches a call around it.
  struct control {
    parlane::stop_source stop;
    std::atomic<bool> poll_result{false};
    std::function<void()> cancel;
    std::atomic<int> started{0};
  };

  long now() { return clock_.fetch_add(1, relaxed); }

  void run_call(int index) {
    const call& made = plan_.calls[index];
    call_history& past = seen_.calls[index];
    const int threads = made.scoped_threads;
    const auto count = guard_if<parlane::scoped_threads>(threads != 0, threads);
    const auto state = guard_if<scoped_state>(made.context != 0, made.context);
    const auto state_before = thread_state();
    past.thread = std::this_thread::get_id();
    past.start = now();
    std::exception_ptr error;
    try {
      past.result = dispatch(index);
    } catch (...) {
      past.how = current_ending();
      error = std::current_exception();
    }
    past.end = now();
    const auto complain = [=](const char* text) { fail("call " + std::to_string(index) + text); };
    if (thread_state() != state_before) complain(": did not give its thread's state back");
    if (made.what != kind::post) {
      for (int i = 0; i < made.width; ++i) {
        const body_history& item = seen_.bodies[made.first + i];
        past.bodies_ended += item.end != 0 ? 1 : 0;
        // Such a child has only a part of the history, so the oracle cannot judge it.
        if (has_returned_from_fork_ && !error && (item.runs != 1 || item.end == 0)) {
          complain(": returned in a forked child without all its work done");
        }
      }
    }
    if (error && !made.catches && !has_returned_from_fork_) std::rethrow_exception(error);
  }

  /// Returns a letter that stands for the body in its call's result.
  char run_body(int call_index, index_t item, bool begins_chunk = false) {
    const int index = plan_.calls[call_index].first + static_cast<int>(item);
    const body& planned = plan_.bodies[index];
    body_history& past = seen_.bodies[index];
    past.start = now();
    ++past.runs;
    past.thread = std::this_thread::get_id();
    past.begins_chunk = begins_chunk;
    std::tie(past.context, past.rounding, past.lane, past.is_in_region) = thread_state();
    past.count = parlane::get_num_threads();
    past.is_observed = pairing_observer::depth > 0;

    std::atomic<int>& started = controls_[call_index].started;
    const int mine = started.fetch_add(1, relaxed) + 1;
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::microseconds(planned.linger_microseconds);
    while (mine < plan_.calls[call_index].width && started.load(relaxed) == mine &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(10));
    }
    try {
      if (!planned.acts_after_inner) act(index);
      if (planned.inner != nobody && !needs_lost_stacks_) run_call(planned.inner);
      if (planned.acts_after_inner) act(index);
    } catch (...) {
      past.how = current_ending();
      past.end = now();
      throw;
    }
    past.end = now();
    return static_cast<char>('a' + item);
  }

  void act(int index) {
    const disturbance effect = plan_.bodies[index].effect;
    const int argument = plan_.bodies[index].argument;
    if (effect == disturbance::none || has_returned_from_fork_) return;
    if (effect == disturbance::stop) controls_[argument].stop.request_stop();
    if (effect == disturbance::poll) controls_[argument].poll_result.store(true, relaxed);
    if (effect == disturbance::cancel) controls_[argument].cancel();
    if (effect == disturbance::set_num_threads) parlane::set_num_threads(argument);
    if (effect == disturbance::set_num_interop_threads) parlane::set_num_interop_threads(argument);
    if (effect == disturbance::fork_and_exit) fork_child(generate(argument, true), false);
    if (effect == disturbance::fork_and_return) fork_child(plan_, true);
    seen_.bodies[index].acted = now();
    if (effect == disturbance::exception) throw planned_failure{index};
  }

  /// Whether a call is under way on a thread that is neither this nor the main one. In a forked
  /// child, glibc reuses or unmaps such a thread's stack when other threads start or end.
  [[nodiscard]] bool has_call_on_another_stack() const {
    return std::any_of(seen_.calls.begin(), seen_.calls.end(), [&](const call_history& each) {
      return each.start != 0 && each.end == 0 && each.thread != std::this_thread::get_id() &&
             each.thread != seen_.calls[0].thread;
    });
  }

  /// The child runs a program of its own, or returns into this one. There it catches every
  /// exception, so its status must be 0, whether parlane ends it or it reaches the program's end.
  void fork_child(const program& childs_plan, bool returns) {
    const pid_t child = fork_with_deadline();
    if (child != 0) return expect_success(child);
    is_forked_child = true;
    has_returned_from_fork_ = returns;
    needs_lost_stacks_ = returns && has_call_on_another_stack();
    lent_threads = 0;
    report_on_failure(childs_plan, true);
    if (returns) return;
    const parlane::scoped_no_stop hide_parents_token;
    judge(childs_plan, run(childs_plan), true);
    _exit(0);
  }

  parlane::options options_of(int index) {
    const call& made = plan_.calls[index];
    parlane::options opts;
    if (plan_.is_observed) opts = opts.name("crossing");
    if (made.option_threads != 0) opts = opts.threads(made.option_threads);
    if (made.has_stop) opts = opts.stop(controls_[index].stop.get_token());
    if (made.takes_current_token) opts = opts.stop(parlane::current_stop_token());
    if (!made.has_poll) return opts;
    return opts.poll([this, index, caller = std::this_thread::get_id()] {
      if (std::this_thread::get_id() != caller) fail("L9: a helper called the poll");
      return controls_[index].poll_result.load(relaxed);
    });
  }

  std::string dispatch(int index) {
    const call& made = plan_.calls[index];
    const int n = made.width;
    const parlane::options opts = options_of(index);
    const auto task = [=](int item) { return [=] { return run_body(index, item); }; };
    const auto chunk = [=](index_t begin, index_t end, std::string text = {}) {
      for (index_t i = begin; i < end; ++i) text += run_body(index, i, i == begin);
      return text;
    };
    const auto loop = [&](const parlane::options& given) {
      parlane::parallel_for(0, n, given, [&](index_t begin, index_t end) { chunk(begin, end); });
    };
    std::string result;
    switch (made.what) {
      case kind::balanced_for:
        loop(opts.grain(made.variant));
        break;
      case kind::grainless_for:
        loop(opts);
        break;
      case kind::fixed_for:
        loop(opts.grain(made.variant).schedule(parlane::schedule::fixed));
        break;
      case kind::executor_for: {
        const parlane::scoped_executor host(parlane::executor(3, lend_a_thread),
                                            static_cast<parlane::executor_use>(made.variant));
        loop(opts.grain(1));
        break;
      }
      case kind::reduce:
        return parlane::parallel_reduce(0, n, opts.grain(made.variant), std::string(), chunk,
                                        [](const std::string& left, const std::string& right) {
                                          return '(' + left + right + ')';
                                        });
      case kind::scan:
        return run_scan(index, opts);
      case kind::invoke: {
        // Without options it takes a shorter path.
        const bool is_plain = made.option_threads == 0 && !made.has_stop && !made.has_poll &&
                              !made.takes_current_token;
        const auto invoke = [&](const auto&... functions) {
          is_plain ? parlane::parallel_invoke(functions...)
                   : parlane::parallel_invoke(opts, functions...);
        };
        n == 2 ? invoke(task(0), task(1)) : invoke(task(0), task(1), task(2));
        break;
      }
      case kind::team:
        parlane::run_team(opts, [&](auto& team) { run_member(index, team); });
        break;
      case kind::concurrent: {
        std::atomic<int> arrived{0};
        parlane::run_concurrent(n, [&](int i) {
          arrived.fetch_add(1, relaxed);
          while (arrived.load(relaxed) < n) std::this_thread::yield();
          run_body(index, i);
        });
        break;
      }
      case kind::scope:
        run_tasks(index, parlane::task_scope());
        break;
      case kind::local_group:
        run_tasks(index, parlane::task_group());
        break;
      case kind::heap_group:
        run_tasks(index, *std::make_unique<parlane::task_group>());
        break;
      case kind::launch: {
        std::vector<parlane::future<char>> futures(n);
        for (int i = 0; i < n; ++i) futures[i] = parlane::launch(task(i));
        finish_all(n, [&](int i) { result += futures[i].get(); });
        break;
      }
      case kind::then: {
        auto last = parlane::launch([=] { return std::string(1, run_body(index, 0)); });
        for (int i = 1; i < n; ++i) {
          last = last.then([=](const std::string& text) { return text + run_body(index, i); });
        }
        return last.get();
      }
      case kind::stream: {
        parlane::stream streams[2];
        for (int i = 0; i < n / 2; ++i) streams[0].launch(task(i));
        streams[1].wait(streams[0].record());
        for (int i = n / 2; i < n; ++i) streams[1].launch(task(i));
        finish_all(2, [&](int i) { streams[1 - i].synchronize(); });
        break;
      }
      case kind::post:
        posted_.fetch_add(n, relaxed);
        for (int i = 0; i < n; ++i) {
          parlane::post([=] {
            run_body(index, i);
            posted_.fetch_sub(1, std::memory_order_release);
          });
        }
        break;
    }
    return result;
  }

  /// Joins neighbouring intervals. Each body has a stretch of them, and runs at its first join.
  std::string run_scan(int index, const parlane::options& opts) {
    using interval = std::pair<int, int>;
    constexpr int stretch = 64;
    const int width = plan_.calls[index].width;
    std::vector<interval> items(width * stretch);
    for (int i = 0; i < width * stretch; ++i) items[i] = {i, i + 1};
    std::vector<std::atomic<bool>> is_taken(width);
    std::string letters(width, '?');
    const auto join = [&](interval left, interval right) {
      if (left.second != right.first) fail("a scan joined items that are not neighbours");
      const int item = right.first / stretch;
      if (!is_taken[item].exchange(true, relaxed)) letters[item] = run_body(index, item);
      return interval(left.first, right.second);
    };
    parlane::parallel_inclusive_scan(items.begin(), items.end(), items.begin(), opts.grain(stretch),
                                     join);
    for (int i = 0; i < width * stretch; ++i) {
      if (items[i] != interval(0, i + 1)) letters[i / stretch] = '?';
    }
    return letters;
  }

  /// The last member runs the first body, single() runs the last, and share() those between.
  void run_member(int index, parlane::team& team) {
    if (team.rank() != parlane::get_thread_num() || team.size() != parlane::get_num_threads()) {
      fail("M1: a member's lane and count are not its rank and size");
    }
    const int last = plan_.calls[index].width - 1;
    try {
      if (team.rank() == team.size() - 1) run_body(index, 0);
      team.barrier();
      team.share(1, last, [&](index_t begin, index_t end) {
        for (index_t i = begin; i < end; ++i) run_body(index, i, i == begin);
      });
      team.single([&] { run_body(index, last); });
    } catch (...) {
      if (!has_returned_from_fork_ || team.rank() == 0) throw;
    }
  }

  /// The tasks form a tree in which the caller and each task add `variant + 1` more.
  template <class Set>
  void run_tasks(int index, Set&& set) {
    controls_[index].cancel = [&set] { set.cancel(); };
    add_tasks(index, set, 0);
    if (set.wait()) return;
    seen_.calls[index].wait_returned_false = true;
    throw parlane::cancelled();
  }

  template <class Set>
  void add_tasks(int index, Set& set, int parent) {
    const int fan = plan_.calls[index].variant + 1;
    for (int i = parent * fan; i < (parent + 1) * fan && i < plan_.calls[index].width; ++i) {
      set.run([this, index, &set, i] {
        add_tasks(index, set, i + 1);
        run_body(index, i, true);
      });
    }
  }

  /// For the handler of unhandled exceptions, which takes no argument of ours.
  static inline runner* current = nullptr;

  const program& plan_;
  history seen_;
  std::vector<control> controls_;
  std::atomic<long> clock_{1};
  std::atomic<int> posted_{0};
  std::atomic<int> unhandled_{0};
  bool has_returned_from_fork_ = false;
  /// Whether this is a forked child whose open calls lie on the stacks of threads that it lacks. It
  /// then begins no more calls, since their new threads would overwrite those stacks.
  bool needs_lost_stacks_ = false;
};

}  // namespace

history run(const program& plan) {
  static const parlane::context_registration registration = parlane::register_context(
      [] { return context_value; }, [](int value) { context_value = value; },
      [](int saved) { context_value = saved; });
  return runner(plan).run_program();
}

}  // namespace crossings
