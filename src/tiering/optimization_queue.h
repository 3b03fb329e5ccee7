// Optimizes hot methods and loops on background threads.
//
// Compiling takes milliseconds, so the order matters more than the thresholds. A thread always takes what is burning
// most time in baseline code right now, for its size. A method whose callers have inlined it meanwhile has cooled, and
// is dropped until it asks again.
#pragma once

#include "compiler/importer.h"

namespace hearth {

// What baseline code calls to get into the queue.
const TieringHooks& optimizationHooks();

}  // namespace hearth
