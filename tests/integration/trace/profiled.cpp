// The programs that test_profile.py profiles: profiled SCENARIO
// Bodies sleep, so that their times hold on a busy machine. A comment names each line for the test.
#include <ATen/Parallel.h>
#include <parlane/parlane.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <parlane/parlane.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using namespace parlane;

void work(index_t milliseconds) { usleep(static_cast<useconds_t>(1000 * milliseconds)); }
void items(index_t begin, index_t end) { work(end - begin); }
void first_is_long(index_t begin, index_t end) { work(end - begin + (begin == 0 ? 100 : 0)); }
void early_are_long(index_t begin, index_t end) {
  for (; begin < end; ++begin) work(begin < 8 ? 8 : 0);
}
void nothing(index_t /*begin*/, index_t /*end*/) {}

void repeat(int times, const std::function<void()>& call) {
  for (; times > 0; --times) call();
}

void short_loop() {
  const auto spin = [](index_t begin, index_t end) {
    const auto until =
        std::chrono::steady_clock::now() + std::chrono::nanoseconds(200 * (end - begin));
    while (std::chrono::steady_clock::now() < until) {
    }
  };
  parallel_for(0, 64, spin);  // asleep
}

/// The short loops take over 10 ms in all, which gets advice however long the pauses are. Prints
/// the longest time from the start of one loop to the end of the next, in microseconds.
void short_loops_after(void (*pause)()) {
  using clock = std::chrono::steady_clock;
  clock::duration longest{};
  clock::time_point last = clock::now();
  repeat(1500, [&] {
    pause();
    const clock::time_point start = clock::now();
    short_loop();
    longest = std::max(longest, clock::now() - std::exchange(last, start));
  });
  std::printf("%f", std::chrono::duration<double, std::micro>(longest).count());
}

void halves(int depth) {
  const auto half = [=] { depth == 1 ? work(4) : halves(depth - 1); };
  parallel_invoke(half, half);  // halves
}

void healthy() {
  parallel_for(0, 32, items);                                     // even
  parallel_for(0, 32, [](index_t begin, index_t end) {            // outer
    for (; begin < end; ++begin) parallel_for(0, 2, 100, items);  // inner
  });
  const auto whole = [](index_t, index_t) { parallel_for(0, 32, items); };
  parallel_for(0, 1, whole);  // wrapper
  halves(4);
  task_scope scope;  // scope
  repeat(16, [&] { scope.run([] { work(3); }); });
  scope.wait();
  run_team([](team& own) { own.share(0, 32, items); });  // team
}

void every_kind() {
  std::vector<int> v(50000, 1);
  std::list<int> linked(70);
  const auto fold = [](index_t, index_t, int sum) { return sum; };
  const auto make = [] { return 0; };
  const auto fill = [](int&, index_t, index_t) {};
  const auto merge = [](int&, int&) {};
  void(parallel_reduce(0, 10, 0, fold, std::plus<>()));         // parallel_reduce 10
  parallel_for_each(v.begin(), v.end(), [](int) {});            // parallel_for_each 50000
  parallel_for_each(linked.begin(), linked.end(), [](int) {});  // parallel_for_each 70
  parallel_for_tiles({4, 6}, {2, 2}, [](auto) {});              // parallel_for_tiles 6
  void(parallel_accumulate(0, 20, make, fill, merge));          // parallel_accumulate 20
  void(parallel_ordered_accumulate(0, 30, make, fill, merge));  // parallel_ordered_accumulate 30
  parallel_inclusive_scan(v.begin(), v.end(), v.begin());       // parallel_inclusive_scan 50000
  parallel_exclusive_scan(v.begin(), v.end(), v.begin(), 0);    // parallel_exclusive_scan 50000
  parallel_sort(v.begin(), v.end());                            // parallel_sort 50000
  parallel_unstable_sort(v.rbegin(), v.rend());                 // parallel_unstable_sort 50000
  parallel_invoke(options(), make, make, make, make, make);     // parallel_invoke 5
  run_concurrent(3, [](int) {});                                // run_concurrent 3
  at::parallel_for(0, 40, 100, nothing);                        // at::parallel_for 40
  void(at::parallel_reduce(0, 50, 1, 0, fold, std::plus<>()));  // at::parallel_reduce 50
  parlane_parallel_for(
      0, 60, 1, [](void*, int64_t, int64_t) { return 0; }, nullptr);
}

