#include "children.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <string>

#include "history.hpp"
#include "support/sanitizers.hpp"

/// Whether AddressSanitizer has begun to report an error.
extern "C" [[gnu::weak]] int __asan_report_present();

namespace crossings {
namespace {

/// GCC 12's AddressSanitizer may leave its own locks held in a child. So in that build a child that
/// hangs gives up soon and passes, and only the other builds find one that hangs in parlane.
constexpr bool may_hang = parlane_test::under_address_sanitizer;

[[maybe_unused]] void kill_this_process_after(int seconds) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  const itimerspec once{{}, {seconds, 0}};
  timer_t timer{};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
      timer_settime(timer, 0, &once, nullptr) != 0) {
    fail("could not set a timer");
  }
}

}  // namespace

pid_t fork_with_deadline() {
  const pid_t child = fork();
  if (child != 0) return child;
  // ThreadSanitizer aborts when a thread starts in a forked child.
  if (parlane_test::under_thread_sanitizer) _exit(0);
  if constexpr (may_hang) {
    std::signal(SIGALRM, [](int) { _exit(__asan_report_present()); });
    // The alarm cannot end a hang in pthread_create(), around which parlane blocks signals.
    kill_this_process_after(3);
  }
  // The forking thread may have inherited a worker's mask, which blocks the alarm.
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  alarm(may_hang ? 2 : timeout_seconds / 2);
  return 0;
}

void expect_success(pid_t child) {
  int status = -1;
  const bool has_ended = child > 0 && waitpid(child, &status, 0) == child;
  if (!has_ended || (status != 0 && !(may_hang && status == SIGKILL))) {
    fail("a forked child ended with wait status " + std::to_string(status));
  }
}

}  // namespace crossings
