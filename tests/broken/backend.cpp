// A small backend with a switch for faults, to show that the conformance suite can fail.
// BROKEN_BACKEND_FAULT names the fault; without one the same tests must pass.
#include "backends/backend.hpp"

#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>

#include "core/loops/job.hpp"

namespace parlane::backend {
namespace {

bool has_fault(std::string_view fault) {
  const char* chosen = std::getenv("BROKEN_BACKEND_FAULT");
  return chosen != nullptr && chosen == fault;
}

}  // namespace

const char* const name = "broken";

description describe() noexcept { return {"a test", 2, nullptr}; }

void lend(core::job& job) noexcept {
  const core::invitation to_loop = job.open(job.count());
  std::vector<std::thread> helpers;
  for (int seat = 1; seat < job.count(); ++seat) {
    helpers.emplace_back([to_loop, seat] { to_loop.help(seat); });
  }
  if (has_fault("leads_elsewhere")) {
    std::thread([&job] { job.lead(); }).join();
  } else if (!has_fault("returns_early")) {
    job.lead();
  }
  for (std::thread& helper : helpers) helper.join();
}

bool post(core::errand& task, int /*count*/) noexcept {
  if (!has_fault("posts_inline")) return false;
  task.run(task);
  return true;
}

void release_threads() noexcept {}

}  // namespace parlane::backend
