// The host's part in the code cache.
#pragma once

#include <span>

#include "host/launch_plan.h"

namespace hearth::host {

// Opens the cache, once CoreLib is loaded, and has it saved at exit. An application runs without a cache that cannot
// be used, unless it is run to warm it: then that ends the process.
void startCache(const LaunchPlan& plan);

// `hearth warm [OPTIONS] APP.dll [ARGUMENTS...]`
int warm(std::span<const char* const> argv);

// `hearth cache info|clear`
int manageCache(std::span<const char* const> argv);

}  // namespace hearth::host
