#include "loops.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "model.hpp"
#include "threads.hpp"

namespace parlane_test {

void for_each_count(function_ref<void(int)> check, int least) {
  for (const int count : {1, 2, 3, 4, 8}) {
    if (count < least) continue;
    SCOPED_TRACE("count " + std::to_string(count));
    parlane::set_num_threads(count);
    check(count);
  }
}

parlane::options balanced() { return parlane::options().schedule(parlane::schedule::balanced); }
parlane::options fixed() { return parlane::options().schedule(parlane::schedule::fixed); }

void on_every_lane(int count, function_ref<void(int)> work) {
  latch all_in(count);
  parlane::parallel_for(0, count, fixed().threads(count), [&](index_t lane, index_t) {
    all_in.arrive_and_wait();
    work(static_cast<int>(lane));
  });
}

void on_a_team_of(int size, function_ref<void(parlane::team&)> work) {
  EXPECT_TRUE(eventually([&] {
    bool was_whole = false;
    parlane::run_team(parlane::options().threads(size), [&](parlane::team& own) {
      if (own.size() != size) return;
      if (own.rank() == 0) was_whole = true;
      work(own);
    });
    return was_whole;
  }));
}

void while_helpers_are_held(int count, action work) {
  latch held(count);
  latch done;
  side_by_side(
      [&] {
        held.wait();
        EXPECT_NO_THROW(work());
        done.arrive();
      },
      [&] {
        on_every_lane(count, [&](int) {
          held.arrive();
          done.wait();
        });
      });
}

void while_task_threads_are_held(action work) {
  // With a single pool the number of such threads is not ours to know, so queue more than
  // the largest count of any test.
  const int blockers = PARLANE_SINGLE_POOL ? 512 : parlane::get_num_interop_threads();
  latch held(PARLANE_SINGLE_POOL ? 1 : blockers);
  latch done;
  for (int i = 0; i < blockers; ++i) {
    parlane::launch([&] {
      held.arrive();
      done.wait();
    });
  }
  held.wait();
  EXPECT_NO_THROW(work());
  done.arrive();
  parlane::wait_for_tasks();
}

void in_a_task(action work) {
  parlane::future<void> task = parlane::launch(work);
  EXPECT_TRUE(task.wait_for(std::chrono::seconds(test_timeout())));
  task.get();
}

void expect_loops_work() {
  const parlane::scoped_threads hold(parlane::get_num_threads());
  const chunk_log shared;
  parlane::parallel_for(-5, 995, 3, shared);
  shared.expect_cover(-5, 995, 3);

  const chunk_log timed;
  parlane::parallel_for(0, 1000, timed);
  timed.expect_cover(0, 1000);

  const chunk_log cut;
  parlane::parallel_for(0, 1000, fixed(), cut);
  cut.expect_fixed(0, 1000, 1, 1, parlane::get_num_threads());

  EXPECT_EQ(parlane::parallel_reduce(0, 100, 3, std::string(), print_leaf, print_pair),
            model_tree(0, 100, 3));
}

bool owns_loop_threads() { return std::string(parlane::backend_name()) == "native"; }
bool owns_post_threads() { return std::string(parlane::backend_name()) != "tbb"; }
bool owns_task_threads() { return !PARLANE_SINGLE_POOL || owns_post_threads(); }
bool nested_loops_get_helpers() { return std::string(parlane::backend_name()) != "openmp"; }

bool operator==(const range& a, const range& b) { return a.begin == b.begin && a.end == b.end; }

std::ostream& operator<<(std::ostream& out, const range& value) {
  return out << '[' << value.begin << ", " << value.end << ')';
}

std::uint64_t distance(index_t begin, index_t end) {
  return static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(begin);
}

void chunk_log::operator()(index_t begin, index_t end) const {
  const chunk call{{begin, end},
                   parlane::get_thread_num(),
                   this_thread(),
                   parlane::get_num_threads(),
                   parlane::in_parallel_region()};
  const std::lock_guard lock(mutex_);
  const auto later = [](index_t start, const chunk& other) { return start < other.begin; };
  chunks_.insert(std::upper_bound(chunks_.begin(), chunks_.end(), begin, later), call);
}

std::vector<chunk> chunk_log::chunks() const {
  const std::lock_guard lock(mutex_);
  return chunks_;
}

std::vector<range> chunk_log::ranges() const {
  const std::lock_guard lock(mutex_);
  return {chunks_.begin(), chunks_.end()};
}

std::uint64_t chunk_log::items() const {
  std::uint64_t total = 0;
  for (const chunk& call : chunks()) total += distance(call.begin, call.end);
  return total;
}

bool chunk_log::all_on(int thread) const {
  for (const chunk& call : chunks()) {
    if (call.thread != thread) return false;
  }
  return true;
}

void chunk_log::expect_cover(index_t begin, index_t end, std::uint64_t step) const {
  index_t reached = begin;
  for (const range& call : ranges()) {
    ASSERT_LT(call.begin, call.end) << "an empty chunk in " << range{begin, end};
    ASSERT_EQ(call.begin, reached) << "a gap or an overlap in " << range{begin, end};
    ASSERT_EQ(distance(begin, call.begin) % step, 0U) << call << " is off the step " << step;
    reached = call.end;
  }
  EXPECT_EQ(reached, std::max(begin, end)) << "the end of " << range{begin, end};
}

void chunk_log::expect_fixed(index_t begin, index_t end, index_t grain, index_t align,
                             int count) const {
  ASSERT_EQ(ranges(), model_fixed(begin, end, grain, align, count))
      << range{begin, end} << ", grain " << grain << ", align " << align << ", count " << count;
  int lane = 0;
  for (const chunk& call : chunks()) {
    EXPECT_EQ(call.lane, lane);
    EXPECT_TRUE(lane > 0 || call.thread == this_thread()) << "chunk 0 ran on a helper";
    ++lane;
  }
}

int failure_from(action work) {
  try {
    work();
  } catch (const failure& thrown) {
    return thrown.id;
  }
  return -1;
}

void expect_refused(const std::string& value, action work) {
  try {
    work();
    ADD_FAILURE() << value << " was accepted";
  } catch (const std::invalid_argument& error) {
    EXPECT_PRED2(contains, error.what(), value);
  }
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

void expect_info(const std::string& part) {
  // The newline lets `part` ask for the start of a line.
  EXPECT_PRED2(contains, "\n" + parlane::get_parallel_info(), part);
}

void expect_count_from(int count, const std::string& source) {
  EXPECT_EQ(parlane::get_num_threads(), count);
  expect_info("\nthreads: " + std::to_string(count) + " (from " + source + ")");
}

void expect_count_from_the_machine() {
  const bool quota = contains(parlane::get_parallel_info(), "(from the cgroup quota)");
  expect_count_from(parlane::get_num_threads(), quota ? "the cgroup quota" : "usable CPUs");
  if (!quota) expect_info("\nusable CPUs: " + std::to_string(parlane::get_num_threads()));
}

}  // namespace parlane_test
