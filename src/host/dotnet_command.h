// Standing in for the `dotnet` command, which programs start by name or by the path of their own process.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace hearth::host {

// If this executable is named dotnet and the arguments are a command of the SDK, such as `build`, they become those
// that run the SDK which global.json selects. Otherwise they stay as they are.
std::vector<const char*> expandSdkCommand(std::span<const char* const> argv);

// Process.Start("dotnet") looks beside the running executable, and then along PATH. So that it succeeds under Hearth
// too, the installation at `root` goes at the end of a PATH that has no dotnet. Call it before any thread starts.
void keepDotnetReachable(const std::string& root);

}  // namespace hearth::host
