// ATen's parallel layer on parlane. It replaces libtorch's header: a source file has one or the
// other. Everything is in an inline namespace, so that no symbol has the name of one of libtorch's.
#pragma once

#include <ATen/Config.h>
#include <ATen/ThreadLocalState.h>
#include <ATen/detail/state.h>

#include <parlane/context.hpp>
#include <parlane/parallel_for.hpp>
#include <parlane/settings.hpp>
#include <parlane/tasks.hpp>

// All that libtorch's header brings in, since kernels lean on that.
#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <variant>
#include <vector>

// Kernels guard their writes with OpenMP's pragmas. A file that is compiled without OpenMP ignores
// those, so its kernels run on the calling thread alone, as they do with libtorch. Each kind of
// file has its own namespace, so that the linker never gives one the other's functions.
#ifdef _OPENMP
#include <omp.h>
#define PARLANE_DETAIL_ATEN parlane_aten_with_openmp
#else
#define PARLANE_DETAIL_ATEN parlane_aten_without_openmp
#endif

#define INTRA_OP_PARALLEL

namespace at {
namespace detail {
inline namespace PARLANE_DETAIL_ATEN {

#ifdef _OPENMP
inline constexpr bool has_openmp = true;
#else
inline constexpr bool has_openmp = false;
#endif

}  // namespace PARLANE_DETAIL_ATEN
}  // namespace detail

inline namespace PARLANE_DETAIL_ATEN {

/// `x / y`, rounded up, for a positive `y` and an `x` that is not negative.
constexpr std::int64_t divup(std::int64_t x, std::int64_t y) {
  return x > 0 && y > 0 ? (x - 1) / y + 1 : (x + y - 1) / y;
}

/// Gives this thread the count that any thread set last, or else the default.
inline void init_num_threads() { parlane::detail::aten_init_count(); }

/// Sets the count of this thread and of threads that have none yet, and parlane's default.
/// Throws std::invalid_argument unless it is from 1 to 4096.
inline void set_num_threads(int count) { parlane::detail::aten_set_count(count); }

/// This thread's count, which no other thread can change from now on. Inside a body it is that
/// loop's count. parlane::get_num_threads() gives the same.
inline int get_num_threads() { return parlane::detail::aten_count(); }

/// The count that threads get until one is set.
inline int intraop_default_num_threads() { return parlane::detail::aten_default_count(); }

/// The id of the running chunk, which is below get_num_threads(); 0 outside loops.
inline int get_thread_num() { return parlane::get_thread_num(); }

/// Whether this code is inside a loop that was split, or in an OpenMP team of the caller's own.
inline bool in_parallel_region() {
#ifdef _OPENMP
  if (omp_in_parallel() != 0) return true;
#endif
  return parlane::in_parallel_region();
}

/// Sets the size of the inter-op pool, at any time.
/// Throws std::invalid_argument unless it is from 1 to 4096.
inline void set_num_interop_threads(int count) { parlane::set_num_interop_threads(count); }

/// The size of the inter-op pool.
inline std::size_t get_num_interop_threads() {
  return static_cast<std::size_t>(parlane::get_num_interop_threads());
}

/// A report for people: this thread's counts, and then parlane's own report.
inline std::string get_parallel_info() {
  return "at::get_num_threads() : " + std::to_string(get_num_threads()) +
         "\nat::get_num_interop_threads() : " + std::to_string(get_num_interop_threads()) + "\n" +
         (detail::has_openmp ? "" : "at:: loops : serial in this file, compiled without OpenMP\n") +
         parlane::get_parallel_info();
}

}  // namespace PARLANE_DETAIL_ATEN

namespace internal {
inline namespace PARLANE_DETAIL_ATEN {

/// The customary grain for cheap items.
inline constexpr std::int64_t GRAIN_SIZE = 32768;

/// Calls init_num_threads(), unless this thread or an enclosing loop or scope has a count.
inline void lazy_init_num_threads() { static_cast<void>(get_num_threads()); }

/// As launch(), but the task does not get this thread's registered context.
inline void launch_no_thread_state(std::function<void()> task) {
  const parlane::detail::raised_flag without_context(parlane::detail::withholds_context());
  parlane::launch(std::move(task));
}

}  // namespace PARLANE_DETAIL_ATEN
}  // namespace internal

namespace detail {
inline namespace PARLANE_DETAIL_ATEN {

/// The profile's advice about grains and schedules cannot help a loop that gets no helpers.
inline constexpr parlane::detail::call_kind profiled_as =
    has_openmp ? parlane::detail::call_kind::aten : parlane::detail::call_kind::unjudged;

/// The count for a loop over a non-empty range, or 1 if the loop is not to be split.
inline int count_for(std::int64_t begin, std::int64_t end, std::int64_t grain) {
  const int count = get_num_threads();
  const bool large = parlane::detail::length(begin, end) > static_cast<std::uint64_t>(grain);
  return large && count > 1 && !in_parallel_region() ? count : 1;
}

/// Calls `work` at id 0. Outside loops it opens none, which would fix the count.
template <class Work>
void run_whole(const Work& work) {
  if (get_thread_num() == 0) return work();
  const auto whole = [&](std::int64_t, std::int64_t) { work(); };
  parlane::detail::for_range(0, 1, 1, nullptr, whole);
}

/// Runs the chunks of the fixed schedule one after another on the caller, each with its own id.
template <class Body>
void run_on_caller(std::int64_t begin, std::int64_t end, const parlane::detail::loop_options& opts,
                   const Body& body) {
  auto call = [&](std::int64_t first, std::int64_t last) { body(first, last); };
  const int chunks = parlane::detail::count_chunks(begin, end, opts);
  const std::uint64_t size =
      (parlane::detail::length(begin, end) - 1) / static_cast<std::uint64_t>(chunks) + 1;
  for (int id = 0; id < chunks; ++id) {
    const std::int64_t next = id + 1 < chunks ? parlane::detail::advance(begin, size) : end;
    parlane::detail::aten_run_chunk(id, &parlane::detail::run_chunk<decltype(call)>, &call,
                                    std::exchange(begin, next), next);
  }
}

template <class Body>
void run_split(std::int64_t begin, std::int64_t end, std::int64_t grain, int count,
               const Body& body) {
  const parlane::scoped_threads hold(count);
  parlane::detail::loop_options opts;
  opts.schedule = parlane::schedule::fixed;
  opts.grain = parlane::detail::to_grain(grain);
  if constexpr (has_openmp) {
    parlane::detail::for_range(begin, end, opts.grain, &opts, body);
  } else {
    detail::run_on_caller(begin, end, opts, body);
  }
}

inline bool runs_intraop_inline() {
  return !has_openmp || std::string_view(parlane::backend_name()) == "openmp" ||
         get_num_threads() == 1 || in_parallel_region() || parlane::detail::aten_in_intraop_task();
}

/// Hands `task` to `queue`, so that it runs with this thread's count and knows that it is nested.
template <class Queue>
auto queue_intraop(const std::function<void()>& task, Queue queue) {
  const parlane::scoped_threads hold(get_num_threads());
  return queue([task] {
    const parlane::detail::raised_flag nested(parlane::detail::aten_in_intraop_task());
    task();
  });
}

}  // namespace PARLANE_DETAIL_ATEN
}  // namespace detail

inline namespace PARLANE_DETAIL_ATEN {

/// Calls `body(b, e)` on at most get_num_threads() chunks that cover [begin, end), cut by the fixed
/// schedule. A nested loop is one chunk with id 0. Rethrows one exception from the body. Throws
/// std::invalid_argument for a negative grain, or a bound that a parameter of `body` cannot hold.
template <class F>
void parallel_for(std::int64_t begin, std::int64_t end, std::int64_t grain, const F& body,
                  parlane::detail::call_site site = parlane::detail::here()) {
  grain = parlane::detail::to_grain(grain);
  if (begin >= end) return;
  parlane::detail::check_bounds<const F>(begin, end);
  const int count = detail::count_for(begin, end, grain);
  const parlane::detail::recorded_call recorded(site, "at::parallel_for", detail::profiled_as,
                                                begin, end, grain, nullptr);
  if (count == 1) return detail::run_whole([&] { body(begin, end); });
  detail::run_split(begin, end, grain, count, body);
}

/// The same, with a grain of 1.
template <class F>
void parallel_for(std::int64_t begin, std::int64_t end, const F& body,
                  parlane::detail::call_site site = parlane::detail::here()) {
  at::parallel_for(begin, end, 1, body, site);
}

/// Calls `fold(b, e, identity)` on each chunk, and joins one partial per id onto `identity`, left
/// to right, with `combine`. The bits depend on the count. Throws as parallel_for does.
template <class T, class Fold, class Combine>
T parallel_reduce(std::int64_t begin, std::int64_t end, std::int64_t grain, const T identity,
                  const Fold& fold, const Combine& combine,
                  parlane::detail::call_site site = parlane::detail::here()) {
  if (grain < 0) parlane::detail::refuse_grain(grain);
  T result = identity;
  if (begin >= end) return result;
  parlane::detail::check_bounds<const Fold>(begin, end, parlane::detail::type_list<>(),
                                            parlane::detail::type_list<const T&>());
  const int count = detail::count_for(begin, end, grain);
  const parlane::detail::recorded_call recorded(site, "at::parallel_reduce", detail::profiled_as,
                                                begin, end, grain, nullptr);
  if (count == 1) {
    detail::run_whole([&] { result = fold(begin, end, identity); });
    return result;
  }

  // Wrapped, because std::vector<bool> packs neighbours into one word.
  struct partial {
    T value;
  };
  std::vector<partial> partials(static_cast<std::size_t>(count), partial{identity});
  // With grain 0, ATen opens a region even for one item. An idle second chunk does that here.
  const bool lone = begin + 1 == end;
  detail::run_split(lone ? 0 : begin, lone ? 2 : end, grain, count,
                    [&](std::int64_t first, std::int64_t last) {
                      const auto id = static_cast<std::size_t>(get_thread_num());
                      if (lone && id != 0) return;
                      partials[id].value = fold(lone ? begin : first, lone ? end : last, identity);
                    });
  // Ids without a chunk take part too, which shows when `identity` is not quite neutral.
  for (partial& next : partials) result = combine(result, next.value);
  return result;
}

/// Queues `task` on the inter-op pool, with this thread's registered context. Its exception goes to
/// parlane's handler. Throws as parlane::launch does.
inline void launch(std::function<void()> task) { parlane::launch(std::move(task)); }

/// Queues `task` on the loop threads. It runs inside this call instead on the OpenMP backend, in a
/// file without OpenMP, at a count of one, and inside a parallel region or another such task.
inline void intraop_launch(const std::function<void()>& task) {
  if (detail::runs_intraop_inline()) return task();
  detail::queue_intraop(task, [](auto nested) { parlane::post(std::move(nested)); });
}

}  // namespace PARLANE_DETAIL_ATEN
}  // namespace at

namespace torch {
using namespace at;
}
