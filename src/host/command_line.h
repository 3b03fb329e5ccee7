#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/roll_forward.h"
#include "support/options.h"

namespace hearth::host {

struct CommandLine {
  // If not empty, the answer to --help or --version; there is nothing to run.
  std::string reply;
  std::string assemblyPath;
  std::vector<std::string> arguments;
  // Empty for the files beside the assembly.
  std::string runtimeConfigPath;
  std::string depsPath;
  std::vector<std::string> probingPaths;
  std::optional<RollForward> rollForward;
  Options options;
};

Options optionsFromEnvironment();

// Reads the environment, then `argv`. Everything after the assembly's path belongs to the application.
CommandLine parseCommandLine(std::span<const char* const> argv);

}  // namespace hearth::host
