// The loop count, its ceiling, and the inter-op count.
#include <algorithm>
#include <cstdlib>
#include <parlane/settings.hpp>
#include <stdexcept>
#include <string>

#include "core/platform/cgroup.hpp"
#include "core/state/environment.hpp"
#include "core/state/launcher.hpp"
#include "core/state/settings.hpp"
#include "core/sync/event_count.hpp"

namespace parlane::core {
namespace {

variable<int> own_variable("PARLANE_NUM_THREADS", &parse_count, a_count);
variable<int> openmp_variable("OMP_NUM_THREADS", &parse_count_list, a_count);
variable<int> interop_variable("PARLANE_NUM_INTEROP_THREADS", &parse_count, a_count);
constexpr const char* a_ceiling = "a whole number from 1 up";
variable<int> own_ceiling("PARLANE_MAX_THREADS", &parse_ceiling, a_ceiling);
variable<int> openmp_ceiling("OMP_THREAD_LIMIT", &parse_ceiling, a_ceiling);

constexpr char set_by_call[] = "set_num_threads";

struct choice {
  int count;
  const char* source;
};

/// A count and what decided it. The two are not read as a pair, since only reports show the source.
class setting {
 public:
  constexpr explicit setting(std::atomic<int>& count) noexcept : count_(count) {}

  /// Threads may race to decide. The first to finish wins, unless set() came earlier.
  choice get(choice (*decide)() noexcept) noexcept {
    if (count_.load() == 0) {
      const choice first = decide();
      const char* no_source = nullptr;
      source_.compare_exchange_strong(no_source, first.source);
      int no_count = 0;
      count_.compare_exchange_strong(no_count, first.count);
    }
    return {count_.load(), source_.load()};
  }

  void set(choice value) noexcept {
    source_.store(value.source);
    count_.store(value.count);
  }

 private:
  std::atomic<int>& count_;
  std::atomic<const char*> source_{nullptr};
};

std::atomic<int> first_count{0};
std::atomic<int> interop_count_if_known{0};
setting first_setting(first_count);
setting loop_setting(default_count_if_known);
setting ceiling_setting(ceiling_if_known);
setting interop_setting(interop_count_if_known);

choice look_around() noexcept {
  if (const auto count = own_variable.read()) return {*count, own_variable.name()};
  if (const auto count = openmp_variable.read()) return {*count, openmp_variable.name()};
  const int cpus = std::min(cpu_count(), max_count);
  const int quota = platform::cgroup_cpu_quota();
  const choice alone =
      quota != 0 && quota < cpus ? choice{quota, "the cgroup quota"} : choice{cpus, "usable CPUs"};
  const std::optional<rank_share> share = share_of_node(quota);
  return share && share->cpus < alone.count ? choice{share->cpus, share->source} : alone;
}

choice first_default() noexcept { return first_setting.get(&look_around); }

choice first_interop_default() noexcept {
  if (const auto count = interop_variable.read()) return {*count, interop_variable.name()};
  return first_default();
}

choice first_ceiling() noexcept {
  if (const auto count = own_ceiling.read()) return {*count, own_ceiling.name()};
  if (const auto count = openmp_ceiling.read()) return {*count, openmp_ceiling.name()};
  return {max_count, nullptr};
}

}  // namespace

int decide_ceiling() noexcept { return ceiling_setting.get(&first_ceiling).count; }

void store_ceiling(int most) noexcept {
  ceiling_setting.set({most, "set_max_threads"});
  event_count::of(&ceiling_if_known).notify(wake::ceiling);
}

const char* ceiling_source() noexcept { return ceiling_setting.get(&first_ceiling).source; }

int decide_default_count() noexcept { return loop_setting.get(&first_default).count; }

const char* default_count_source() noexcept { return loop_setting.get(&first_default).source; }

bool default_count_was_set() noexcept { return default_count_source() == set_by_call; }

int first_count_given(variable<int>& second) noexcept {
  if (const auto count = own_variable.read()) return *count;
  if (const auto count = second.read()) return *count;
  return first_default().count;
}

int interop_count() noexcept { return interop_setting.get(&first_interop_default).count; }

const char* interop_count_source() noexcept {
  return interop_setting.get(&first_interop_default).source;
}

void store_interop_count(int count) noexcept {
  interop_setting.set({count, "set_num_interop_threads"});
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

int detail::checked_count(index_t count) {
  if (count < 1 || count > core::max_count) {
    throw std::invalid_argument("parlane: a thread count must be from 1 to 4096, not " +
                                std::to_string(count));
  }
  return static_cast<int>(count);
}

int detail::push_count(int count) {
  core::position& where = core::this_thread().where;
  const int previous = std::exchange(where.lanes.count, checked_count(count));
  // The sign carries the flag through the caller, who only hands the value back.
  return std::exchange(where.count_was_chosen, true) ? previous : -previous;
}

void detail::pop_count(int previous) noexcept {
  core::position& where = core::this_thread().where;
  where.lanes.count = std::abs(previous);
  where.count_was_chosen = previous > 0;
}

void set_num_threads(int count) {
  core::loop_setting.set({detail::checked_count(count), core::set_by_call});
}

int get_num_threads() noexcept { return core::count_of(core::this_thread()); }

int get_max_threads() noexcept { return core::ceiling(); }

}  // namespace v1
}  // namespace parlane
