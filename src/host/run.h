#pragma once

#include "host/launch_plan.h"

namespace hearth {

// Starts the runtime, runs the application's Main, shuts down, and returns the exit status.
int runApplication(const LaunchPlan& plan);

}  // namespace hearth
