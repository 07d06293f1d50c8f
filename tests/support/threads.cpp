#include "threads.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <vector>

namespace parlane_test {
namespace {

std::chrono::steady_clock::time_point wait_deadline() {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(test_timeout() * 1000L / 3);
}

}  // namespace

int test_timeout() {
  const char* text = std::getenv("PARLANE_TEST_TIMEOUT");
  const int seconds = text != nullptr ? std::atoi(text) : 0;
  return seconds > 0 ? seconds : 60;
}

void latch::arrive() {
  const std::lock_guard lock(mutex_);
  if (--missing_ == 0) opened_.notify_all();
}

void latch::wait() {
  std::unique_lock lock(mutex_);
  if (opened_.wait_until(lock, wait_deadline(), [&] { return missing_ <= 0; })) return;
  ADD_FAILURE() << "gave up on a latch that still lacks " << missing_ << " arrivals";
  missing_ = 0;
  opened_.notify_all();
}

void latch::arrive_and_wait() {
  arrive();
  wait();
}

bool eventually(function_ref<bool()> condition) {
  const auto deadline = wait_deadline();
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    pause_us(200);
  }
  return true;
}

void pause_us(long microseconds) {
  // Some systems round a short sleep down to nothing.
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
  while (std::chrono::steady_clock::now() < end) std::this_thread::sleep_until(end);
}

int this_thread() {
  static std::atomic<int> next{0};
  // Relaxed, so that ThreadSanitizer sees no ordering that parlane did not provide.
  thread_local const int number = next.fetch_add(1, std::memory_order_relaxed);
  return number;
}

void on_threads(int count, function_ref<void(int)> work) {
  latch start(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&start, work, i] {
      start.arrive_and_wait();
      EXPECT_NO_THROW(work(i));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void side_by_side(action here, action elsewhere) {
  std::thread other([elsewhere] { EXPECT_NO_THROW(elsewhere()); });
  EXPECT_NO_THROW(here());
  other.join();
}

void gauge::raise() {
  const int now = ++level_;
  int seen = peak_;
  while (seen < now && !peak_.compare_exchange_weak(seen, now)) {
  }
}

}  // namespace parlane_test
