// parlane-info: what a program that loads this library would get here, and why.
#include <parlane/parlane.h>

#include <cstdio>
#include <parlane/settings.hpp>
#include <string>

namespace {

constexpr const char* usage =
    "usage: parlane-info [--backend | --version | --help]\n"
    "Prints parlane's backend, its thread counts and why they were chosen.\n";

int print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return 0;
  std::perror("parlane-info");
  return 1;
}

int refuse(const char* argument) {
  std::fprintf(stderr, "parlane-info: unexpected argument '%s'\n%s", argument, usage);
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return print(parlane::get_parallel_info());
  if (argc > 2) return refuse(argv[2]);
  const std::string option = argv[1];
  if (option == "--backend") return print(parlane::backend_name() + std::string("\n"));
  if (option == "--version") return print(parlane_version() + std::string("\n"));
  if (option == "--help" || option == "-h") return print(usage);
  return refuse(argv[1]);
}
