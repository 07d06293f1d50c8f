#pragma once

#include <parlane/detail/recording.hpp>
#include <parlane/parallel_for.hpp>
#include <type_traits>

namespace parlane {
inline namespace v1 {

namespace detail {

struct team_member;
struct team_access;
using member_fn = void (*)(void* body, team_member& member, int rank, int size);

/// `opts` may be null.
PARLANE_API void run_members(member_fn run, void* body, const loop_options* opts, call_site site);
PARLANE_API void team_barrier(team_member& own);
PARLANE_API void team_single(team_member& own, void (*run)(void* body), void* body);
PARLANE_API void team_share(team_member& own, index_t begin, index_t end, index_t grain,
                            chunk_fn run, void* body);

}  // namespace detail

/// One member's view of its team. All members must make the same calls of barrier(), single() and
/// share() in the same order, each from its own function and not from a body inside that. Otherwise
/// these or run_team() throw std::logic_error. Once a member has thrown, they throw
/// parlane::cancelled.
class team {
 public:
  team(const team&) = delete;
  team& operator=(const team&) = delete;

  /// From 0, which is the caller, to below size(). It is also the member's lane.
  [[nodiscard]] int rank() const noexcept { return rank_; }
  /// The number of members: at least 1, and at most the count.
  [[nodiscard]] int size() const noexcept { return size_; }

  /// Returns when all members have called it, and what they wrote before is visible.
  void barrier() { detail::team_barrier(member_); }

  /// One member calls its `g()`, and then all meet at a barrier. What `g` throws ends the team.
  template <class G>
  void single(G&& g) {
    static_assert(std::is_invocable_v<G&>, "parlane: single() needs a callable g()");
    auto call = [&] { static_cast<void>(g()); };
    detail::team_single(
        member_, [](void* own) { (*static_cast<decltype(call)*>(own))(); }, &call);
  }

  /// A balanced loop, which all members enter with the same range and grain, and which ends in a
  /// barrier. Each member calls only its own `body(b, e)`. Throws as parallel_for, and what a body
  /// throws ends the team.
  template <class Begin, class End, class Grain, class Body>
  void share(Begin begin, End end, Grain grain, Body&& body) {
    static_assert(std::is_invocable_v<Body&, index_t, index_t>,
                  "parlane: the body must be callable as body(begin, end)");
    if constexpr (std::is_function_v<std::remove_reference_t<Body>>) {
      share(begin, end, grain, &body);
    } else {
      const index_t first = detail::to_index(begin);
      const index_t last = detail::to_index(end);
      detail::check_bounds<std::remove_reference_t<Body>>(first, last);
      detail::team_share(member_, first, last, detail::to_grain(grain),
                         &detail::run_chunk<std::remove_reference_t<Body>>, detail::erase(body));
    }
  }

  /// The same, cut anywhere.
  template <class Begin, class End, class Body>
  void share(Begin begin, End end, Body&& body) {
    share(begin, end, 1, body);
  }

 private:
  friend struct detail::team_access;
  team(detail::team_member& member, int rank, int size) noexcept
      : member_(member), rank_(rank), size_(size) {}

  detail::team_member& member_;
  int rank_;
  int size_;
};

namespace detail {
struct team_access {
  template <class F>
  static void run(const loop_options* opts, F& f, call_site site) {
    if constexpr (!std::is_invocable_v<F&, team&>) {
      static_assert(sizeof(F*) == 0, "parlane: run_team() needs a callable f(parlane::team&)");
    } else if constexpr (std::is_function_v<F>) {
      F* pointer = &f;
      run(opts, pointer, site);
    } else {
      const member_fn call = [](void* body, team_member& member, int rank, int size) {
        team own(member, rank, size);
        static_cast<void>((*static_cast<F*>(body))(own));
      };
      const recorded_call recorded(site, "run_team", call_kind::team, 0, 1, no_grain, opts);
      run_members(call, detail::erase(f), opts, site);
    }
  }
};
}  // namespace detail

/// Calls `f(team&)` once on each of as many threads as the count allows and are free, all at the
/// same time, so the calls may wait for each other. That may be the caller alone. Returns when all
/// have, and rethrows the first exception. In `f`, get_num_threads() is the team's size. Throws
/// std::bad_alloc.
template <class F>
void run_team(F&& f, detail::call_site site = detail::here()) {
  detail::team_access::run(nullptr, f, site);
}

/// The same, with the count, name, stop and poll of `opts`. Throws parlane::cancelled if the stop
/// came before the start, or made share() skip work.
template <class F>
void run_team(const options& opts, F&& f, detail::call_site site = detail::here()) {
  detail::team_access::run(&detail::options_access::values(opts), f, site);
}

}  // namespace v1
}  // namespace parlane
