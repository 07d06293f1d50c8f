// The examples of docs/tasks.md.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <parlane/parlane.hpp>
#include <stdexcept>
#include <vector>

namespace {

long sum(const int* first, const int* last) {
  if (last - first <= 1000) return std::accumulate(first, last, 0L);
  const int* middle = first + (last - first) / 2;
  long right = 0;
  parlane::task_group group;
  group.run([&] { right = sum(middle, last); });
  const long left = sum(first, middle);
  group.wait();
  return left + right;
}

bool sum_is_right() {
  const std::vector<int> values(100000, 3);
  return sum(values.data(), values.data() + values.size()) == 300000;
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

int main() { return sum_is_right() && pipeline_is_right() && failure_is_reported() ? 0 : 1; }