void every_algorithm() {
  std::vector<int> v(900, 1);
  std::vector<int> w(2000);
  int* const a = v.data();
  int* const z = a + 900;
  int* const out = w.data();
  const std::logical_not<> is_zero;
  const std::plus<> add;
  const std::negate<> f;
  void(parallel_find_if(a, z, is_zero));            // parallel_find_if 900
  void(parallel_any_of(a, z, is_zero));             // parallel_any_of 900
  void(parallel_all_of(a, z, is_zero));             // parallel_all_of 900
  void(parallel_count_if(a, z, is_zero));           // parallel_count_if 900
  void(parallel_min_element(a, z));                 // parallel_min_element 900
  void(parallel_max_element(a, z));                 // parallel_max_element 900
  void(parallel_minmax_element(a, z));              // parallel_minmax_element 900
  parallel_copy_if(a, z, out, is_zero);             // parallel_copy_if 900
  void(parallel_remove_if(a, z, is_zero));          // parallel_remove_if 900
  parallel_unique_copy(a, z, out);                  // parallel_unique_copy 900
  parallel_unique(a, z);                            // parallel_unique 900
  parallel_partition(a, z, is_zero);                // parallel_partition 900
  parallel_stable_partition(a, z, is_zero);         // parallel_stable_partition 900
  parallel_nth_element(a, a + 5, z);                // parallel_nth_element 900
  parallel_partial_sort(a, a + 5, z);               // parallel_partial_sort 900
  parallel_merge(a, z, a, z, out);                  // parallel_merge 1800
  void(parallel_transform_reduce(a, z, a, 0));      // parallel_transform_reduce 900
  parallel_argsort(a, z, out);                      // parallel_argsort 900
  parallel_sort_by_key(a, z, out);                  // parallel_sort_by_key 900
  parallel_reduce_by_key(a, z, a, out, out + 900);  // parallel_reduce_by_key 900

  parallel_transform_inclusive_scan(a, z, a, add, f);     // parallel_transform_inclusive_scan 900
  parallel_transform_exclusive_scan(a, z, a, 0, add, f);  // parallel_transform_exclusive_scan 900
}

void waits_at_barrier() {
  run_team([](team& own) { own.single([] { work(40); }); });  // barrier
}

template <class F>
void each_index(index_t n, F f) {
  const auto body = [&](index_t begin, index_t end) {
    for (; begin < end; ++begin) f(begin);
  };
  parallel_for(0, n, body);
}

void erased(index_t n, const std::function<void(index_t, index_t)>& body, call_site site = {}) {
  parallel_for(0, n, options().site(site), body);
}

void forwards(index_t n, call_site site = call_site::current()) { erased(n, items, site); }

struct named_body {
  void operator()(index_t /*begin*/, index_t /*end*/) const {}
};

void wrapped() {
  each_index(3, [](index_t) {});
  each_index(4, [](index_t) {});
  erased(5, named_body());
  erased(6, [](index_t, index_t) {});
  forwards(7);  // forwarded
  parlane_options from_c = PARLANE_OPTIONS_INIT;
  from_c.file = __FILE__, from_c.line = __LINE__;  // from_c
  parlane_parallel_for_with(
      0, 8, &from_c, [](void*, int64_t, int64_t) { return 0; }, nullptr);
}

/// One line whose calls are nearly all tiny, and whose time is nearly all in a few others.
void tiny_and_long(void (*long_body)(index_t, index_t)) {
  for (int call = 1; call <= 30000; ++call) {
    const auto body = [=](index_t b, index_t e) { call % 7001 == 0 ? long_body(b, e) : void(); };
    parallel_for(0, 16, body);  // tiny_and_long
  }
}

void uneven_team() {
  const auto member = [](team& own) {
    own.barrier();
    work(own.rank() == 0 ? 30 : 0);
    own.barrier();  // costly_barrier
    own.barrier();
  };
  repeat(3, [&] { run_team(member); });  // uneven_team
}

void many_teams() {
  long members = 0;
  const auto count = [&](team& own) { own.single([&] { members += own.size(); }); };
  repeat(500, [&] { run_team(count); });  // many_teams
  std::printf("%ld", members);
}

void many_names() {
  for (int i = 0; i < 5000; ++i) {
    const std::string name = i == 0 ? "\x1b[2J\n%s" : "step " + std::to_string(i);
    parallel_for(0, 1, options().name(name.c_str()), nothing);
  }
}

void from_many_threads() {
  const auto loop = [] { repeat(100, [] { parallel_for(0, 64, 1, nothing); }); };  // threads
  for (int round = 0; round < 8; ++round) {
    std::vector<std::thread> threads(8);
    for (std::thread& each : threads) each = std::thread(loop);
    std::fputs(round == 0 ? "" : get_profile().c_str(), stdout);
    for (std::thread& each : threads) each.join();
  }
}

void forks() {
  parallel_for(0, 2, 1, nothing);
  if (fork() == 0) {
    parallel_for(0, 2, 1, nothing);
    std::fputs(get_profile().c_str(), stdout);
    std::exit(0);
  }
  wait(nullptr);
}

