#pragma once

#include <string>
#include <utility>
#include <vector>

#include "host/roll_forward.h"

namespace hearth::host {

// The runtimeconfig.json of an application or of a framework.
struct RuntimeConfig {
  std::vector<FrameworkReference> frameworks;
  // What a self-contained application carries in its own directory.
  std::vector<FrameworkReference> includedFrameworks;
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<std::string> probingPaths;

  static RuntimeConfig read(const std::string& path);
};

}  // namespace hearth::host
