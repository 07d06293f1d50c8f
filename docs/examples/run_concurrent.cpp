#include <atomic>
#include <parlane/parlane.hpp>
#include <thread>

int main() {
  int mine[4] = {};
  int neighbours[4] = {};
  std::atomic<int> written{0};
  parlane::run_concurrent(4, [&](int i) {
    mine[i] = 10 * i;
    ++written;
    while (written < 4) std::this_thread::yield();  // A loop's body must never do this.
    neighbours[i] = mine[(i + 1) % 4];
  });
  return neighbours[0] == 10 && neighbours[2] == 30 ? 0 : 1;
}
