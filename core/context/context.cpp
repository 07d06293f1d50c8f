#include "core/context/context.hpp"

#include <stdexcept>

#include "core/platform/cpu.hpp"

namespace parlane::core {
namespace {

struct alignas(platform::cache_line) entry {
  /// The registration and each pin count one. It never rises from 0 except by a registration.
  std::atomic<std::uint32_t> users{0};
  /// From the start of a registration until the hooks have been destroyed.
  std::atomic<bool> occupied{false};
  /// Written before `users` leaves 0.
  const detail::context_ops* ops = nullptr;
  void* hooks = nullptr;
};

entry entries[max_contexts];

constexpr context_set bit(int id) noexcept { return static_cast<context_set>(1U << id); }

bool pin(entry& context) noexcept {
  for (std::uint32_t users = context.users.load(); users != 0;) {
    if (context.users.compare_exchange_weak(users, users + 1)) return true;
  }
  return false;
}

void unpin(entry& context) noexcept {
  if (context.users.fetch_sub(1) != 1) return;
  context.ops->destroy_hooks(context.hooks);
  context.occupied.store(false);
}

/// Calls `visit(id, position)` for each member, in order.
template <class Visit>
void for_each(context_set set, Visit visit) {
  for (int id = 0, position = 0; (set >> id) != 0; ++id) {
    if ((set & bit(id)) != 0) visit(id, position++);
  }
}

}  // namespace

context_set pin_contexts() noexcept {
  context_set pinned = 0;
  for_each(registered_contexts.load(), [&](int id, int /*position*/) {
    if (pin(entries[id])) pinned |= bit(id);
  });
  return pinned;
}

void unpin_contexts(context_set set) noexcept {
  for_each(set, [](int id, int /*position*/) { unpin(entries[id]); });
}

void capture_contexts(context_set set, context_state* states) {
  context_set captured = 0;
  try {
    for_each(set, [&](int id, int position) {
      entries[id].ops->capture(entries[id].hooks, states[position].bytes);
      captured |= bit(id);
    });
  } catch (...) {
    destroy_contexts(captured, states);
    throw;
  }
}

void destroy_contexts(context_set set, context_state* states) noexcept {
  for_each(set,
           [&](int id, int position) { entries[id].ops->destroy_state(states[position].bytes); });
}

void context_snapshot::capture() {
  const context_set pinned = pin_contexts();
  try {
    capture_contexts(pinned, states_);
  } catch (...) {
    unpin_contexts(pinned);
    throw;
  }
  set_ = pinned;
}

std::exception_ptr run_in_context(context_set set, const context_state* states, void (*work)(void*),
                                  void* argument) noexcept {
  context_state saved[max_contexts];
  const entry* installed[max_contexts];
  int count = 0;
  std::exception_ptr error;
  try {
    for_each(set, [&](int id, int position) {
      entries[id].ops->install(entries[id].hooks, states[position].bytes, saved[position].bytes);
      installed[count++] = &entries[id];
    });
    work(argument);
  } catch (...) {
    error = std::current_exception();
  }
  while (count-- > 0) {
    try {
      installed[count]->ops->restore(installed[count]->hooks, saved[count].bytes);
    } catch (...) {
      if (!error) error = std::current_exception();
    }
  }
  return error;
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {

int detail::add_context(const context_ops& ops, void* hooks) {
  void* own = ops.adopt(hooks);
  for (int id = 0; id < core::max_contexts; ++id) {
    core::entry& context = core::entries[id];
    if (context.occupied.exchange(true)) continue;
    context.ops = &ops;
    context.hooks = own;
    context.users.store(1);
    core::registered_contexts.fetch_or(core::bit(id));
    return id;
  }
  ops.destroy_hooks(own);
  throw std::length_error("parlane: at most 16 contexts can be registered at once");
}

void detail::remove_context(int id) noexcept {
  core::registered_contexts.fetch_and(static_cast<core::context_set>(~core::bit(id)));
  core::unpin(core::entries[id]);
}

}  // namespace v1
}  // namespace parlane
