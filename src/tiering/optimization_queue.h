// Optimizes hot methods and loops on background threads.
//
// Compiling takes milliseconds, so the order matters more than the thresholds. A thread always takes what is burning
// most time in baseline code right now, for its size. A method whose callers have inlined it meanwhile has cooled, and
// is dropped until it asks again.
#pragma once

#include "compiler/importer.h"

namespace hearth {

constexpr size_t kOptimizerStackSize = size_t{16} << 20;

// In IR values: what has run, and what ran at all.
struct Work {
  u64 done = 0;
  u64 size = 0;
};

Work workOf(const MethodProfile& profile);

// Whether anything has got hot that the cache had no code for.
bool hasOptimizerStarted();

// What baseline code calls to get into the queue.
const TieringHooks& optimizationHooks();

}  // namespace hearth
