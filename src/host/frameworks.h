#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/runtime_config.h"

namespace hearth::host {

inline constexpr std::string_view kBaseFramework = "Microsoft.NETCore.App";
// The runtime implements the contract of this version's CoreLib, and of no other.
inline constexpr u32 kSupportedMajorVersion = 10;

struct Framework {
  std::string name;
  std::string directory;
  RuntimeConfig config;

  std::string depsPath() const { return directory + "/" + name + ".deps.json"; }
};

std::vector<std::string> dotnetCommandsOnPath();

// The .NET installation: DOTNET_ROOT if it is set; else the first to hold .NET 10 among the `dotnet` commands on PATH
// and the usual install locations.
std::string findDotnetRoot();

// The frameworks that the references name and those they build on, each before the ones it builds on. `policy`
// overrides the roll-forward settings of every file.
std::vector<Framework> resolveFrameworks(const std::string& dotnetRoot,
                                         const std::vector<FrameworkReference>& references,
                                         std::optional<RollForward> policy);

}  // namespace hearth::host
