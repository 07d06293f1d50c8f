// A group that is made in a coroutine, which a task of another group has resumed.
#include <sys/mman.h>

#include <memory>

#include "support/sanitizers.hpp"
#include "support/support.hpp"

#ifdef __GLIBC__
#include <ucontext.h>

namespace parlane_test {
namespace {

/// Runs `body` to its end, on a stack below the heap.
void on_another_stack(void (*body)()) {
  static char stack[1 << 20];
  ucontext_t host;
  ucontext_t own;
  ASSERT_EQ(getcontext(&own), 0);
  own.uc_stack.ss_sp = stack;
  own.uc_stack.ss_size = sizeof stack;
  own.uc_link = &host;
  makecontext(&own, body, 0);
  ASSERT_EQ(swapcontext(&host, &own), 0);
}

// The heap then lies between the task's frame and the stack's top, where local variables would.
TEST(task_group, on_the_heap_may_outlive_the_group_whose_task_made_it_in_a_coroutine) {
  if (under_thread_sanitizer || under_address_sanitizer) {
    GTEST_SKIP() << "sanitizers have to be told of a change of stacks";
  }
  in_child([] {
    while_task_threads_are_held([] {
      static std::unique_ptr<task_group> kept;
      void* page = mmap(nullptr, sizeof(task_group), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      ASSERT_NE(page, MAP_FAILED);
      auto* first = new (page) task_group;
      first->run([] { on_another_stack([] { kept = std::make_unique<task_group>(); }); });
      first->~task_group();
      // Any later look at the first group is a crash.
      ASSERT_EQ(mprotect(page, sizeof(task_group), PROT_NONE), 0);

      bool ran = false;
      kept->run([&] {
        task_group inner;
        inner.run([&] { ran = true; });
      });
      EXPECT_TRUE(kept->wait() && ran);
      kept.reset();
    });
  });
}

}  // namespace
}  // namespace parlane_test
#endif
