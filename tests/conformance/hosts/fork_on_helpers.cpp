// Bodies and tasks that fork on another thread than their caller's.
#include <sys/mman.h>

#include <functional>
#include <memory>
#include <stdexcept>

#include "support/fork.hpp"
#include "support/os_linux.hpp"
#include "support/support.hpp"

namespace parlane_test {
namespace {

/// Runs `work`, which may fork. Only the parent arrives, since the child may find the latch locked.
void run_and_arrive(action work, latch& done) {
  const pid_t parent = getpid();
  work();
  if (getpid() == parent) done.arrive();
}

void on_a_helper(action work) {
  latch done;
  parallel_for(0, 2, fixed().threads(2), [&](index_t b, index_t) {
    // Not on_every_lane(), whose checks a child could not pass.
    b == 0 ? done.wait() : run_and_arrive(work, done);
  });
}

void (*const places[])(action) = {
    &on_a_helper,
    [](action work) {
      const scoped_threads two(2);
      latch done;
      parallel_invoke([&] { done.wait(); }, [&] { run_and_arrive(work, done); });
    },
    [](action work) { on_a_team_of(2, [&](team& own) { own.rank() == 0 ? void() : work(); }); },
    [](action work) { run_concurrent(9, [&](int place) { place == 8 ? work() : void(); }); },
    [](action work) { launch(work), wait_for_tasks(); },
    [](action work) { post(work), wait_for_tasks(); },
    [](action work) {
      stream queue;
      queue.launch(work);
      wait_for_tasks();
    },
    [](action work) {
      task_group group;
      group.run(work);
      wait_for_tasks();
    },
};

/// How the child ends that `in_the_child` runs in.
std::string end_of_child(void (*place)(action), action in_the_child) {
  pid_t child = -1;
  place([&] {
    if ((child = watched_fork()) == 0) in_the_child();
  });
  return wait_for_process(child);
}

TEST(host_fork_on_a_helper, the_childs_status_tells_whether_it_threw) {
  for (const auto place : places) {
    const std::string errors = in_child({}, [place] {
      EXPECT_EQ(end_of_child(place, [] {}), "");
      EXPECT_EQ(end_of_child(place, [] { throw std::runtime_error("no such program"); }),
                "exit status 1");
    });
    EXPECT_EQ(warnings_in(errors).size(), 1U) << errors;
    EXPECT_TRUE(contains(errors, "no such program"));
  }
}

TEST(host_fork_on_a_helper, an_exception_that_the_child_catches_is_no_failure) {
  in_child([] {
    pid_t child = -1;
    set_num_threads(1);
    set_num_interop_threads(1);
    launch([&] {
      // No other thread is free, so it runs here.
      failure_from([&] {
        launch([&] {
          if ((child = watched_fork()) == 0) throw failure{1};
        }).get();
      });
    });
    wait_for_tasks();
    EXPECT_EQ(wait_for_process(child), "");
  });
}

TEST(host_fork_on_a_helper, the_child_leaves_the_calls_around_it_alone) {
  if (!can_start_threads_after_fork() || !nested_loops_get_helpers()) GTEST_SKIP();
  in_child([] {
    set_num_threads(2);
    const stop_source source;
    const auto in_the_child = [](const void* callers_frame) {
      // As a new thread may do with the stack of one that the child lacks.
      const auto page = reinterpret_cast<std::uintptr_t>(callers_frame) & ~std::uintptr_t{0xffff};
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address.
      mprotect(reinterpret_cast<void*>(page - 0x20000), 0x30000, PROT_NONE);
      std::atomic<int> calls{0};
      parallel_invoke([&] { ++calls; }, [&] { ++calls; });
      task_scope scope;
      scope.run([&] { ++calls; });
      scope.wait();
      parallel_for(0, 2, fixed().stop(current_stop_token()), [&](index_t, index_t) { ++calls; });
      _exit(calls == 5 ? 0 : 1);
    };
    pid_t child = -1;
    const auto call_nested = [&] {
      latch forked;
      latch* const done = &forked;
      const auto inner = std::make_unique<std::function<void(index_t, index_t)>>(
          [done, in_the_child, &child](index_t b, index_t) {
            if (b == 0) return done->wait();
            const pid_t made = watched_fork();
            if (made == 0) in_the_child(done);
            child = made;
            done->arrive();
          });
      parallel_for(0, 2, fixed().stop(source.get_token()), *inner);
    };
    on_threads(1, [&](int) {
      // Far from the top of the stack, where the thread's own data is.
      volatile char padding[0x20000];
      padding[0] = 0;
      parallel_for(0, 2, fixed(),
                   [&](index_t b, index_t) { b == padding[0] ? call_nested() : void(); });
    });
    EXPECT_EQ(wait_for_process(child), "");
  });
}

TEST(host_fork_on_a_helper, the_child_of_a_pinned_worker_has_all_cpus) {
  if (!owns_loop_threads()) GTEST_SKIP() << "only parlane's own threads are pinned";
  in_child([] {
    const std::vector<int> all = allowed_cpus();
    set_placement(placement::compact);
    on_a_helper([&] {
      ASSERT_EQ(allowed_cpus().size(), 1U);
      in_fork([&] { EXPECT_EQ(allowed_cpus(), all); });
      EXPECT_EQ(allowed_cpus().size(), 1U);
    });
  });
}

}  // namespace
}  // namespace parlane_test
