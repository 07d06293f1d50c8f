// Defaults that the sanitizers' runtimes look up in the program. None of them hides a report.
#include <unistd.h>

namespace {
const pid_t first_process = getpid();
}

extern "C" {

// By default it sleeps for a second at exit, and the suite starts a hundred processes.
const char* __tsan_default_options() { return "halt_on_error=1:atexit_sleep_ms=0"; }

const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

// In a forked child LeakSanitizer cannot scan the stacks of the threads that stayed behind.
int __lsan_is_turned_off() { return getpid() != first_process ? 1 : 0; }
}
