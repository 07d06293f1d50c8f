// Hosts that check errno after a call whose bodies leave it alone.
#include <cerrno>

#include "support/support.hpp"

namespace parlane_test {
namespace {

void do_nothing(index_t /*begin*/, index_t /*end*/) {}

void (*const calls[])() = {
    [] { static_cast<void>(get_num_threads()); },
    [] { static_cast<void>(get_parallel_info()); },
    [] { parallel_for(0, 100, 1, do_nothing); },
    [] { parallel_for(0, 4, fixed().threads(4), do_nothing); },
    [] { parallel_invoke([] {}, [] {}); },
    [] { run_team([](team& own) { own.barrier(); }); },
    [] { run_concurrent(6, [](int) {}); },
    [] { launch([] { task_group().run([] {}); }).get(); },
    [] { post([] {}), wait_for_tasks(); },
    [] { task_scope().run([] {}); },
    [] { set_placement(placement::compact), parallel_for(0, 4, fixed(), do_nothing); },
};

TEST(host_errno, is_kept_by_the_first_use_and_by_a_release) {
  for (void (*const call)() : calls) {
    in_child({"PARLANE_NUM_INTEROP_THREADS=2"}, [call] {
      for (void (*const step)() : {call, &release_threads, call}) {
        errno = EDOM;
        step();
        EXPECT_EQ(errno, EDOM);
      }
    });
  }
}

TEST(host_errno, is_changed_by_a_body_on_the_caller) {
  errno = 0;
  parallel_for(0, 4, fixed(), [](index_t b, index_t) {
    if (b == 0) errno = ERANGE;
  });
  EXPECT_EQ(errno, ERANGE);
}

}  // namespace
}  // namespace parlane_test
