// The examples of docs/tasks.md.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <parlane/parlane.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

/// Stands for a call that blocks.
std::string fetch(std::size_t page) { return "page " + std::to_string(page); }

bool pages_are_right() {
  std::vector<std::string> pages(8);
  parlane::task_group downloads;
  for (std::size_t i = 0; i < pages.size(); ++i) downloads.run([&, i] { pages[i] = fetch(i); });
  downloads.wait();
  return pages.front() == "page 0" && pages.back() == "page 7";
}

bool pipeline_is_right() {
  std::vector<float> image(512 * 512);
  double total = 0;

  parlane::stream producer;
  parlane::stream consumer;
  const parlane::event start = producer.record();
  producer.launch({512, 512}, {64, 64}, [&](const parlane::tile<2>& box) {
    for (auto y = box.begin[0]; y < box.end[0]; ++y) {
      for (auto x = box.begin[1]; x < box.end[1]; ++x) image[y * 512 + x] = 1;
    }
  });
  const parlane::event filled = producer.record();

  consumer.wait(filled);
  consumer.launch([&] { total = std::accumulate(image.begin(), image.end(), 0.0); });
  consumer.synchronize();
  const std::chrono::duration<double, std::milli> took = filled.elapsed_since(start);

  std::printf("filled in %.3f ms\n", took.count());
  return total == 512 * 512;
}

bool failure_is_reported() {
  bool reported = false;
  bool ran = false;

  parlane::stream queue;
  queue.launch([] { throw std::runtime_error("no input"); });
  queue.launch([&] { ran = true; });  // Skipped.
  try {
    queue.synchronize();
  } catch (const std::runtime_error&) {
    reported = true;  // The stream is usable again.
  }

  return reported && !ran;
}

}  // namespace

int main() { return pages_are_right() && pipeline_is_right() && failure_is_reported() ? 0 : 1; }
