// Defaults that the sanitizers' runtimes look up in the program.
#include "sanitizers.hpp"

#include <unistd.h>

namespace {
const pid_t first_process = getpid();
}

extern "C" {

// By default it sleeps for a second at exit, and the suite starts a hundred processes.
const char* __tsan_default_options() { return "halt_on_error=1:atexit_sleep_ms=0"; }

const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

// The interceptor misreads the thread-local blocks of a dlopen()ed library since glibc 2.25, and
// the leak check then crashes.
const char* __asan_default_options() { return "intercept_tls_get_addr=0:print_suppressions=0"; }

// libomp 14 loses a block for each thread that has started a team. oneTBB keeps one for an observer
// until each worker has left the arena, and points to it only from its own heap, which is not seen.
const char* __lsan_default_suppressions() {
  return "leak:libomp.so\nleak:tbb::detail::r1::observe";
}

// In a forked child LeakSanitizer cannot scan the stacks of the threads that stayed behind.
int __lsan_is_turned_off() {
  return getpid() != first_process || parlane_test::ends_its_main_thread ? 1 : 0;
}
}
