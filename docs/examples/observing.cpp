// The code in troubleshooting.md.
#include <atomic>
#include <parlane/parlane.hpp>

struct item_counter : parlane::observer {
  void finished(const parlane::activity& what) noexcept override {
    if (what.kind == parlane::activity_kind::chunk) items += what.end - what.begin;
  }
  std::atomic<parlane::index_t> items{0};
};

int main() {
  item_counter counter;
  const parlane::scoped_observer watching(counter);
  parlane::parallel_for(0, 1000, parlane::options().name("fill"), [](auto, auto) {});
  return counter.items == 1000 ? 0 : 1;
}
