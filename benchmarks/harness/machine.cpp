#include "harness/machine.hpp"

#include <dirent.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace bench {
namespace {

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// The main thread comes first.
std::vector<int> thread_ids() {
  DIR* folder = opendir("/proc/self/task");
  if (folder == nullptr) fail("/proc/self/task");
  std::vector<int> ids;
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] != '.') ids.push_back(std::atoi(entry->d_name));
  }
  closedir(folder);
  return ids;
}

std::vector<int> usable_cpus() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) fail("sched_getaffinity");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

void confine(int thread, const std::vector<int>& cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  // The thread may have ended since it was listed.
  if (sched_setaffinity(thread, sizeof mask, &mask) != 0 && errno != ESRCH) {
    fail("sched_setaffinity");
  }
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

double thread_cpu_seconds(int thread) {
  // This is how Linux numbers the clock of a thread.
  return seconds_on(static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6));
}

}  // namespace

double median_seconds(int repeats, const std::function<void()>& work) {
  std::vector<double> times(repeats);
  for (double& time : times) {
    const stopwatch watch;
    work();
    time = watch.seconds();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double process_cpu_seconds() {
  // The process's clock lags by up to a tick for each running thread, until that thread's is read.
  for (const int thread : thread_ids()) thread_cpu_seconds(thread);
  return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

double resident_bytes() {
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  if (file == nullptr) fail("/proc/self/statm");
  long pages = 0;
  const bool parsed = std::fscanf(file, "%*s %ld", &pages) == 1;
  std::fclose(file);
  if (!parsed) fail("/proc/self/statm");
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE));
}

void place_threads(const std::function<void()>& work) {
  std::vector<std::pair<double, int>> threads;
  for (const int thread : thread_ids()) threads.emplace_back(thread_cpu_seconds(thread), thread);
  work();
  // Busiest first, so that idle threads do not use up the CPUs.
  for (auto& [seconds, thread] : threads) seconds -= thread_cpu_seconds(thread);
  std::sort(threads.begin() + 1, threads.end());

  // The caller stays where it is, since another process may be using the first CPU.
  std::vector<int> cpus = usable_cpus();
  std::rotate(cpus.begin(), std::find(cpus.begin(), cpus.end(), sched_getcpu()), cpus.end());
  for (std::size_t i = 0; i < threads.size(); ++i) {
    confine(threads[i].second, {cpus[i % cpus.size()]});
  }
  work();
  for (const int thread : thread_ids()) confine(thread, cpus);
}

double round_trip_seconds() {
  const std::vector<int> cpus = usable_cpus();
  if (cpus.size() < 2) return 0;
  constexpr int trips = 100;
  constexpr int repeats = 11;
  alignas(128) static std::atomic<int> ball;
  ball = 0;
  const auto await = [](int value) {
    while (ball.load(std::memory_order_relaxed) != value) {
    }
  };
  std::thread partner([&] {
    confine(0, {cpus[1]});
    for (int trip = 0; trip < trips * repeats; ++trip) {
      await(2 * trip + 1);
      ball.store(2 * trip + 2, std::memory_order_relaxed);
    }
  });
  confine(0, {cpus[0]});
  int sent = 0;
  const double seconds = median_seconds(repeats, [&] {
    for (int trip = 0; trip < trips; ++trip, sent += 2) {
      ball.store(sent + 1, std::memory_order_relaxed);
      await(sent + 2);
    }
  });
  partner.join();
  confine(0, cpus);
  return seconds / trips;
}

busy_process::busy_process() {
  const int parent = getpid();
  pid_ = fork();
  if (pid_ < 0) fail("fork");
  if (pid_ > 0) return;
  // It must not outlive a parent that crashes.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  for (volatile unsigned spins = 0;;) spins = spins + 1;
}

busy_process::~busy_process() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

}  // namespace bench
