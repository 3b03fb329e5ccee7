// Where tiering meets the code cache. Optimized code that cannot be used yet, mostly because it takes initializers for
// granted that have not run, waits behind the method's baseline code: that asks for it again each time that its count
// has doubled, until the count is high enough to have the method optimized afresh.
#pragma once

#include "compiler/importer.h"

namespace hearth {

// The key under which the cache may have code for the method. Zero if none is to be taken from there.
u64 keyToBind(MethodDesc* method);

// For baseline code that is about to run. It will ask for what the cache holds for its loops, and, if `hasWaitingCode`,
// for the method.
void watchForCachedCode(MethodProfile& profile, u64 key, bool hasWaitingCode);

// For the method or a loop whose limit has been reached. False if it needs the optimizer.
bool takeCachedCode(MethodProfile& profile, u32 loop);

// Makes calls, or else the loop's next iteration, go to this code.
void publishOptimizedCode(MethodProfile& profile, u32 loop, const void* code);

// The request for the optimized code of a loop, or with kNone of the method.
ImportRequest optimizationRequest(MethodDesc* method, u32 loop = kNone);

}  // namespace hearth
