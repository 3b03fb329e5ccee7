#include "diagnostics/commands/output.h"

namespace hearth::diagnostics {
namespace {

Json orNull(const std::string& value) { return value.empty() ? Json() : Json(value); }

Json describeAccess(const AccessInfo& access) {
  return {{"kind", access.kind},
          {"member", orNull(access.member)},
          {"method", orNull(access.method)},
          {"during", orNull(access.during)},
          {"text", access.text}};
}

Json describeInitializer(const Snapshot& snapshot, const InitializerInfo& initializer) {
  Json entry = {{"type", initializer.type},
                {"state", initializer.state},
                {"semantics", initializer.isBeforeFieldInit ? "beforefieldinit" : "precise"}};
  if (initializer.state == "not-started") return entry;
  const u32 runner = initializer.trigger.thread;
  entry["trigger"] = describeAccess(initializer.trigger);
  entry["thread"] = {{"id", runner}, {"name", initializer.threadName}, {"kind", runner == 1 ? "main" : "managed"}};
  entry["durationNanoseconds"] = initializer.nanoseconds;
  if (initializer.state == "failed") {
    entry["exception"] = describeExceptions(initializer.exceptions);
    entry["callers"] = initializer.callers;
    entry["rethrowCount"] = initializer.rethrowCount;
  }
  entry["partialViews"] = Json::array();
  for (const AccessInfo& access : initializer.partialViews) {
    Json view = describeAccess(access);
    view["thread"] = access.thread;
    view["count"] = access.count;
    view["acrossThreads"] = access.thread != runner;
    entry["partialViews"].push_back(std::move(view));
  }
  entry["waiters"] = Json::array();
  for (const ThreadInfo& thread : snapshot.description().threads) {
    if (thread.wait.kind == "type-initializer" && thread.wait.type == initializer.type &&
        thread.wait.thread == runner) {
      entry["waiters"].push_back(describeThread(snapshot, thread.id));
    }
  }
  return entry;
}

std::string accessText(const Json& access) {
  return plain(access["text"]) + (access["during"].is_null() ? "" : text(", while {} initializes", access["during"]));
}

void printInitializer(const Json& entry) {
  if (!entry.contains("trigger")) return print("{}: not started ({})", entry["type"], entry["semantics"]);
  print("{}: {} ({}), {} ms{} on {}", entry["type"], entry["state"], entry["semantics"],
        fmt::format("{:.2f}", entry["durationNanoseconds"].get<double>() / 1e6),
        entry["state"] == "running" ? " so far" : "", threadText(entry["thread"]));
  print("  triggered when {}", accessText(entry["trigger"]));
  for (const Json& view : entry["partialViews"]) {
    print("  a cycle was broken{}: it was half-initialized when {}{}",
          view["acrossThreads"] ? text(" on thread {}", view["thread"]) : "", accessText(view),
          view["count"] == 1 ? "" : text(" ({} times)", view["count"]));
  }
  for (const Json& thread : entry["waiters"]) print("  {} waits for it", threadText(thread));
  if (!entry.contains("exception")) return;
  print("  first exception:");
  printException(entry["exception"], "    ");
  print("  reached from:");
  for (const Json& frame : entry["callers"]) print("       at {}", frame);
  print("  thrown again {}", counted(entry["rethrowCount"], "time"));
}

void printInitializers(const Json& answer) {
  for (const Json& entry : answer["initializers"]) printInitializer(entry);
  if (answer["initializers"].empty()) print("The application has no type initializers.");
  if (answer["omitted"] != 0) print("--all shows {} more, of the framework and of lambdas.", answer["omitted"]);
}

}  // namespace

void showInitializers(Target& target, const Arguments& arguments) {
  const auto snapshot = target.read({});
  const std::vector<InitializerInfo>& all = snapshot->description().initializers;
  Json shown = Json::array();
  for (const InitializerInfo& initializer : all) {
    const bool isTrouble = initializer.state == "failed" || initializer.state == "running";
    const bool isLambdaCache = initializer.type.find("+<>") != std::string::npos;
    if (arguments.showsAll || isTrouble || (initializer.isApplication && !isLambdaCache)) {
      shown.push_back(describeInitializer(*snapshot, initializer));
    }
  }
  present({{"initializers", shown}, {"omitted", all.size() - shown.size()}}, arguments.format, printInitializers);
}

}  // namespace hearth::diagnostics