void dropped_by_an_executor() {
  const scoped_executor host(executor(1, [](work_item) {}));
  parallel_for(0, 16, items);  // dropped
}

void large_after_small() {
  for (int call = 0; call < 41; ++call) {
    const auto body = [=](index_t b, index_t e) { call < 40 ? nothing(b, e) : items(b, e); };
    parallel_for(0, call < 40 ? 2 : 50, 1000, body);  // mixed
  }
}

void beside_other_work() {
  task_scope scope;
  scope.run([] {});
  future<void> waiting = launch([] { work(60); });
  repeat(3, [] { parallel_for(0, 10, 1000, items); });  // beside
  waiting.get();
  work(100);
  scope.wait();
}

void without_cutoff(int depth) {
  const auto half = [=] { depth == 0 ? void() : without_cutoff(depth - 1); };
  parallel_invoke(half, half);  // cutoff
}

void small_sorts() {
  std::vector<int> numbers(3000);
  for (int round = 0; round < 20; ++round) {
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int>(i * 7919 % 3001);
    parallel_sort(numbers.begin(), numbers.end(), options().grain(1));  // sorts
  }
}

void shows_text();

const options fixed = options().schedule(schedule::fixed);

const std::map<std::string, void (*)()> scenarios{
    {"healthy", [] { repeat(5, healthy); }},
    {"grain", [] { repeat(3, [] { parallel_for(0, 10, 5000, items); }); }},  // grain
    {"plain", [] { parallel_for(0, 16, items); }},
    {"per_cpu", [] { parallel_for(0, 16 * get_num_threads(), items); }},
    {"one_by_option", [] { parallel_for(0, 8, options().threads(1), items); }},
    {"one_by_scope",
     [] {
       const scoped_threads one(1);
       parallel_for(0, 8, items);
     }},
    {"one_by_call", [] { set_num_threads(1), parallel_for(0, 8, items); }},
    {"little", [] { repeat(100000, [] { parallel_for(0, 4, nothing); }); }},            // little
    {"long_item", [] { repeat(3, [] { parallel_for(0, 8, first_is_long); }); }},        // long_item
    {"uneven", [] { repeat(3, [] { parallel_for(0, 16, fixed, early_are_long); }); }},  // uneven
    {"one_item", [] { parallel_for(0, 1, first_is_long); }},                            // one_item
    {"dropped", [] { repeat(3, dropped_by_an_executor); }},
    {"asleep", [] { short_loops_after([] { work(2); }); }},
    {"asleep_in_a_serial_loop", [] { short_loops_after([] { parallel_for(0, 2, 2, items); }); }},
    {"half_serial", [] { work(200), parallel_for(0, 200, 50, items); }},
    {"in_a_task", [] { launch([] { work(200); }).get(); }},
    {"one_function", [] { parallel_invoke(options().name("solo"), [] { work(1); }); }},
    {"worst_first",
     [] {
       parallel_for(0, 5, 1000, items);    // bad
       parallel_for(0, 200, 1000, items);  // worse
     }},
    {"cutoff", [] { without_cutoff(17); }},
    {"every_algorithm", every_algorithm},
    {"wrapped", wrapped},
    {"tiny_and_even", [] { tiny_and_long([](index_t b, index_t e) { work(8 * (e - b)); }); }},
    {"tiny_and_uneven", [] { tiny_and_long(first_is_long); }},
    {"uneven_team", uneven_team},
    {"many_teams", many_teams},
    {"sorts", small_sorts},
    {"coarse", [] { repeat(3, [] { parallel_for(0, 44, 40, items); }); }},  // coarse
    {"mixed", large_after_small},
    {"beside", beside_other_work},
    {"barrier", waits_at_barrier},
    {"every_kind", every_kind},
    {"many_names", many_names},
    {"text", shows_text},
    {"threads", from_many_threads},
    {"forks", forks},
    {"asks", [] { parallel_for(0, 2, nothing), std::fputs(get_profile().c_str(), stdout); }},
    {"idle", [] {}},
};

}  // namespace

int main(int /*argc*/, char** argv) { scenarios.at(argv[1])(); }

namespace {

/// Puts $TEXT in a name and in an exception. It comes last, since it renames the rest of this file.
void shows_text() {
  const char* const text = std::getenv("TEXT");
  static std::promise<void> reported;
  struct error : std::runtime_error {
    using runtime_error::runtime_error;
    ~error() override { reported.set_value(); }
  };
  post([text] { throw error(text); });
  reported.get_future().wait();
  static_cast<void>(get_wait_policy());  // Reads its variable.
#line 1 "odd\033[2J.cpp"
  parallel_for(0, 1, options().name(text), nothing);
}

}  // namespace
