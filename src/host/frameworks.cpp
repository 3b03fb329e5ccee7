#include "host/frameworks.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <map>
#include <set>
#include <sstream>

#include "host/files.h"
#include "host/launch_error.h"

namespace hearth::host {
namespace {

std::vector<Version> installedVersions(const std::string& root, std::string_view name) {
  std::vector<Version> versions;
  std::string directory = fmt::format("{}/shared/{}", root, name);
  for (const std::string& entry : listDirectory(directory)) {
    std::optional<Version> version = Version::parse(entry);
    // An uninstaller can leave the directory of a version behind.
    if (version && fileExists(fmt::format("{}/{}/{}.deps.json", directory, entry, name))) versions.push_back(*version);
  }
  return versions;
}

bool isSupported(const Version& version) { return version.majorNumber() == kSupportedMajorVersion; }

std::vector<std::string> usualInstallLocations() {
  std::vector<std::string> roots;
  for (const char* registration : {"/etc/dotnet/install_location_x64", "/etc/dotnet/install_location"}) {
    if (std::string line; std::getline(std::ifstream(registration), line)) roots.push_back(line);
  }
  roots.insert(roots.end(),
               {"/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet", "/usr/local/share/dotnet", "/opt/dotnet"});
  std::string home = environmentVariable("HOME");
  std::string cache = environmentVariable("XDG_CACHE_HOME");
  roots.push_back(home + "/.dotnet");
  // Where ./dev installs the SDK.
  roots.push_back((cache.empty() ? home + "/.cache" : cache) + "/hearth-dev/dotnet/lib/dotnet");
  return roots;
}

[[noreturn]] void reportMissing(const std::string& root, std::span<const FrameworkReference> references) {
  const FrameworkReference& last = references.back();
  std::vector<Version> installed = installedVersions(root, last.name);
  std::string message =
      fmt::format("{}: the framework {} {} (roll-forward policy {}) was not found in {}", last.requestedBy, last.name,
                  last.version.text, rollForwardName(last.rollForward), root);
  for (const FrameworkReference& other : references.first(references.size() - 1)) {
    message +=
        fmt::format("\n  The version must also suit {}, which asks for {}.", other.requestedBy, other.version.text);
  }
  message += "\n  Installed versions:";
  for (const Version& version : installed) message += " " + version.text;
  if (installed.empty()) message += " none";
  if (last.version.majorNumber() < kSupportedMajorVersion) {
    message += fmt::format("\n  Hearth runs on .NET {}. Set DOTNET_ROLL_FORWARD=Major to run this application on it.",
                           kSupportedMajorVersion);
  } else if (!isSupported(last.version)) {
    message += fmt::format("\n  Hearth runs on .NET {} only.", kSupportedMajorVersion);
  }
  throw LaunchError(message);
}

// A framework may ask for another one that is resolved already. Its request is then added to the earlier ones, and
// the choice is made again among the versions that suit them all.
class FrameworkResolver {
 public:
  FrameworkResolver(const std::string& root, std::optional<RollForward> policy) : root_(root), policy_(policy) {}

  void require(FrameworkReference reference) {
    if (policy_) reference.rollForward = *policy_;
    std::vector<FrameworkReference>& references = references_[reference.name];
    references.push_back(reference);
    std::string directory = choose(references);

    Framework framework = read(reference.name, directory);
    std::erase_if(frameworks_, [&](const Framework& earlier) { return earlier.name == framework.name; });
    frameworks_.push_back(framework);

    if (!inProgress_.insert(framework.name).second) {
      throw LaunchError(fmt::format("{}: the framework {} depends on itself", reference.requestedBy, framework.name));
    }
    for (const FrameworkReference& base : framework.config.frameworks) require(base);
    inProgress_.erase(framework.name);
  }

  std::vector<Framework> takeFrameworks() { return std::move(frameworks_); }

 private:
  std::string choose(std::span<const FrameworkReference> references) const {
    const std::string& name = references.front().name;
    std::vector<Version> versions = installedVersions(root_, name);
    if (name == kBaseFramework || name == "Microsoft.AspNetCore.App") std::erase_if(versions, std::not_fn(isSupported));
    bool allowPrerelease = environmentVariable("DOTNET_ROLL_FORWARD_TO_PRERELEASE") == "1";
    std::optional<Version> chosen = chooseVersion(references, versions, allowPrerelease);
    if (!chosen) reportMissing(root_, references);
    return fmt::format("{}/shared/{}/{}", root_, name, chosen->text);
  }

  static Framework read(const std::string& name, const std::string& directory) {
    std::string configPath = fmt::format("{}/{}.runtimeconfig.json", directory, name);
    return {name, directory, fileExists(configPath) ? RuntimeConfig::read(configPath) : RuntimeConfig()};
  }

  const std::string& root_;
  std::optional<RollForward> policy_;
  std::map<std::string, std::vector<FrameworkReference>> references_;
  std::set<std::string> inProgress_;
  std::vector<Framework> frameworks_;
};

}  // namespace

std::vector<std::string> dotnetCommandsOnPath() {
  std::vector<std::string> commands;
  std::istringstream searchPath(environmentVariable("PATH"));
  for (std::string directory; std::getline(searchPath, directory, ':');) {
    if (fileExists(directory + "/dotnet")) commands.push_back(directory + "/dotnet");
  }
  return commands;
}

std::string findDotnetRoot() {
  for (const char* variable : {"DOTNET_ROOT_X64", "DOTNET_ROOT"}) {
    std::string root = environmentVariable(variable);
    if (root.empty()) continue;
    if (std::string resolved = realPath(root); !resolved.empty()) return resolved;
    throw LaunchError(
        fmt::format("the framework {} was not found: {} is {}, which does not exist", kBaseFramework, variable, root));
  }

  auto holdsRuntime = [](const std::string& root) {
    return std::ranges::any_of(installedVersions(root, kBaseFramework), isSupported);
  };
  for (const std::string& command : dotnetCommandsOnPath()) {
    if (std::string root = directoryOf(realPath(command)); holdsRuntime(root)) return root;
  }
  std::vector<std::string> locations = usualInstallLocations();
  for (const std::string& root : locations) {
    if (holdsRuntime(root)) return realPath(root);
  }
  throw LaunchError(
      fmt::format("the framework {} {} was not found. Install .NET {}, or set DOTNET_ROOT to its directory.\n"
                  "  Searched: the dotnet commands on PATH, {}",
                  kBaseFramework, kSupportedMajorVersion, kSupportedMajorVersion, fmt::join(locations, ", ")));
}

std::vector<Framework> resolveFrameworks(const std::string& dotnetRoot,
                                         const std::vector<FrameworkReference>& references,
                                         std::optional<RollForward> policy) {
  FrameworkResolver resolver(dotnetRoot, policy);
  for (const FrameworkReference& reference : references) resolver.require(reference);
  return resolver.takeFrameworks();
}

}  // namespace hearth::host
