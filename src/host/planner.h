#pragma once

#include "host/command_line.h"
#include "host/launch_plan.h"

namespace hearth::host {

// Reads the configuration of the application, whose path is absolute, and finds its frameworks and files. Throws
// LaunchError.
LaunchPlan planLaunch(const CommandLine& command);

// The same for loading an assembly without running it. It may be a library, which has no configuration.
LaunchPlan planInspection(const std::string& assemblyPath);

}  // namespace hearth::host
