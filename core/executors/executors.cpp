#include "core/executors/executors.hpp"

#include <parlane/options.hpp>
#include <stdexcept>
#include <string>

#include "core/loops/board.hpp"
#include "core/settings/settings.hpp"
#include "core/tasks/task.hpp"

namespace parlane::core {
namespace {

struct factory : callback<detail::factory_fn> {
  using callback::callback;

  struct product {
    std::mutex making;
    std::atomic<bool> made{false};
    /// Written before `made`.
    ref<executor_state> pool;
  };

  ~factory() { products.destroy(); }

  per_process<product> products;
};

using worker_hook = callback<detail::worker_hook_fn>;

global_ref<executor_state> process_loops;
global_ref<executor_state> process_tasks;
global_ref<factory> interop_factory;
global_ref<worker_hook> start_hook;
std::atomic<std::uint64_t> last_id{0};
thread_local bool submitting_ticket = false;

bool covers(executor_use use, executor_use part) {
  if (use < executor_use::loops || use > executor_use::both) {
    throw std::invalid_argument("parlane: " + std::to_string(static_cast<int>(use)) +
                                " is not a use for an executor");
  }
  return use == part || use == executor_use::both;
}

/// A host may run a ticket inside submit, or while one of our bodies waits for the host's own work.
/// Helping from there could enter a body under its own lock, so the seat is given up.
void run_ticket(void* argument) {
  auto& ticket = *static_cast<seat*>(argument);
  if (submitting_ticket || this_thread().depth != 0) return ticket.taken.store(false);
  ticket.run(ticket);
}

/// Holds the loop meanwhile, so that the host may end its pool as soon as its loops have returned.
bool summon(errand& item, int /*seat*/, int /*seats*/) noexcept {
  auto& ticket = static_cast<seat&>(item);
  board& table = *ticket.table;
  if (!table.hold()) return false;
  const scoped_value<bool> submitting(submitting_ticket, true);
  const bool taken =
      table.with().host != nullptr && table.with().host->submit({&run_ticket, &ticket});
  table.let_go();
  return taken;
}

bool wants_thread_back(platform::nanos stayed) noexcept { return stayed > tuning::longest_loan; }

}  // namespace

const lender executor_lender{&summon, &wants_thread_back};

ref<executor_state> find_executor(const executor_choice* choice, executor_use use) noexcept {
  const bool loops = use == executor_use::loops;
  const auto* chosen = choice == nullptr ? nullptr : loops ? &choice->loops : &choice->tasks;
  ref<executor_state> host = chosen != nullptr && chosen->has_value()
                                 ? **chosen
                                 : (loops ? process_loops : process_tasks).get();
  return host && host->born == platform::generation() ? host : ref<executor_state>();
}

ref<executor_state> supplied_interop_pool(bool make) {
  const ref<factory> maker = interop_factory.get();
  if (!maker) return {};
  factory::product* product = make ? maker->products.get() : maker->products.find();
  if (product == nullptr && make) throw std::bad_alloc();
  if (make && !product->made.load()) {
    const std::lock_guard<std::mutex> lock(product->making);
    if (!product->made.load()) {
      product->pool =
          ref<executor_state>::adopt(maker->call(maker->callable.self, interop_count()));
      product->made.store(true);
    }
  }
  return product != nullptr && product->made.load() ? product->pool : ref<executor_state>();
}

void announce_worker(worker_kind kind, int index) noexcept {
  const ref<worker_hook> hook = start_hook.get();
  if (!hook) return;
  const at_work_scope in_hook(this_thread());
  try {
    hook->call(hook->callable.self, kind, index);
  } catch (...) {
    report_unhandled(std::current_exception());
  }
}

}  // namespace parlane::core

namespace parlane {
inline namespace v1 {
namespace detail {

using core::ref;

bool executor_state::submit(work_item item) const noexcept {
  try {
    return call(callable.self, item);
  } catch (...) {
    return false;
  }
}

executor_state* make_executor(int threads, submit_fn submit, owned_callable callable) {
  ref<executor_state> state = core::make_callback<executor_state>(submit, callable);
  state->threads = checked_count(threads);
  state->backlog = ref<core::backlog>::adopt(new core::backlog);
  state->id = core::last_id.fetch_add(1) + 1;
  core::executors_exist.store(true);
  return state.leak();
}

void retain(executor_state* state) noexcept { ref<executor_state>::share(state).leak(); }

void release(executor_state* state) noexcept { ref<executor_state>::adopt(state); }

void set_process_executor(executor_state* state, executor_use use) {
  const auto host = ref<executor_state>::share(state);
  if (core::covers(use, executor_use::loops)) core::process_loops.set(host);
  if (core::covers(use, executor_use::tasks)) core::process_tasks.set(host);
}

executor_choice* push_executor(executor_state* state, executor_use use) {
  executor_choice*& current = core::this_thread().where.executors;
  auto choice = ref<executor_choice>::adopt(new executor_choice);
  if (current != nullptr) {
    choice->loops = current->loops;
    choice->tasks = current->tasks;
  }
  if (core::covers(use, executor_use::loops)) choice->loops = ref<executor_state>::share(state);
  if (core::covers(use, executor_use::tasks)) choice->tasks = ref<executor_state>::share(state);
  return std::exchange(current, choice.leak());
}

void pop_executor(executor_choice* previous) noexcept {
  ref<executor_choice>::adopt(std::exchange(core::this_thread().where.executors, previous));
}

void set_interop_factory(factory_fn make, owned_callable callable) {
  core::interop_factory.set(core::make_callback<core::factory>(make, callable));
  core::executors_exist.store(true);
}

void set_worker_hook(worker_hook_fn hook, owned_callable callable) {
  core::start_hook.set(core::make_callback<core::worker_hook>(hook, callable));
}

}  // namespace detail
}  // namespace v1
}  // namespace parlane
