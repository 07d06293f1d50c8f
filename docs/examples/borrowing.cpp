// The code in sharing.md and embedding.md.
#include <atomic>
#include <mutex>
#include <parlane/parlane.hpp>
#include <thread>
#include <vector>

/// Stands for the host's pool.
class host_pool {
 public:
  ~host_pool() {
    for (std::thread& thread : threads_) thread.join();
  }

  [[nodiscard]] int size() const { return 3; }

  void schedule(parlane::work_item item) {
    const std::lock_guard<std::mutex> lock(mutex_);
    threads_.emplace_back(item);
  }

 private:
  std::mutex mutex_;
  std::vector<std::thread> threads_;
};

thread_local bool is_registered = false;

int main() {
  const parlane::hook_registration hooks =
      parlane::on_thread_entry([] { is_registered = true; }, [] { is_registered = false; });
  std::atomic<int> own_workers{0};
  parlane::set_worker_start_hook([&](parlane::worker_kind, int /*index*/) { ++own_workers; });

  host_pool pool;
  const parlane::executor lent(pool.size(), [&](parlane::work_item item) { pool.schedule(item); });
  const parlane::scoped_executor borrowed(lent, parlane::executor_use::both);

  std::atomic<parlane::index_t> items{0};
  const std::thread::id main_thread = std::this_thread::get_id();
  parlane::launch([&] {
    parlane::parallel_for(0, 1000, 1, [&](auto begin, auto end) {
      if (is_registered || std::this_thread::get_id() == main_thread) items += end - begin;
    });
  }).get();
  parlane::wait_for_tasks();  // Before the pool ends.
  return items == 1000 && own_workers == 0 ? 0 : 1;
}
