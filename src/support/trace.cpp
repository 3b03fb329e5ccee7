#include "support/trace.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/error.h"

namespace hearth {

constinit u32 tracedTopics = 0;

namespace {

#define HEARTH_TRACE_NAME(enumerator, name) name,
constexpr std::string_view kTopicNames[] = {HEARTH_TRACE_TOPICS(HEARTH_TRACE_NAME)};
constexpr std::string_view kUsualTopics = "type-init,load,jit,gc,cache";

// In each pair, the first takes in the second.
constexpr std::pair<TraceTopic, TraceTopic> kWiderTopics[] = {{TraceTopic::AllTypeInit, TraceTopic::TypeInit},
                                                              {TraceTopic::AllLoad, TraceTopic::Load},
                                                              {TraceTopic::Jit, TraceTopic::OptimizedJit}};

// The letters of the trace event format.
enum class Phase : char { Instant = 'i', Complete = 'X', Begin = 'B', End = 'E' };

// Each event is written over the end of the document, with a new end. So the file is complete however the process dies.
class EventFile {
 public:
  // A child process inherits the setting, and must leave its parent's file alone.
  void open(const std::string& path) {
    file_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file_ >= 0 && flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(file_);
      return open(fmt::format("{}.{}", path, getpid()));
    }
    if (file_ < 0 || ftruncate(file_, 0) != 0 || !append("{\"traceEvents\": [\n")) {
      raise(ErrorKind::Argument, "cannot write the trace to {}: {}", path,
            errno == EINVAL ? "it is not a regular file" : std::strerror(errno));
    }
  }

  bool isOpen() const { return file_ >= 0; }

  void add(nlohmann::json event) {
    event["pid"] = getpid();
    event["tid"] = gettid();
    const std::string text = event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    const std::lock_guard guard(lock_);
    if (hasFailed_ || append((std::exchange(isEmpty_, false) ? "" : ",\n") + text)) return;
    hasFailed_ = true;
    fmt::print(stderr, "hearth: the trace file ends here: {}\n", std::strerror(errno));
    append("");
    std::ignore = ftruncate(file_, static_cast<off_t>(size_ + kEnd.size()));
  }

 private:
  static constexpr std::string_view kEnd = "\n]}\n";

  bool append(std::string text) {
    const size_t added = text.size();
    text += kEnd;
    errno = ENOSPC;
    if (pwrite(file_, text.data(), text.size(), static_cast<off_t>(size_)) != std::ssize(text)) return false;
    size_ += added;
    return true;
  }

  std::mutex lock_;  // not a Mutex, whose owner could be stopped for a collection that traces too
  int file_ = -1;
  size_t size_ = 0;
  bool isEmpty_ = true;
  bool hasFailed_ = false;
};

[[clang::no_destroy]] constinit EventFile eventFile;
constinit TraceClock::time_point origin;
constinit thread_local u32 depth = 0;
constinit thread_local bool isThreadNamed = false;

u32 bitOf(TraceTopic topic) { return 1U << static_cast<u32>(topic); }

u32 parseTopic(std::string_view name) {
  if (name == "all") return (1U << std::size(kTopicNames)) - 1;
  const auto* found = std::ranges::find(kTopicNames, name);
  if (found == std::end(kTopicNames)) {
    raise(ErrorKind::Argument, "there is no trace '{}'; the traces are {} and all", name, fmt::join(kTopicNames, ", "));
  }
  return 1U << (found - kTopicNames);
}

std::string_view categoryOf(TraceTopic topic) {
  std::string_view name = kTopicNames[static_cast<size_t>(topic)];
  for (const auto [wider, narrower] : kWiderTopics) {
    if (topic != wider && topic != narrower) continue;
    name = std::min(kTopicNames[static_cast<size_t>(wider)], kTopicNames[static_cast<size_t>(narrower)]);
  }
  return name;
}

void nameThread() {
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  eventFile.add({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", std::string(name)}}}});
}

void emit(Phase phase, TraceClock::time_point start, TraceTopic topic, std::string_view subject,
          std::string_view details) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  const int savedError = errno;
  const double at = Microseconds(start - origin).count();
  const double duration = Microseconds(TraceClock::now() - start).count();
  if (eventFile.isOpen()) {
    if (!std::exchange(isThreadNamed, true)) nameThread();
    nlohmann::json event = {{"ph", std::string(1, static_cast<char>(phase))},
                            {"cat", categoryOf(topic)},
                            {"name", subject},
                            {"ts", at},
                            {"args", {{phase == Phase::End ? "outcome" : "details", details}}}};
    if (phase == Phase::Complete) event["dur"] = duration;
    eventFile.add(std::move(event));
  } else {
    const std::string line =
        fmt::format("{}: {:8.2f} ms  {:{}}{}: {}{}\n", categoryOf(topic), at / 1000, "", 2 * depth, subject, details,
                    phase == Phase::Complete ? fmt::format(", in {:.2f} ms", duration / 1000) : "");
    std::ignore = write(STDERR_FILENO, line.data(), line.size());
  }
  errno = savedError;
}

}  // namespace

void startTracing(std::string_view topics, const std::string& path) {
  if (topics.empty() && !path.empty()) topics = kUsualTopics;
  if (topics.empty()) return;
  origin = TraceClock::now();
  u32 chosen = 0;
  for (size_t start = 0, end = 0; end != topics.size(); start = end + 1) {
    end = std::min(topics.find(',', start), topics.size());
    chosen |= parseTopic(topics.substr(start, end - start));
  }
  for (const auto [wider, narrower] : kWiderTopics) {
    if ((chosen & bitOf(wider)) != 0) chosen |= bitOf(narrower);
  }
  if (!path.empty()) eventFile.open(path);
  tracedTopics = chosen;
}

void trace(TraceTopic topic, std::string_view subject, std::string_view details) {
  emit(Phase::Instant, TraceClock::now(), topic, subject, details);
}

void traceSince(TraceClock::time_point start, TraceTopic topic, std::string_view subject, std::string_view details) {
  emit(Phase::Complete, start, topic, subject, details);
}

void traceBegin(TraceTopic topic, std::string_view subject, std::string_view details) {
  emit(Phase::Begin, TraceClock::now(), topic, subject, details);
  ++depth;
}

void traceEnd(TraceTopic topic, std::string_view subject, std::string_view details) {
  --depth;
  emit(Phase::End, TraceClock::now(), topic, subject, details);
}

}  // namespace hearth
