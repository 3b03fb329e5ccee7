// clrstack and syncblk.
#include "diagnostics/commands/output.h"

namespace hearth::diagnostics {
namespace {

void printStacks(const Json& answer) {
  if (const Json& crash = answer["crash"]; !crash.is_null()) {
    print("The process ended on {}: {}", threadText(crash["thread"]), crash["reason"]);
    printException(crash["exception"], "  ");
    print("");
  }
  for (const Json& thread : answer["threads"]) {
    if (&thread != &answer["threads"].front()) print("");
    print("{}, system id {}{}", threadText(thread), thread["systemId"], thread["background"] ? ", background" : "");
    if (!thread["wait"].is_null()) print("  {}", thread["wait"]["text"]);
    if (thread["frames"].empty()) print("  runs no managed code");
    for (const Json& frame : thread["frames"]) print("   at {}", frame["method"]);
  }
}

Json threadsAt(const Snapshot& snapshot, const LockInfo& lock, std::string_view waitKind) {
  Json threads = Json::array();
  for (const ThreadInfo& thread : snapshot.description().threads) {
    if (thread.wait.kind == waitKind && thread.wait.object == lock.object && thread.id != lock.owner) {
      threads.push_back(describeThread(snapshot, thread.id));
    }
  }
  return threads;
}

void printLocks(const Json& answer) {
  if (answer["locks"].empty()) print("No lock is held.");
  for (const Json& lock : answer["locks"]) {
    print("{} {} ({})", lock["object"], lock["type"], lock["inflated"] ? "sync block" : "thin lock");
    if (!lock["owner"].is_null()) {
      print("  held by {}{}", threadText(lock["owner"]),
            lock["entries"] == 1 ? "" : text(", {} times", lock["entries"]));
    }
    for (const Json& thread : lock["waiters"]) print("  wanted by {}", threadText(thread));
    for (const Json& thread : lock["pulseWaiters"]) print("  {} is in Monitor.Wait", threadText(thread));
  }
}

}  // namespace

void showStacks(Target& target, const Arguments& arguments) {
  const auto snapshot = target.read({});
  Json answer = {{"crash", nullptr}, {"threads", Json::array()}};
  if (const CrashInfo& crash = snapshot->description().crash; !crash.reason.empty()) {
    answer["crash"] = {{"reason", crash.reason},
                       {"thread", describeThread(*snapshot, crash.thread)},
                       {"exception", describeExceptions(crash.exceptions)}};
  }
  for (const ThreadInfo& thread : snapshot->description().threads) {
    Json entry = describeThread(*snapshot, thread.id);
    entry["systemId"] = thread.systemId;
    entry["background"] = thread.isBackground;
    entry["wait"] = describeWait(*snapshot, thread.wait);
    entry["frames"] = describeStack(*snapshot, thread);
    answer["threads"].push_back(std::move(entry));
  }
  present(answer, arguments.format, printStacks);
}

void showLocks(Target& target, const Arguments& arguments) {
  const auto snapshot = target.read({Request::kCensus});
  Json locks = Json::array();
  for (const LockInfo& lock : snapshot->description().locks) {
    locks.push_back({{"object", hex(lock.object)},
                     {"type", lock.type},
                     {"inflated", lock.isInflated},
                     {"owner", lock.owner != 0 ? describeThread(*snapshot, lock.owner) : Json()},
                     {"entries", lock.entries},
                     {"waiters", threadsAt(*snapshot, lock, "monitor-enter")},
                     {"pulseWaiters", threadsAt(*snapshot, lock, "monitor-wait")}});
  }
  present({{"locks", std::move(locks)}}, arguments.format, printLocks);
}

}  // namespace hearth::diagnostics
