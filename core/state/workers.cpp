// How workers wait, where they run, and how large their stacks are.
#include <parlane/settings.hpp>
#include <stdexcept>
#include <string>

#include "core/platform/process.hpp"
#include "core/state/environment.hpp"
#include "core/state/settings.hpp"
#include "core/sync/tuning.hpp"

namespace parlane::core {
namespace {

variable<wait_policy> policy_variable("PARLANE_WAIT_POLICY", &parse_wait_policy,
                                      "automatic, active or passive");
variable<placement> placement_variable("PARLANE_PLACEMENT", &parse_placement,
                                       "none, compact or spread");
variable<std::size_t> stack_variable("PARLANE_STACK_SIZE", &parse_stack_size,
                                     "a size from 64K to 1G, such as 16M");

constexpr auto unknown_policy = static_cast<wait_policy>(-1);
constexpr auto unknown_placement = static_cast<placement>(-1);
constexpr std::size_t unknown_size = SIZE_MAX;

std::atomic<wait_policy> policy{unknown_policy};
std::atomic<placement> places{unknown_placement};
std::atomic<std::size_t> stack_bytes{unknown_size};
std::atomic<int> keep_awake_guards{0};
std::atomic<bool> guards_follow_forks{false};

template <class T>
T read_once(std::atomic<T>& value, T unknown, variable<T>& source, T otherwise) noexcept {
  T seen = value.load(std::memory_order_relaxed);
  if (seen != unknown) return seen;
  const T first = source.read().value_or(otherwise);
  return value.compare_exchange_strong(seen, first) ? first : seen;
}

wait_policy current_policy() noexcept {
  return read_once(policy, unknown_policy, policy_variable, wait_policy::automatic);
}

}  // namespace

platform::nanos spin_bound() noexcept {
  switch (current_policy()) {
    case wait_policy::active:
      return tuning::active_spin;
    case wait_policy::passive:
      return 0;
    default:
      return tuning::automatic_spin;
  }
}

platform::nanos idle_spin(bool runs_loops) noexcept {
  const bool kept_awake = runs_loops && keep_awake_guards.load(std::memory_order_relaxed) > 0;
  return kept_awake ? platform::forever : spin_bound();
}

placement current_placement() noexcept {
  return read_once(places, unknown_placement, placement_variable, placement::none);
}

bool store_placement(placement where) noexcept { return places.exchange(where) != where; }

std::size_t stack_size() noexcept {
  return read_once(stack_bytes, unknown_size, stack_variable, std::size_t{0});
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void detail::change_keep_awake(int change) noexcept {
  if (!core::guards_follow_forks.load() && !core::guards_follow_forks.exchange(true)) {
    // The guards of other threads never end in a child.
    platform::on_fork_child(
        [] { core::keep_awake_guards.store(core::this_thread().keep_awake_guards); });
  }
  core::this_thread().keep_awake_guards += change;
  core::keep_awake_guards.fetch_add(change);
}

void set_wait_policy(wait_policy policy) {
  if (policy < wait_policy::automatic || policy > wait_policy::passive) {
    throw std::invalid_argument("parlane: " + std::to_string(static_cast<int>(policy)) +
                                " is not a wait policy");
  }
  core::policy.store(policy);
}

wait_policy get_wait_policy() noexcept { return core::current_policy(); }

placement get_placement() noexcept { return core::current_placement(); }

void set_stack_size(std::size_t bytes) {
  if (bytes != 0 && (bytes < core::min_stack_size || bytes > core::max_stack_size)) {
    throw std::invalid_argument("parlane: a stack size must be 0 or from 64 KiB to 1 GiB, not " +
                                std::to_string(bytes) + " bytes");
  }
  core::stack_bytes.store(bytes);
}

}  // namespace v1
}  // namespace parlane
