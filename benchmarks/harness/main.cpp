// The command line of a benchmark program. `compare` drives it, and it can be run under a profiler.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "harness/machine.hpp"
#include "harness/measure.hpp"
#include "workloads/simple_loops.hpp"

namespace bench {
namespace {

constexpr const char* usage =
    "usage: PROGRAM [--variant=NAME] [--threads=N] [--time=MS] [--step-ns=NS]\n"
    "               [--benchmark_...] ROW...\n"
    "       PROGRAM [--variant=NAME] [--threads=N] --list\n"
    "       PROGRAM --calibrate | --round-trip\n";

struct command {
  std::map<std::string, std::string> options{
      {"--variant", ""}, {"--threads", ""}, {"--time", ""}, {"--step-ns", ""}};
  std::string action;
  std::vector<std::string> rows;

  command(int argc, char** argv) {
    for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
      const std::size_t equals = word.find('=');
      if (word == "--list" || word == "--calibrate" || word == "--round-trip") {
        action = word;
      } else if (word[0] != '-') {
        rows.push_back(word);
      } else if (equals != std::string::npos && options.count(word.substr(0, equals)) != 0) {
        options[word.substr(0, equals)] = word.substr(equals + 1);
      } else {
        throw std::invalid_argument("unknown option " + word + "\n" + usage);
      }
    }
  }

  /// The option's value, which must be at least `least`; 0 if it was not given.
  [[nodiscard]] double number(const std::string& name, double least) const {
    const std::string& text = options.at(name);
    if (text.empty()) return 0;
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (*end != '\0' || !(value >= least && value <= 1e6)) {
      throw std::invalid_argument("bad value in " + name + "=" + text);
    }
    return value;
  }
};

const char* name_of(row_kind kind) {
  constexpr const char* names[] = {"plain", "brief", "slow", "untimed"};
  return names[static_cast<int>(kind)];
}

/// One line for the runtime and one for each row, with tabs between the fields.
void print_list(const catalog& rows) {
  const runtime& described = rows.given().under_test;
  std::printf("%s\t%s\t%d\n", described.library.c_str(), described.about.c_str(),
              described.default_threads);
  for (const row& each : rows.rows()) {
    std::printf("%s\t%s\t%s\t%s\t%s\t%s\n", each.name.c_str(), each.group.c_str(),
                each.process.c_str(), name_of(each.kind), each.environment.c_str(),
                each.about.c_str());
  }
}

const row& find_row(const catalog& rows, const std::string& name) {
  for (const row& each : rows.rows()) {
    if (each.name == name) return each;
  }
  throw std::invalid_argument("this runtime has no row " + name + "; --list shows its rows");
}

void run_rows(const catalog& rows, const std::vector<std::string>& names, double time_ms) {
  if (names.empty()) throw std::invalid_argument(std::string("no row given\n") + usage);
  const int threads = find_row(rows, names.front()).threads;
  for (const std::string& name : names) {
    const row& chosen = find_row(rows, name);
    if (chosen.threads != threads) {
      throw std::invalid_argument(name + " has another thread count than " + names.front());
    }
    register_row(chosen, time_ms);
  }
  benchmark::AddCustomContext("round_trip_us", std::to_string(round_trip_seconds() * 1e6));
  const runtime& under_test = rows.given().under_test;
  under_test.start(threads);
  const task run_all{[](void* /*state*/) { benchmark::RunSpecifiedBenchmarks(); }, nullptr};
  under_test.enter == nullptr ? run_all() : under_test.enter(run_all);
  finish_rows();
}

void execute(const command& asked) {
  if (asked.action == "--calibrate") {
    std::printf("%.6g\n", measure_step_ns());
    return;
  }
  if (asked.action == "--round-trip") {
    std::printf("%.4g\n", round_trip_seconds() * 1e6);
    return;
  }
  setting given;
  given.variant = asked.options.at("--variant");
  given.under_test = make_runtime(given.variant);
  given.threads = static_cast<int>(asked.number("--threads", 1));
  if (given.threads == 0) given.threads = given.under_test.default_threads;
  catalog rows(given);
  add_all_rows(rows);
  if (asked.action == "--list") return print_list(rows);

  given.step_ns = asked.number("--step-ns", 0.01);
  if (given.step_ns == 0) given.step_ns = measure_step_ns();
  const double time_ms = asked.number("--time", 0.01);
  run_rows(rows, asked.rows, time_ms == 0 ? 200 : time_ms);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    benchmark::Initialize(&argc, argv);
    bench::execute(bench::command(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
