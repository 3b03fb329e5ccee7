#pragma once

#include <string>
#include <utility>
#include <vector>

#include "host/version.h"

namespace hearth::host {

inline constexpr const char* kRuntimeIdentifier = "linux-x64";

struct AssemblyAsset {
  std::string path;
  // The assembly version, then the file version; zero where they are not known.
  std::pair<Version, Version> versions;
};

// The files that an application or a framework brings. They need not exist: a missing one fails when it is loaded.
struct Dependencies {
  std::vector<AssemblyAsset> assemblies;
  std::vector<std::string> nativeDirectories;
  std::vector<std::string> resourceRoots;

  // What a deps.json lists for this platform. Files lie in `directory`, or in a package under a probing path.
  static Dependencies read(const std::string& depsPath, const std::string& directory,
                           const std::vector<std::string>& probingPaths = {});
  // Every assembly in the directory, without versions.
  static Dependencies scan(const std::string& directory);
  // The first if the file exists, and otherwise the second.
  static Dependencies readOrScan(const std::string& depsPath, const std::string& directory,
                                 const std::vector<std::string>& probingPaths = {});
};

// As CoreLib takes a list of directories: "/a/:/b/:".
std::string joinDirectories(const std::vector<std::string>& directories);

}  // namespace hearth::host
