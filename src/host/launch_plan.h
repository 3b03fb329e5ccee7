#pragma once

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "support/integers.h"

namespace hearth {

// What the host worked out from the command line and the application's configuration files. Paths are absolute.
struct LaunchPlan {
  // The entry assembly, with symbolic links resolved.
  std::string assemblyPath;
  std::vector<std::string> arguments;
  // For AppContext.Setup: the configProperties, and TRUSTED_PLATFORM_ASSEMBLIES with its relatives. Names are unique.
  std::vector<std::pair<std::string, std::string>> properties;
  // The trusted platform assemblies, CoreLib and the entry assembly among them, by simple name in ASCII lower case.
  std::unordered_map<std::string, std::string> assemblies;
  std::string coreLibPath;
  // The installation that the frameworks come from; empty for a self-contained application.
  std::string dotnetRoot;
  // Where P/Invoke and the binder of satellite assemblies search, in order. No directory ends with a slash.
  std::vector<std::string> nativeDirectories;
  std::vector<std::string> resourceRoots;
  u64 heapLimit = 0;  // in bytes; 0 if none is set
};

}  // namespace hearth
