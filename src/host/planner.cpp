#include "host/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "host/dependencies.h"
#include "host/files.h"
#include "host/frameworks.h"
#include "host/launch_error.h"
#include "support/text.h"

namespace hearth::host {
namespace {

constexpr const char* kCoreLibKey = "system.private.corelib";

std::string assemblyKey(const std::string& path) { return toLowerAscii(withoutExtension(fileNameOf(path))); }

// A file that was named on the command line must exist; the one beside the assembly is only looked for.
std::string configurationFile(const std::string& given, const std::string& assemblyPath, const char* suffix) {
  if (given.empty()) return std::string(withoutExtension(assemblyPath)) + suffix;
  std::string path = realPath(given);
  if (path.empty()) throw LaunchError(given + ": " + strerror(errno));
  return path;
}

class Planner {
 public:
  Planner(const CommandLine& command, bool acceptsLibrary) : command_(command), acceptsLibrary_(acceptsLibrary) {}

  LaunchPlan plan() && {
    plan_.assemblyPath = command_.assemblyPath;
    plan_.arguments = command_.arguments;
    directory_ = directoryOf(plan_.assemblyPath);
    readConfiguration();
    addApplication();
    for (const Framework& framework : frameworks_) addFramework(framework);
    publishAssemblies();
    addProperties();
    return std::move(plan_);
  }

 private:
  void readConfiguration() {
    std::string path = configurationFile(command_.runtimeConfigPath, plan_.assemblyPath, ".runtimeconfig.json");
    if (fileExists(path)) {
      config_ = RuntimeConfig::read(path);
    } else if (acceptsLibrary_) {
      config_.frameworks.push_back({.name = std::string(kBaseFramework),
                                    .version = *Version::parse(fmt::format("{}.0.0", kSupportedMajorVersion)),
                                    .requestedBy = plan_.assemblyPath});
    } else {
      throw LaunchError(fmt::format(
          "{}: no such file. It tells which framework {} needs, and `dotnet build` writes it for an application.", path,
          fileNameOf(plan_.assemblyPath)));
    }
    config_.probingPaths.insert(config_.probingPaths.begin(), command_.probingPaths.begin(),
                                command_.probingPaths.end());
    if (std::string development = std::string(withoutExtension(path)) + ".dev.json"; fileExists(development)) {
      for (std::string& root : RuntimeConfig::read(development).probingPaths)
        config_.probingPaths.push_back(std::move(root));
    }
    if (!config_.frameworks.empty()) {
      plan_.dotnetRoot = findDotnetRoot();
      frameworks_ = resolveFrameworks(plan_.dotnetRoot, config_.frameworks, command_.rollForward);
      return;
    }
    if (!fileExists(directory_ + "/System.Private.CoreLib.dll")) {
      throw LaunchError(path + ": it names no framework, and the application is not self-contained");
    }
    for (const FrameworkReference& included : config_.includedFrameworks) {
      if (included.name != kBaseFramework || included.version.majorNumber() == kSupportedMajorVersion) continue;
      throw LaunchError(fmt::format("{}: the application includes the framework {} {}, and Hearth runs on .NET {} only",
                                    path, included.name, included.version.text, kSupportedMajorVersion));
    }
  }

  void addApplication() {
    std::string depsPath = configurationFile(command_.depsPath, plan_.assemblyPath, ".deps.json");
    Dependencies own = Dependencies::readOrScan(depsPath, directory_, config_.probingPaths);
    depsFiles_.push_back(depsPath);
    for (AssemblyAsset& asset : own.assemblies) offer(std::move(asset));
    assemblies_[assemblyKey(plan_.assemblyPath)].path = plan_.assemblyPath;
    plan_.nativeDirectories = std::move(own.nativeDirectories);
    plan_.resourceRoots = std::move(own.resourceRoots);
  }

