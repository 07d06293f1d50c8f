// Executors that behave as badly as the manual allows.
#include <atomic>
#include <memory>
#include <thread>

#include "stress.hpp"

namespace stress {
namespace {

std::atomic<int> lent_threads{0};

void lend_a_thread(parlane::work_item item) {
  ++lent_threads;
  std::thread([item] {
    item();
    --lent_threads;
  }).detach();
}

/// Takes every item, on a new thread or inside submit.
parlane::executor reliable_host(int threads, unsigned inline_one_in) {
  return {threads, [inline_one_in,
                    calls = std::make_shared<std::atomic<unsigned>>(0)](parlane::work_item item) {
            const unsigned call = calls->fetch_add(1, std::memory_order_relaxed);
            call % inline_one_in == inline_one_in - 1 ? item() : lend_a_thread(item);
          }};
}

/// For many callers at once.
const parlane::executor shared_host = reliable_host(3, 5);

enum class manner { lends, runs_inline, refuses, throws, drops };

/// Has one manner, or a different one at each call. For tasks it must not drop.
parlane::executor unreliable_host(rng& random, manner worst) {
  const auto manners = static_cast<unsigned>(worst) + 1;
  const unsigned stride = pick(random, 0, 1);
  const auto next = std::make_shared<std::atomic<unsigned>>(random());
  return {pick(random, 1, 6), [=](parlane::work_item item) {
            const auto now =
                static_cast<manner>(next->fetch_add(stride, std::memory_order_relaxed) % manners);
            if (now == manner::lends) lend_a_thread(item);
            if (now == manner::runs_inline) item();
            if (now == manner::throws) throw planned_failure{0};
            return now != manner::refuses;
          }};
}

/// These start no task of their own.
void any_plain_loop(rng& random) {
  void (*const loops[])(rng&) = {burst, ordered_reduction, throwing_reduction, stopped_loop,
                                 lowered_loops};
  loops[random() % std::size(loops)](random);
}

}  // namespace

void on_an_executor(rng& random, int depth) {
  const int choice = pick(random, 0, 3);
  if (choice == 0) {
    const parlane::scoped_executor scope(
        pick(random, 0, 1) == 0 ? shared_host
                                : reliable_host(pick(random, 1, 4), pick(random, 1, 4)),
        static_cast<parlane::executor_use>(pick(random, 1, 3)));
    any_operation(random, depth + 1);
  } else if (choice == 1) {
    // Groups and streams go to parlane's own pool when they are refused. launch() would throw.
    const parlane::scoped_executor scope(unreliable_host(random, manner::throws));
    void (*const tasks[])(rng&) = {halted_group, group_with_many_waiters, failing_stream};
    tasks[random() % std::size(tasks)](random);
  } else {
    for (int calls = pick(random, 1, 3); calls > 0; --calls) {
      const parlane::scoped_executor scope(unreliable_host(random, manner::drops),
                                           parlane::executor_use::loops);
      any_plain_loop(random);
    }
  }
}

void await_hosts() {
  while (lent_threads != 0) std::this_thread::yield();
}

}  // namespace stress
