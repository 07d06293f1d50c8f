#include "core/state/trace_sink.hpp"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "core/diagnostics/json.hpp"
#include "core/platform/compiler.hpp"
#include "core/platform/mutex.hpp"
#include "core/platform/process.hpp"
#include "core/platform/thread.hpp"
#include "core/state/observers.hpp"
#include "core/state/parse.hpp"

namespace parlane::core {
namespace {

// Together they keep a trace under 50 MB of memory.
constexpr std::size_t max_events = 500000;
constexpr std::size_t max_name_bytes = std::size_t{8} << 20;
constexpr std::size_t longest_name = 4096;

struct event {
  /// The name is one of the recorder's, as JSON.
  activity what;
  platform::nanos duration;
  int thread;
};

void warn(const std::string& path, int error) {
  std::fprintf(stderr, "parlane: cannot write the trace to PARLANE_TRACE=%s: %s\n",
               json_string(path).c_str(), std::strerror(error));
}

class recorder {
 public:
  recorder(std::string path, std::FILE* file) : path_(std::move(path)), file_(file) {
    // Pages that are never filled take no memory.
    events_.reserve(max_events);
  }

  /// A forked child leaves the file, and the lock, to its parent.
  [[nodiscard]] bool is_ours() const noexcept { return born_ == platform::generation(); }

  void add(const activity& what) noexcept {
    thread_local int thread = 0;
    event done{what, platform::exact_now() - what.start_time, thread};
    const std::lock_guard<platform::mutex> lock(mutex_);
    try {
      if (events_.size() < max_events && (done.what.name = keep_name(what)) != nullptr) {
        if (thread == 0) {
          thread_names_.push_back(json_string(platform::thread_name()));
          done.thread = thread = static_cast<int>(thread_names_.size());
        }
        return events_.push_back(done);
      }
    } catch (const std::bad_alloc&) {
      // Counted below.
    }
    ++dropped_;
  }

  void write() {
    const std::lock_guard<platform::mutex> lock(mutex_);
    const long process = platform::process_id();
    std::fprintf(file_,
                 "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":%zu},"
                 "\"traceEvents\":[\n"
                 R"({"ph":"M","name":"process_name","pid":%ld,"args":{"name":"parlane"}})",
                 dropped_, process);
    for (std::size_t i = 0; i < thread_names_.size(); ++i) {
      std::fprintf(file_,
                   ",\n"
                   R"({"ph":"M","name":"thread_name","pid":%ld,"tid":%zu,"args":{"name":%s}})",
                   process, i + 1, thread_names_[i].c_str());
    }
    for (const event& done : events_) write_event(done, process);
    std::fputs("\n]}\n", file_);

    if (!platform::close_written(file_)) return warn(path_, errno);
    if (dropped_ != 0) {
      std::fprintf(stderr, "parlane: the trace is full: it dropped %zu events and kept %zu\n",
                   dropped_, events_.size());
    }
  }

 private:
  static const char* kind_name(activity_kind kind) noexcept {
    return kind == activity_kind::loop ? "loop" : kind == activity_kind::chunk ? "chunk" : "task";
  }

  /// Null if there is no room for another name.
  const char* keep_name(const activity& what) {
    const std::string_view name =
        std::string_view(what.name != nullptr ? what.name : kind_name(what.kind))
            .substr(0, longest_name);
    auto known = names_.find(name);
    if (known == names_.end()) {
      if (name_bytes_ >= max_name_bytes) return nullptr;
      known = names_.emplace(name, json_string(name)).first;
      name_bytes_ += known->first.capacity() + known->second.capacity() + 2 * sizeof *known;
    }
    return known->second.c_str();
  }

  /// Times are microseconds, written from integers so that the locale cannot change the point.
  void write_event(const event& done, long process) const {
    const activity& what = done.what;
    const platform::nanos start = std::max<platform::nanos>(what.start_time - origin_, 0);
    std::fprintf(file_,
                 ",\n"
                 R"({"ph":"X","name":%s,"cat":"%s","pid":%ld,"tid":%d,"ts":%)" PRId64
                 ".%03d"
                 R"(,"dur":%)" PRId64
                 ".%03d"
                 R"(,"args":{"id":%)" PRIu64,
                 what.name, kind_name(what.kind), process, done.thread, start / 1000,
                 static_cast<int>(start % 1000), done.duration / 1000,
                 static_cast<int>(done.duration % 1000), what.id);
    if (what.kind != activity_kind::task) {
      std::fprintf(file_, R"(,"begin":%)" PRId64 R"(,"end":%)" PRId64, what.begin, what.end);
    }
    if (what.kind == activity_kind::chunk) std::fprintf(file_, R"(,"lane":%d)", what.lane);
    std::fputs("}}", file_);
  }

  const std::string path_;
  std::FILE* const file_;
  const std::uint32_t born_ = platform::generation();
  const platform::nanos origin_ = platform::exact_now();
  platform::mutex mutex_;
  std::vector<event> events_;
  std::size_t dropped_ = 0;
  std::map<std::string, std::string, std::less<>> names_;
  std::size_t name_bytes_ = 0;
  std::vector<std::string> thread_names_;
};

std::atomic<bool> variable_claimed{false};
std::atomic<bool> variable_read{false};
/// Never destroyed, since workers may run until the process is gone.
std::atomic<recorder*> the_recorder{nullptr};

/// Opens `path`. If another process or copy of parlane traces to it, takes a numbered one instead.
std::FILE* open_unshared(std::string& path) {
  const std::string wanted = path;
  for (int number = 2;; ++number) {
    std::FILE* file = platform::open_to_write(path.c_str());
    if (file != nullptr || errno != EBUSY || number > max_count) return file;
    path = wanted + "." + std::to_string(number);
  }
}

recorder* open_trace() noexcept {
  const platform::uncancellable opening;
  const char* value = std::getenv("PARLANE_TRACE");
  if (value == nullptr || bare_value(value).empty()) return nullptr;
  std::FILE* file = nullptr;
  try {
    std::string path(bare_value(value));
    const std::size_t mark = path.find("%p");
    if (mark != std::string::npos) path.replace(mark, 2, std::to_string(platform::process_id()));
    file = open_unshared(path);
    if (file != nullptr) return new recorder(path, file);
    warn(path, errno);
  } catch (const std::bad_alloc&) {
    if (file != nullptr) std::fclose(file);
    std::fputs("parlane: no memory for the trace that PARLANE_TRACE asks for\n", stderr);
  }
  return nullptr;
}

// After the host's exit handlers and static destructors, which may run loops.
PARLANE_AT_UNLOAD(write_trace) {
  recorder* trace = the_recorder.load();
  if (trace != nullptr && trace->is_ours()) trace->write();
}

}  // namespace

bool is_tracing() noexcept {
  if (!variable_read.load()) {
    // A child that was forked before the first loop leaves the file to its parent too.
    if (platform::generation() == 0) {
      if (!variable_claimed.exchange(true)) {
        the_recorder.store(open_trace());
      } else {
        while (!variable_read.load()) platform::yield();
      }
    }
    if (!variable_read.exchange(true) && the_recorder.load() == nullptr)
      observer_count.fetch_sub(1);
  }
  return the_recorder.load() != nullptr;
}

void add_to_trace(const activity& what) noexcept {
  recorder* trace = the_recorder.load();
  if (trace->is_ours()) trace->add(what);
}

}  // namespace parlane::core
