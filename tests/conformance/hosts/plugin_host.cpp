// A program that knows nothing of parlane, and loads plugins that do.
// usage: plugin_host SCENARIO shared|static FIRST_PLUGIN SECOND_PLUGIN
#include <dirent.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <thread>

#include "plugin.hpp"
#include "require.hpp"

namespace {

class loaded_plugin {
 public:
  explicit loaded_plugin(const char* path, int scope = RTLD_LOCAL)
      : handle_(dlopen(path, RTLD_NOW | scope)) {
    require(handle_ != nullptr, dlerror());
    reinterpret_cast<void (*)(plugin_api*)>(dlsym(handle_, "describe_plugin"))(&api_);
  }
  loaded_plugin(const loaded_plugin&) = delete;
  loaded_plugin& operator=(const loaded_plugin&) = delete;
  ~loaded_plugin() { dlclose(handle_); }
  const plugin_api* operator->() const { return &api_; }

 private:
  void* handle_;
  plugin_api api_{};
};

int thread_count() {
  int count = 0;
  DIR* folder = opendir("/proc/self/task");
  while (const dirent* entry = readdir(folder)) count += entry->d_name[0] != '.' ? 1 : 0;
  closedir(folder);
  return count;
}

long slow_index(long index, const void*) {
  usleep(500);
  return index;
}

void look_around(const char* path) {
  const int before = thread_count();
  const loaded_plugin plugin(path);
  require(plugin->look_around(), "right answers from the getters");
  require(thread_count() == before, "no new thread");
}

void reload(const char* path) {
  // A sanitizer starts a thread of its own along with the program's first.
  std::thread([] {}).join();
  const int before = thread_count();
  for (int round = 0; round < 200; ++round) {
    const loaded_plugin plugin(path);
    plugin->set_count(4);
    if (round % 20 == 0) require(plugin->sum(8, slow_index, nullptr) == 28, "a right sum");
    require(plugin->exercise(), "right results after a reload");
  }
  require(thread_count() <= before + 3 + 2, "no more threads than one loop and one task need");
}

/// Destructors of thread-local state, and fork handlers, are code that must not be left dangling.
void outlive(const char* path) {
  std::thread([&] {
    const loaded_plugin plugin(path);
    plugin->set_count(4);
    require(plugin->exercise(), "right results on a thread");
  }).join();
  require(loaded_plugin(path)->look_around(), "right answers from the getters");
  const pid_t child = fork();
  if (child == 0) _exit(0);
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "a clean fork after unloading");
}

struct nest {
  const loaded_plugin& outer;
  const loaded_plugin& inner;
  int depth;
};

/// Counts the leaves of a tree of loops that alternate between two plugins.
long count_leaves(long, const void* context) {
  const nest& here = *static_cast<const nest*>(context);
  if (here.depth == 0) return slow_index(1, nullptr);
  const nest below{here.inner, here.outer, here.depth - 1};
  return here.outer->sum(4, count_leaves, &below);
}

void nest_two(bool shared, const char* first_path, const char* second_path) {
  std::thread([] {}).join();
  const int before = thread_count();
  const loaded_plugin first(first_path, RTLD_GLOBAL);
  const loaded_plugin second(second_path, RTLD_GLOBAL);
  require(first->sum != second->sum, "two distinct plugins");
  first->set_count(3);
  second->set_count(4);
  require(first->count() == (shared ? 4 : 3), "one count for each copy of parlane");
  const nest forwards{first, second, 3};
  const nest backwards{second, first, 3};
  require(count_leaves(0, &forwards) == 64 && count_leaves(0, &backwards) == 64, "every leaf");
  require(!shared || thread_count() <= before + 3, "one pool");
  std::thread other([&] { require(count_leaves(0, &backwards) == 64, "every leaf on a thread"); });
  require(count_leaves(0, &forwards) == 64, "every leaf beside another caller");
  other.join();
  require(first->exercise() && second->exercise(), "right results from both");
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 5, "a scenario, a kind of linking and two plugins");
  const std::string scenario = argv[1];
  if (scenario == "look_around") {
    look_around(argv[3]);
    return 0;
  }
  setenv("PARLANE_NUM_INTEROP_THREADS", "2", 1);
  if (scenario == "reload") {
    reload(argv[3]);
  } else if (scenario == "outlive") {
    setenv("PLUGIN_RUNS_AT_LOAD", "1", 1);
    outlive(argv[3]);
  } else {
    require(scenario == "nest", "a known scenario");
    nest_two(std::string(argv[2]) == "shared", argv[3], argv[4]);
  }
}
