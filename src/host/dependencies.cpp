#include "host/dependencies.h"

#include <algorithm>

#include "host/files.h"
#include "host/json_file.h"

namespace hearth::host {
namespace {

// From the most specific to the least.
constexpr const char* kCompatibleIdentifiers[] = {kRuntimeIdentifier, "linux", "unix-x64", "unix", "any"};

struct Asset {
  std::string path;
  const Json& details;
};

void addOnce(std::vector<std::string>& directories, std::string directory) {
  if (std::ranges::find(directories, directory) == directories.end()) directories.push_back(std::move(directory));
}

Version versionMember(const Json& details, const char* name) {
  return Version::parse(details.value(name, "")).value_or(Version());
}

// Locates the assets of one project or package.
class Library {
 public:
  Library(const Json& assets, std::string packagePath, const std::string& directory,
          const std::vector<std::string>& probingPaths)
      : assets_(assets), packagePath_(std::move(packagePath)), directory_(directory), probingPaths_(probingPaths) {}

  // The assets of the best matching runtime identifier replace the portable ones of their kind.
  std::vector<Asset> select(const std::string& kind) const {
    std::vector<Asset> selected;
    for (const char* identifier : kCompatibleIdentifiers) {
      for (const auto& [path, details] : objectMember(assets_, "runtimeTargets").items()) {
        if (details.at("rid") == identifier && details.at("assetType") == kind) {
          selected.push_back({locate(path, path, details), details});
        }
      }
      if (!selected.empty()) return selected;
    }
    for (const auto& [path, details] : objectMember(assets_, kind).items()) {
      std::string culture = kind == "resources" ? std::string(fileNameOf(directoryOf(path))) + "/" : "";
      selected.push_back({locate(path, culture + std::string(fileNameOf(path)), details), details});
    }
    return selected;
  }

 private:
  std::string locate(const std::string& pathInPackage, const std::string& usualLocalPath, const Json& details) const {
    std::string local = directory_ + "/" + details.value("localPath", usualLocalPath);
    if (probingPaths_.empty() || fileExists(local)) return local;
    for (const std::string& root : probingPaths_) {
      std::string packaged = realPath(root + "/" + packagePath_ + "/" + pathInPackage);
      if (!packaged.empty()) return packaged;
    }
    return local;
  }

  const Json& assets_;
  std::string packagePath_;
  const std::string& directory_;
  const std::vector<std::string>& probingPaths_;
};

}  // namespace

Dependencies Dependencies::read(const std::string& depsPath, const std::string& directory,
                                const std::vector<std::string>& probingPaths) {
  Dependencies result;
  readJsonFile(depsPath, [&](const Json& root) {
    const Json& runtimeTarget = root.at("runtimeTarget");
    auto targetName = (runtimeTarget.is_string() ? runtimeTarget : runtimeTarget.at("name")).get<std::string>();
    const Json& descriptions = objectMember(root, "libraries");
    for (const auto& [name, assets] : objectMember(objectMember(root, "targets"), targetName).items()) {
      Library library(assets, objectMember(descriptions, name).value("path", name), directory, probingPaths);
      for (const auto& [path, details] : library.select("runtime")) {
        // NuGet's placeholder for a deliberately empty set.
        if (path.ends_with("/_._")) continue;
        result.assemblies.push_back(
            {path, {versionMember(details, "assemblyVersion"), versionMember(details, "fileVersion")}});
      }
      for (const Asset& asset : library.select("native")) {
        // Older runtime packs list CoreLib as a native file.
        if (asset.path.ends_with("/System.Private.CoreLib.dll")) result.assemblies.push_back({asset.path, {}});
        addOnce(result.nativeDirectories, directoryOf(asset.path));
      }
      for (const Asset& asset : library.select("resources"))
        addOnce(result.resourceRoots, directoryOf(directoryOf(asset.path)));
    }
  });
  return result;
}

Dependencies Dependencies::scan(const std::string& directory) {
  Dependencies result{.assemblies = {}, .nativeDirectories = {directory}, .resourceRoots = {directory}};
  for (const std::string& name : listDirectory(directory)) {
    if (name.ends_with(".dll") || name.ends_with(".exe")) result.assemblies.push_back({directory + "/" + name, {}});
  }
  return result;
}

Dependencies Dependencies::readOrScan(const std::string& depsPath, const std::string& directory,
                                      const std::vector<std::string>& probingPaths) {
  return fileExists(depsPath) ? read(depsPath, directory, probingPaths) : scan(directory);
}

std::string joinDirectories(const std::vector<std::string>& directories) {
  std::string joined;
  for (const std::string& directory : directories)
    joined.append(directory).append(directory.ends_with('/') ? ":" : "/:");
  return joined;
}

}  // namespace hearth::host
