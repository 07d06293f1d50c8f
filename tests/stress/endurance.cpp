// Ten million loops from callers that come and go must leave threads and memory where they were.
#include <cstdio>
#include <fstream>
#include <parlane/parlane.hpp>
#include <string>
#include <thread>

namespace {

using parlane::index_t;

long status_field(const std::string& label) {
  std::ifstream status("/proc/self/status");
  long value = -1;
  for (std::string word; status >> word;) {
    if (word == label) status >> value;
  }
  return value;
}

/// Runs 100,000 loops on a new thread, and returns whether their results were right.
bool run_batch() {
  index_t total = 0;
  std::thread([&total] {
    index_t cells[8] = {};
    const auto add = [&](index_t begin, index_t end) {
      for (index_t i = begin; i < end; ++i) ++cells[i];
    };
    for (int round = 0; round < 1000; ++round) {
      for (int i = 0; i < 96; ++i) parlane::parallel_for(0, i % 2 == 0 ? 2 : 8, 1, add);
      parlane::parallel_for(0, 2, 1, [&](index_t begin, index_t end) {
        for (index_t i = begin; i < end; ++i) parlane::parallel_for(4 * i, 4 * i + 4, 1, add);
      });
      total += parlane::launch([&cells] {
                 return parlane::parallel_reduce(
                     0, 8, 1, index_t{0},
                     [&](index_t begin, index_t /*end*/, index_t /*zero*/) {
                       return std::exchange(cells[begin], 0);
                     },
                     [](index_t a, index_t b) { return a + b; });
               }).get();
    }
  }).join();
  return total == 1000 * (48 * 2 + 48 * 8 + 8);
}

}  // namespace

int main() {
  constexpr int count = 2;
  parlane::set_num_threads(count);
  parlane::set_num_interop_threads(1);
  bool right = true;
  for (int batch = 0; batch < 5; ++batch) right = run_batch() && right;
  const long memory_before = status_field("VmRSS:");
  for (int batch = 0; batch < 100; ++batch) right = run_batch() && right;
  const long growth = status_field("VmRSS:") - memory_before;
  const long threads = status_field("Threads:");

  std::printf("endurance on %s: %ld threads, memory grew by %ld KiB\n", parlane::backend_name(),
              threads, growth);
  // This thread, the inter-op one, a helper, and for OpenMP the inter-op thread's helper and a
  // caller's team that is still ending. A leak of one byte per loop would be 10 MB.
  return right && memory_before > 0 && growth < 2048 && threads <= 2 + 3 * count ? 0 : 1;
}
