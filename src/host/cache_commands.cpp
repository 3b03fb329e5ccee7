#include "host/cache_commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>

#include "host/command_line.h"
#include "host/files.h"
#include "host/launch.h"
#include "host/launch_error.h"
#include "runtime/shutdown.h"
#include "support/trace.h"
#include "tiering/binding_ahead.h"
#include "tiering/cache/code_cache.h"
#include "tiering/optimization_queue.h"
#include "tiering/warm_up.h"

namespace hearth::host {
namespace {

constexpr const char* kCacheUsage =
    "Usage: hearth cache info     show where the code cache is and what it holds\n"
    "       hearth cache clear    empty it\n";

bool isWarming = false;

void drawProgress(double part) {
  constexpr size_t kWidth = 40;
  fmt::print(stderr, "\rOptimizing [{:<{}}] {:3.0f}%", std::string(static_cast<size_t>(part * kWidth), '#'), kWidth,
             100 * part);
}

void finishWarming() {
  const bool isTerminal = isatty(STDERR_FILENO) != 0;
  const auto start = std::chrono::steady_clock::now();
  const size_t count = optimizeForCache([&](double part) {
    if (isTerminal) drawProgress(part);
  });
  if (isTerminal) fputs("\r\033[K", stderr);
  codeCache->save(/*withProfiles=*/true);
  fmt::print(stderr, "hearth: optimized {} methods in {:.1f} s, into {}\n", count,
             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
             codeCache->folder().path());
}

// A program's run does not fail for its cache.
void report(const std::exception& error, std::string_view consequence) {
  if (isWarming) {
    fmt::print(stderr, "hearth: cannot warm the cache: {}\n", error.what());
    setExitCode(1);
  } else if (isTracing(TraceTopic::Cache)) {
    trace(TraceTopic::Cache, consequence, error.what());
  }
}

void saveCache() {
  try {
    if (isWarming) return finishWarming();
    codeCache->save(/*withProfiles=*/hasOptimizerStarted());
  } catch (const std::exception& error) {
    report(error, "not saved");
  }
}

double megabytes(u64 bytes) { return static_cast<double>(bytes) / (1 << 20); }

std::string localTime(time_t time) {
  tm parts{};
  char text[32];
  return {text, strftime(text, sizeof text, "%Y-%m-%d %H:%M", localtime_r(&time, &parts))};
}

void printInfo(const std::string& root) {
  const std::vector<cache::FolderUsage> folders = cache::listFolders(root);
  u64 total = 0;
  for (const cache::FolderUsage& folder : folders) total += folder.bytes;
  fmt::print("Folder: {}{}\nSize:   {:.1f} of {} MB\n", root, options().cache == Switch::kOff ? " (off)" : "",
             megabytes(total), options().cacheMegabytes);
  try {
    cache::checkRoot(root);
  } catch (const std::runtime_error& error) {
    fmt::print("It is not used: {}\n", error.what());
  }
  if (!folders.empty()) fmt::print("\n{:>8}  {:<16}  {}\n", "MB", "Last run", "Application");
  for (const cache::FolderUsage& folder : folders) {
    fmt::print("{:8.1f}  {}  {}\n", megabytes(folder.bytes), localTime(folder.lastUse), folder.application);
  }
}

void clear(const std::string& root) {
  u64 total = 0;
  for (const cache::FolderUsage& folder : cache::listFolders(root)) {
    cache::removeFolder(root, folder.name);
    total += folder.bytes;
  }
  fmt::print("Removed {:.1f} MB from {}\n", megabytes(total), root);
}

}  // namespace

void startCache(const LaunchPlan& plan) {
  if (options().cache == Switch::kOff) return;
  try {
    codeCache = new cache::CodeCache(withoutExtension(fileNameOf(plan.assemblyPath)), plan.assemblies, isWarming);
    if (isWarming) codeCache->folder().requireWritable();
  } catch (const std::exception& error) {
    report(error, "not used");
    if (isWarming) _exit(1);
    return;
  }
  recallProfile = [](MethodDesc* method) { codeCache->recallProfile(method); };
  atProcessExit(saveCache);
  // Warming must see every first call.
  if (!isWarming) startBindingAhead();
}

int warm(std::span<const char* const> argv) {
  isWarming = true;
  return launch(argv, [] {
    if (options().cache == Switch::kOff) throw LaunchError("cannot warm the cache: HEARTH_CACHE is off");
  });
}

int manageCache(std::span<const char* const> argv) {
  const std::string_view action = argv.size() == 2 ? argv[1] : "";
  if (action == "--help" || action == "-h") return fputs(kCacheUsage, stdout) < 0 ? 1 : 0;
  if (action != "info" && action != "clear") throw LaunchError(std::string("`cache` takes one action\n") + kCacheUsage);
  options() = optionsFromEnvironment();
  (action == "info" ? printInfo : clear)(cache::rootPath());
  return 0;
}

}  // namespace hearth::host
