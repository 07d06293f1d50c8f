// A program for a checker to watch. It hands plain data between threads in every way that parlane
// offers. With the argument "race" it has a real race between two chunks.
#include <atomic>
#include <cstdlib>
#include <numeric>
#include <parlane/adapters/detail.hpp>
#include <parlane/parlane.hpp>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace parlane;

void require(bool condition) {
  if (!condition) std::abort();
}

/// Makes two threads meet. It is relaxed, so that the checker learns no order from it.
class meeting {
 public:
  void attend() {
    arrived_.fetch_add(1, std::memory_order_relaxed);
    while (arrived_.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
  }

 private:
  std::atomic<int> arrived_{0};
};

/// Gives `run` a function that two threads must call at once, with 0 and with 1.
template <class Run>
void on_two_threads(Run run) {
  for (int round = 0; round < 3; ++round) {
    std::vector<long> cells(2, round);
    meeting both;
    run([&](index_t own) { return both.attend(), ++cells[own]; });
    require(cells[0] + cells[1] == 2 * round + 2);
  }
}

void loops_and_tasks() {
  on_two_threads(
      [](auto work) { parallel_for(0, 2, 1, [&](index_t own, index_t) { work(own); }); });
  on_two_threads([](auto work) {
    const auto fold = [&](index_t own, index_t, const std::string&) {
      return std::string(40, static_cast<char>(work(own)));
    };
    require(parallel_reduce(0, 2, 1, std::string(), fold, std::plus<>()).size() == 80);
  });
  on_two_threads([](auto work) {
    parallel_invoke([] {}, [&] { parallel_invoke([&] { work(0); }, [&] { work(1); }); });
  });
  on_two_threads([](auto work) {
    task_scope scope;
    for (const index_t own : {0, 1}) scope.run([=] { work(own); });
    scope.wait();
  });
  on_two_threads([](auto work) {
    task_group group;
    for (const index_t own : {0, 1}) group.run([=] { work(own); });
    group.wait();
  });
  on_two_threads([](auto work) {
    auto size = launch([=] {
                  return work(0), std::string(40, 'x');
                }).then([](const std::string& text) { return text.size(); });
    work(1);
    require(size.get() == 40);
  });
  on_two_threads([](auto work) { post([=] { work(0); }), work(1), wait_for_tasks(); });
  on_two_threads([](auto work) { run_concurrent(3, [&](int own) { own == 0 || work(own - 1); }); });
}

void team_steps() {
  long steps[2] = {};
  run_team([&](team& own) {
    for (long step = 1; step <= 20; ++step) {
      steps[own.rank()] = step;
      own.barrier();
      require(steps[own.size() - 1 - own.rank()] == step);
      own.barrier();
    }
  });
}

/// Uses the Eigen adapter's pool. The caller mostly runs the closure itself, so the pool's thread
/// finds no work, and no task orders that thread's clean-up after the caller's allocations.
void closures() {
  long runs = 0;
  const auto add_one = [](void* count) { ++*static_cast<long*>(count); };
  for (int round = 0; round < 200; ++round) {
    detail::closure_pool* const pool = detail::make_closure_pool(1);
    detail::schedule_closure(*pool, {add_one, [](void*) noexcept {}, &runs});
    detail::destroy_closure_pool(pool);
  }
  require(runs == 200);
}

void race() {
  long shared = 0;
  on_two_threads([&](auto work) {
    parallel_for(0, 2, 1, [&](index_t own, index_t) { shared += work(own); });
  });
}

}  // namespace

int main(int argc, char** /*argv*/) {
  set_num_threads(2);
  set_num_interop_threads(2);
  if (argc > 1) race();
  loops_and_tasks();
  team_steps();
  closures();
}