  // Listing a framework's directory is much quicker than parsing its deps.json, which matters only for the versions
  // in it: those settle which copy of an assembly wins when there are two.
  void addFramework(const Framework& framework) {
    Dependencies shared = Dependencies::scan(framework.directory);
    auto isTaken = [&](const AssemblyAsset& asset) { return assemblies_.contains(assemblyKey(asset.path)); };
    if (std::ranges::any_of(shared.assemblies, isTaken))
      shared = Dependencies::read(framework.depsPath(), framework.directory);
    for (AssemblyAsset& asset : shared.assemblies) offer(std::move(asset));
    plan_.nativeDirectories.push_back(framework.directory);
    depsFiles_.push_back(framework.depsPath());
  }

  // The higher version wins, and on a tie the later offer, which comes from the lower layer.
  void offer(AssemblyAsset asset) {
    AssemblyAsset& chosen = assemblies_[assemblyKey(asset.path)];
    if (asset.versions >= chosen.versions) chosen = std::move(asset);
  }

  void publishAssemblies() {
    std::string list;
    plan_.assemblies.reserve(assemblies_.size());
    for (auto& [key, asset] : assemblies_) {
      list.append(list.empty() ? "" : ":").append(asset.path);
      plan_.assemblies.emplace(key, std::move(asset.path));
    }
    addProperty("TRUSTED_PLATFORM_ASSEMBLIES", std::move(list));
    if (!plan_.assemblies.contains(kCoreLibKey)) {
      throw LaunchError(depsFiles_.back() + ": System.Private.CoreLib.dll is missing; the installation is damaged");
    }
    plan_.coreLibPath = plan_.assemblies[kCoreLibKey];
  }

  // Earlier definitions take precedence: the host's, the application's, then each framework's.
  void addProperties() {
    addProperty("APP_CONTEXT_BASE_DIRECTORY", directory_ + "/");
    addProperty("APP_CONTEXT_DEPS_FILES", fmt::to_string(fmt::join(depsFiles_, ";")));
    addProperty("FX_DEPS_FILE", frameworks_.empty() ? "" : depsFiles_.back());
    addProperty("NATIVE_DLL_SEARCH_DIRECTORIES", joinDirectories(plan_.nativeDirectories));
    addProperty("PLATFORM_RESOURCE_ROOTS", joinDirectories(plan_.resourceRoots));
    addProperty("PROBING_DIRECTORIES",
                fmt::format("{}{}", fmt::join(config_.probingPaths, ":"), config_.probingPaths.empty() ? "" : ":"));
    addProperty("RUNTIME_IDENTIFIER", kRuntimeIdentifier);
    if (std::string hooks = environmentVariable("DOTNET_STARTUP_HOOKS"); !hooks.empty()) {
      for (const auto& [name, value] : config_.properties) {
        if (name == "STARTUP_HOOKS") hooks += ":" + value;
      }
      addProperty("STARTUP_HOOKS", hooks);
    }
    for (const auto& [name, value] : config_.properties) addProperty(name, value);
    for (const Framework& framework : frameworks_) {
      for (const auto& [name, value] : framework.config.properties) addProperty(name, value);
    }
  }

  void addProperty(const std::string& name, std::string value) {
    auto isSame = [&](const auto& property) { return property.first == name; };
    if (std::ranges::none_of(plan_.properties, isSame)) plan_.properties.emplace_back(name, std::move(value));
  }

  const CommandLine& command_;
  bool acceptsLibrary_;
  LaunchPlan plan_;
  std::string directory_;
  RuntimeConfig config_;
  std::vector<Framework> frameworks_;
  std::vector<std::string> depsFiles_;
  std::map<std::string, AssemblyAsset> assemblies_;
};

}  // namespace

LaunchPlan planLaunch(const CommandLine& command) { return Planner(command, false).plan(); }

LaunchPlan planInspection(const std::string& assemblyPath) {
  CommandLine command;
  command.assemblyPath = assemblyPath;
  return Planner(command, true).plan();
}

}  // namespace hearth::host
