#include "tiering/cached_code.h"

#include <algorithm>

#include "support/options.h"
#include "tiering/cache/call_cell.h"
#include "tiering/cache/code_cache.h"
#include "tiering/compilation.h"
#include "types/method_desc.h"

namespace hearth {

using cache::Fitness;

ImportRequest optimizationRequest(MethodDesc* method, u32 loop) {
  return {method, Tier::Optimized, loop == kNone ? CodeKind::Method : CodeKind::LoopEntry, loop};
}

u64 keyToBind(MethodDesc* method) { return codeCache != nullptr && !isDumped(method) ? codeCache->keyOf(method) : 0; }

void publishOptimizedCode(MethodProfile& profile, u32 loop, const void* code) {
  if (loop == kNone) {
    profile.method->code.store(code);
    cache::CallCell::update(profile.method);
  } else {
    profile.loops[loop].code.store(code, std::memory_order_release);
    profile.loops[loop].limit = 0;
  }
}

void watchForCachedCode(MethodProfile& profile, u64 key, bool hasWaitingCode) {
  codeCache->adopt(key, profile);
  if (hasWaitingCode) profile.callLimit = 2;
  for (u32 loop = 0; loop < profile.loops.size(); ++loop) {
    if (codeCache->has(key, cache::Variant::ofCode(Tier::Optimized, CodeKind::LoopEntry, loop))) {
      profile.loops[loop].limit = 2;
    }
  }
}

bool takeCachedCode(MethodProfile& profile, u32 loop) {
  const cache::MethodKey key = keyToBind(profile.method);
  bool& isRequested = loop == kNone ? profile.isRequested : profile.loops[loop].isRequested;
  if (key == 0 || isRequested) return false;
  const cache::Binding binding = codeCache->bind(key, optimizationRequest(profile.method, loop));
  if (binding.code != nullptr) {
    isRequested = true;
    publishOptimizedCode(profile, loop, binding.code);
    return true;
  }
  const u32 count = loop == kNone ? profile.calls : profile.blockCounts[profile.loops[loop].header];
  const u32 threshold = loop == kNone ? options().callThreshold : options().loopThreshold;
  if (binding.verdict.fitness == Fitness::Missing || count >= threshold) return false;
  (loop == kNone ? profile.callLimit : profile.loops[loop].limit) =
      binding.verdict.fitness == Fitness::NotYet ? std::min<u64>(threshold, u64{2} * count) : threshold;
  return true;
}

}  // namespace hearth
