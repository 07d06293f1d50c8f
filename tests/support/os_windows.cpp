#include <windows.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

#include "os.hpp"

namespace parlane_test {
namespace {

HANDLE temporary_file() {
  char folder[MAX_PATH + 1];
  char path[MAX_PATH + 1];
  GetTempPathA(sizeof folder, folder);
  GetTempFileNameA(folder, "par", 0, path);
  SECURITY_ATTRIBUTES inherited{sizeof(SECURITY_ATTRIBUTES), nullptr, TRUE};
  return CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS,
                     FILE_FLAG_DELETE_ON_CLOSE, nullptr);
}

std::string drain(HANDLE file) {
  std::string text(GetFileSize(file, nullptr), '\0');
  DWORD length = 0;
  SetFilePointer(file, 0, nullptr, FILE_BEGIN);
  ReadFile(file, text.data(), static_cast<DWORD>(text.size()), &length, nullptr);
  CloseHandle(file);
  text.resize(length);
  return text;
}

}  // namespace

void arm_watchdog(int seconds) {
  static std::atomic<ULONGLONG> deadline{0};
  if (deadline.exchange(GetTickCount64() + 1000ULL * seconds) != 0) return;
  std::thread([] {
    while (GetTickCount64() < deadline) Sleep(500);
    std::fputs("timed out\n", stderr);
    TerminateProcess(GetCurrentProcess(), 3);
  }).detach();
}

process_result run_process(const std::string& program, const std::string& argument,
                           const std::vector<std::string>& environment) {
  std::string command = '"' + program + "\" " + argument;
  std::string block;
  for (const std::string& entry : environment) block += entry + '\0';

  STARTUPINFOA start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdOutput = temporary_file();
  start.hStdError = temporary_file();
  PROCESS_INFORMATION child{};
  std::string trouble;
  if (CreateProcessA(nullptr, command.data(), nullptr, nullptr, TRUE, 0, block.data(), nullptr,
                     &start, &child)) {
    DWORD status = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    if (status != 0) trouble = "exit status " + std::to_string(status);
  } else {
    trouble = "could not start, error " + std::to_string(GetLastError());
  }
  return {trouble, drain(start.hStdOutput), drain(start.hStdError)};
}

}  // namespace parlane_test
