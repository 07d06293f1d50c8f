// Finds a per_lane that two threads use with one lane at once. A body claims its lane's entry when
// it first asks for it, and lets go when it ends. Compiled programs fix the layout of a per_lane,
// so claims are kept beside it. Where there is no room for one, the use goes unchecked.
//
// Only lane 0 is claimed, which every loop has. A body in lane k may use an object and then run a
// loop on it, whose own lane k is another thread. That is no race, and would look like one.
#include <iterator>
#include <parlane/per_lane.hpp>
#include <stdexcept>

#include "core/platform/per_process.hpp"
#include "core/state/thread_state.hpp"

namespace parlane::core {
namespace {

/// The claimed entry, or null. Relaxed throughout: a correct program orders a release before the
/// next claim by itself, and ordering them here would hide a race from ThreadSanitizer.
using claim_slot = std::atomic<const void*>;

struct claim_table {
  /// Multiplies by the golden ratio, so that objects at any stride seldom meet in a slot.
  claim_slot& slot_of(const void* entry) noexcept {
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(entry);
    return slots[address * 0x9e3779b97f4a7c15 >> (64 - slot_bits)];
  }

  static constexpr int slot_bits = 12;
  claim_slot slots[1 << slot_bits] = {};
};

/// Empty in a forked child, where the bodies of other threads never end.
per_process<claim_table> claimed;

void vacate(claim_slot& slot, const void* entry) noexcept {
  if (slot.load(std::memory_order_relaxed) != entry) return;
  slot.store(nullptr, std::memory_order_relaxed);
}

struct lane_claim final : dependent {
  void cut_loose() noexcept override;

  const void* entry = nullptr;
  claim_slot* slot = nullptr;
  /// It is the oldest of those that an inline_scope is to end.
  bool is_first_inline = false;
};

/// A stack, since bodies end in the reverse order of their claims.
struct thread_claims {
  lane_claim each[8];
  std::size_t count = 0;
};

thread_local thread_claims own_claims;

void lane_claim::cut_loose() noexcept {
  vacate(*slot, entry);
  --own_claims.count;
}

/// Whether the thread is in a body or task, and will hear of its end.
bool can_claim(const position& where) noexcept {
  const int lane = where.lanes.lane;
  return lane < 0 ? lane != detail::silent_lane : where.in_region;
}

[[noreturn]] PARLANE_DETAIL_NOINLINE void refuse_shared() {
  throw std::logic_error(
      "parlane: two threads are using lane 0 of a per_lane at once. Lanes are unique within one "
      "loop only: use per_thread in nested loops, forks, tasks and concurrent calls");
}

void stake_claim(thread_claims& own, void* const& entry) {
  thread_state& self = this_thread();
  claim_table* const table = can_claim(self.where) ? claimed.get() : nullptr;
  if (table == nullptr) return;
  claim_slot& slot = table->slot_of(&entry);
  const void* holder = nullptr;
  if (!slot.compare_exchange_strong(holder, &entry, std::memory_order_relaxed)) {
    if (holder == &entry) refuse_shared();
    return;
  }
  lane_claim& made = own.each[own.count++];
  made.entry = &entry;
  made.slot = &slot;
  made.is_first_inline = self.where.lanes.lane == detail::inline_lane;
  if (made.is_first_inline) self.where.lanes.lane = detail::claiming_lane;
  made.serial = ++self.dependents_made;
  self.dependents.push(made);
}

}  // namespace
}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

void*& detail::lane_table::claim() {
  void*& entry = own();
  if (&entry != near_) return entry;
  core::thread_claims& claims = core::own_claims;
  for (std::size_t i = claims.count; i-- != 0;) {
    if (claims.each[i].entry == &entry) return entry;
  }
  if (claims.count != std::size(claims.each)) core::stake_claim(claims, entry);
  return entry;
}

void detail::lane_table::drop_claims() noexcept {
  core::claim_table* const table = core::claimed.find();
  if (table != nullptr) core::vacate(table->slot_of(near_), near_);
}

void detail::end_inline_claims() noexcept {
  core::thread_claims& claims = core::own_claims;
  for (bool is_done = false; !is_done && claims.count != 0;) {
    core::lane_claim& newest = claims.each[claims.count - 1];
    is_done = newest.is_first_inline;
    core::this_thread().dependents.remove(newest);
    newest.cut_loose();
  }
}

}  // namespace v1
}  // namespace parlane
