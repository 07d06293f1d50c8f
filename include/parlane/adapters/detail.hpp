// What the adapters need from core. None of it names another library's types.
#pragma once

#include <parlane/concurrent.hpp>

namespace parlane {
inline namespace v1 {
namespace detail {

/// A loop over `count` independent jobs that runs each exactly once, whatever fails around them.
/// For callers in C. The jobs must not throw.
PARLANE_API void run_every_job(int count, job_fn run, void* body) noexcept;

/// Calls `run(body)` under one lock for the process, which a forked child finds free. Throws what
/// `run` throws, or std::bad_alloc.
PARLANE_API void run_in_turn(void (*run)(void* body), void* body);

/// Runs closures for callers that then block without helping.
struct closure_pool;

struct closure {
  void (*run)(void* state);
  void (*destroy)(void* state) noexcept;
  void* state;
};

PARLANE_API closure_pool* make_closure_pool(int threads);
/// Finishes the pool's closures first.
PARLANE_API void destroy_closure_pool(closure_pool* pool) noexcept;
/// Takes over `work`, also if it throws.
PARLANE_API void schedule_closure(closure_pool& pool, const closure& work);
/// Below `threads`, and unique among the helpers that are running its closures; -1 on others.
PARLANE_API int closure_seat(const closure_pool& pool) noexcept;

}  // namespace detail
}  // namespace v1
}  // namespace parlane
