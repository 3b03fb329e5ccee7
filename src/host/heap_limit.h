#pragma once

#include "host/launch_plan.h"
#include "support/integers.h"

namespace hearth::host {

// The hard limit that the environment or the runtimeconfig sets for the managed heap, in bytes, or 0. Throws a
// LaunchError for a setting that is no number, or too small to start in.
u64 heapLimitOf(const LaunchPlan& plan);

}  // namespace hearth::host
