#include "core/context/context.hpp"

#include <stdexcept>

#include "core/platform/cpu.hpp"

namespace parlane::core {

/// Reused and never freed, so a thread may try to pin one that has just been unregistered.
struct alignas(platform::cache_line) registered_hooks {
  /// The registration and each captured state count one. Only a registration raises it from 0.
  std::atomic<std::uint32_t> users{0};
  /// From the start of a registration until the hooks have been destroyed.
  std::atomic<bool> occupied{true};
  /// Written before `users` leaves 0.
  const detail::context_ops* ops = nullptr;
  void* hooks = nullptr;
  registered_hooks* next_record = nullptr;
};

namespace {

std::atomic<registered_hooks*> newest_record{nullptr};
std::atomic<registered_hooks*> registry[max_contexts] = {};

constexpr context_set bit(int id) noexcept { return static_cast<context_set>(1U << id); }

registered_hooks& occupy_record() {
  for (registered_hooks* old = newest_record.load(); old != nullptr; old = old->next_record) {
    if (!old->occupied.exchange(true)) return *old;
  }
  auto* fresh = new registered_hooks;
  fresh->next_record = newest_record.load();
  while (!newest_record.compare_exchange_weak(fresh->next_record, fresh)) {
  }
  return *fresh;
}

void unpin(registered_hooks& context) noexcept {
  if (context.users.fetch_sub(1) != 1) return;
  context.ops->destroy_hooks(context.hooks);
  context.occupied.store(false);
}

/// Null if nothing is registered as `id` any more.
registered_hooks* pin(int id) noexcept {
  registered_hooks* context = registry[id].load();
  for (std::uint32_t users = context != nullptr ? context->users.load() : 0; users != 0;) {
    if (!context->users.compare_exchange_weak(users, users + 1)) continue;
    if (registry[id].load() == context) return context;
    unpin(*context);
    break;
  }
  return nullptr;
}

}  // namespace

int capture_contexts(context_set set, context_state* states) {
  int count = 0;
  for (int id = 0; (set >> id) != 0; ++id) {
    registered_hooks* context = (set & bit(id)) != 0 ? pin(id) : nullptr;
    if (context == nullptr) continue;
    try {
      context->ops->capture(context->hooks, states[count].bytes);
    } catch (...) {
      unpin(*context);
      destroy_contexts(states, count);
      throw;
    }
    states[count++].owner = context;
  }
  return count;
}

void destroy_contexts(context_state* states, int count) noexcept {
  while (count-- > 0) {
    states[count].owner->ops->destroy_state(states[count].bytes);
    unpin(*states[count].owner);
  }
}

std::exception_ptr run_in_context(const context_state* states, int count, void (*work)(void*),
                                  void* argument) noexcept {
  context_state saved[max_contexts];
  int installed = 0;
  std::exception_ptr error;
  try {
    for (; installed < count; ++installed) {
      const registered_hooks& context = *states[installed].owner;
      context.ops->install(context.hooks, states[installed].bytes, saved[installed].bytes);
    }
    work(argument);
  } catch (...) {
    error = std::current_exception();
  }
  while (installed-- > 0) {
    const registered_hooks& context = *states[installed].owner;
    try {
      context.ops->restore(context.hooks, saved[installed].bytes);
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
  core::registered_hooks& context = core::occupy_record();
  try {
    context.hooks = ops.adopt(hooks);
  } catch (...) {
    context.occupied.store(false);
    throw;
  }
  context.ops = &ops;
  context.users.store(1);
  for (int id = 0; id < core::max_contexts; ++id) {
    core::registered_hooks* vacant = nullptr;
    if (!core::registry[id].compare_exchange_strong(vacant, &context)) continue;
    core::registered_set.fetch_or(core::bit(id));
    return id;
  }
  core::unpin(context);
  throw std::length_error("parlane: at most 16 contexts can be registered at once");
}

void detail::remove_context(int id) noexcept {
  core::registered_set.fetch_and(static_cast<core::context_set>(~core::bit(id)));
  core::unpin(*core::registry[id].exchange(nullptr));
}

}  // namespace v1
}  // namespace parlane
