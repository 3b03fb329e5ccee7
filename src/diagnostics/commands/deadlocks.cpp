// A blocked thread waits for at most one other: a lock's owner, an initializer's runner or the thread that it joins.
// So each thread starts one chain, which either ends or runs into a cycle.
#include <algorithm>

#include "diagnostics/commands/output.h"

namespace hearth::diagnostics {
namespace {

constexpr size_t kShownFrames = 6;

using Threads = std::vector<const ThreadInfo*>;

struct Deadlock {
  Threads cycle;
  Threads behind;
};

// A thread that has been handed a lock owns it before it wakes.
const ThreadInfo* awaitedBy(const Snapshot& snapshot, const ThreadInfo& thread) {
  const bool isHandedOver = thread.wait.thread == thread.id && thread.wait.kind != "join";
  return isHandedOver ? nullptr : snapshot.findThread(thread.wait.thread);
}

std::map<u32, Deadlock> findDeadlocks(const Snapshot& snapshot) {
  std::map<u32, Deadlock> byLowestId;
  for (const ThreadInfo& start : snapshot.description().threads) {
    Threads chain;
    std::set<const ThreadInfo*> seen;
    const ThreadInfo* next = &start;
    for (; next != nullptr && seen.insert(next).second; next = awaitedBy(snapshot, *next)) chain.push_back(next);
    if (next == nullptr) continue;
    Threads cycle(std::ranges::find(chain, next), chain.end());
    std::ranges::rotate(cycle, std::ranges::min_element(cycle, {}, &ThreadInfo::id));
    Deadlock& deadlock = byLowestId[cycle.front()->id];
    deadlock.cycle = std::move(cycle);
    if (next != &start) deadlock.behind.push_back(&start);
  }
  return byLowestId;
}

Json describeThreads(const Snapshot& snapshot, const Threads& threads) {
  Json entries = Json::array();
  for (const ThreadInfo* thread : threads) {
    Json entry = describeThread(snapshot, thread->id);
    entry["initializing"] = Json::array();
    for (const InitializerInfo& initializer : snapshot.description().initializers) {
      if (initializer.state == "running" && initializer.trigger.thread == thread->id) {
        entry["initializing"].push_back(initializer.type);
      }
    }
    entry["wait"] = describeWait(snapshot, thread->wait);
    entry["frames"] = describeStack(snapshot, *thread);
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::string sentenceFor(const Json& thread) {
  const Json& types = thread["initializing"];
  const std::string place = types.empty() ? "" : text(", inside the type initializer of {},", types.back());
  return text("{}{} {}", threadText(thread), place, thread["wait"].at("text"));
}

void printDeadlocks(const Json& answer) {
  if (answer["deadlocks"].empty()) print("No deadlock: no threads wait for each other in a cycle.");
  for (const Json& deadlock : answer["deadlocks"]) {
    if (&deadlock != &answer["deadlocks"].front()) print("");
    print("Deadlock of {}{}:", counted(deadlock["threads"].size(), "thread"),
          deadlock["hasTimeout"] ? ", until one of the waits times out" : "");
    for (const Json& thread : deadlock["threads"]) {
      print("  {}", sentenceFor(thread));
      const Json& frames = thread["frames"];
      for (size_t i = 0; i < std::min(frames.size(), kShownFrames); ++i) print("     at {}", frames[i]["method"]);
      if (frames.size() > kShownFrames) print("     ... {} more", frames.size() - kShownFrames);
    }
    for (const Json& thread : deadlock["blocked"]) print("  Stuck behind it: {}", sentenceFor(thread));
  }
}

void drawWait(Picture& picture, const Json& thread) {
  const Json& wait = thread["wait"];
  const std::string self = threadText(thread);
  const std::string other = threadText(wait.at("thread"));
  Rows rows;
  for (const Json& frame : thread["frames"]) {
    if (rows.size() < kShownFrames) rows.push_back({plain(frame["method"])});
  }
  picture.box(self, Picture::Colour::Thread, self, rows);
  if (wait["kind"] == "join") return picture.arrow(self, other, "joins");
  const bool isLock = wait.contains("object");
  const std::string type = wait.value("type", "");
  const std::string resource = isLock ? text("lock of {} {}", type, wait["object"]) : "type initializer of " + type;
  picture.box(resource, isLock ? Picture::Colour::Object : Picture::Colour::Root, resource, {});
  picture.arrow(self, resource, "waits for");
  picture.arrow(resource, other, isLock ? "held by" : "run by");
}

void drawDeadlocks(const Json& answer) {
  Picture picture("TB");
  if (answer["deadlocks"].empty()) picture.box("none", Picture::Colour::EEClass, "No deadlock", {});
  for (const Json& deadlock : answer["deadlocks"]) {
    for (const Json& thread : deadlock["threads"]) drawWait(picture, thread);
    for (const Json& thread : deadlock["blocked"]) drawWait(picture, thread);
  }
}

}  // namespace

void showDeadlocks(Target& target, const Arguments& arguments) {
  const auto snapshot = target.read({});
  Json deadlocks = Json::array();
  for (const auto& [lowestId, deadlock] : findDeadlocks(*snapshot)) {
    const bool hasTimeout = std::ranges::any_of(deadlock.cycle, [](const auto* each) { return each->wait.hasTimeout; });
    deadlocks.push_back({{"threads", describeThreads(*snapshot, deadlock.cycle)},
                         {"hasTimeout", hasTimeout},
                         {"blocked", describeThreads(*snapshot, deadlock.behind)}});
  }
  present({{"deadlocks", std::move(deadlocks)}}, arguments.format, printDeadlocks, drawDeadlocks);
}

}  // namespace hearth::diagnostics
