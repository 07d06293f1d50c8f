// The program that test_trace.py traces: traced LOOPS [NAME]
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <parlane/parlane.hpp>

namespace {

void loop(const char* name) {
  const auto opts = parlane::options().schedule(parlane::schedule::fixed).threads(4).name(name);
  parlane::parallel_for(0, 40, opts, [](parlane::index_t, parlane::index_t) {});
}

}  // namespace

int main(int argc, char** argv) {
  std::atexit([] { loop("at exit"); });
  const char* name = argc > 2 ? argv[2] : nullptr;

  parlane::launch(name, [] {}).get();

  // A child's exit must leave the parent's file alone.
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = 1;
  waitpid(child, &status, 0);
  for (long left = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; left > 0; --left) loop(name);
  return status != 0 ? 1 : 0;
}
