#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "os.hpp"
#include "os_posix.hpp"

namespace parlane_test {
namespace {

std::string drain(std::FILE* file) {
  std::string text;
  std::fseek(file, 0, SEEK_SET);
  for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) text += static_cast<char>(c);
  std::fclose(file);
  return text;
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

// The signal's default action needs no thread, which would disturb the tests that count threads,
// and no handler, which ThreadSanitizer would hold back in a hung process.
void arm_watchdog(int seconds) { alarm(seconds); }

std::string wait_for_process(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    if (errno != EINTR) return std::strerror(errno);
  }
  if (WIFSIGNALED(status)) {
    return WTERMSIG(status) == SIGALRM ? "timed out" : strsignal(WTERMSIG(status));
  }
  return WEXITSTATUS(status) == 0 ? "" : "exit status " + std::to_string(WEXITSTATUS(status));
}

process_result run_process(const std::string& program, const std::string& argument,
                           const std::vector<std::string>& environment) {
  std::vector<std::string> command;
  // A cross build runs under an emulator, which Meson names here.
  const char* wrapper = std::getenv("MESON_EXE_WRAPPER");
  std::istringstream words(wrapper != nullptr ? wrapper : "");
  for (std::string word; words >> word;) command.push_back(word);
  command.insert(command.end(), {program, argument});

  std::FILE* output = std::tmpfile();
  std::FILE* errors = std::tmpfile();
  if (output == nullptr || errors == nullptr) return {"no temporary file", "", ""};
  posix_spawn_file_actions_t redirect;
  posix_spawn_file_actions_init(&redirect);
  posix_spawn_file_actions_adddup2(&redirect, fileno(output), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&redirect, fileno(errors), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), &redirect, nullptr,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&redirect);
  return {error != 0 ? std::strerror(error) : wait_for_process(child), drain(output),
          drain(errors)};
}

}  // namespace parlane_test
