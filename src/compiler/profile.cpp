#include "compiler/profile.h"

#include <algorithm>
#include <functional>

#include "compiler/il/layout.h"
#include "types/load_context.h"
#include "types/method_desc.h"

namespace hearth {

void TargetProfile::record(TargetProfile* profile, const void* key) noexcept {
  for (u32 index = 0; index < kCapacity; index++) {
    if (profile->keys[index] == nullptr) {
      // A key that can be unloaded before the profile would dangle.
      const LoadContext* context = LoadContext::collectibleAt(key);
      const LoadContext* own = context != nullptr ? LoadContext::collectibleAt(profile) : nullptr;
      if (context != nullptr && (own == nullptr || !own->diesNoLaterThan(*context))) break;
      profile->keys[index] = key;
    }
    if (profile->keys[index] == key) {
      profile->counts[index]++;
      return;
    }
  }
  profile->others++;
}

std::vector<TargetProfile::Share> TargetProfile::shares() const {
  std::vector<Share> shares;
  double total = others;
  for (u32 index = 0; index < kCapacity; index++) {
    const Share share{keys[index], static_cast<double>(counts[index])};
    if (share.key == nullptr || share.fraction == 0) continue;
    shares.push_back(share);
    total += share.fraction;
  }
  for (Share& share : shares) share.fraction /= total;
  std::ranges::sort(shares, std::greater(), &Share::fraction);
  return shares;
}

MethodProfile* MethodProfile::allocate(MethodDesc* method, size_t blockCount, size_t loopCount) {
  const size_t size =
      sizeof(MethodProfile) + (loopCount * sizeof(LoopProfile)) + (blockCount * (sizeof(u32) + sizeof(u8)));
  auto* profile = static_cast<MethodProfile*>(method->loadContext().lowFrequencyHeap().allocate(size));
  profile->method = method;
  profile->loops = {reinterpret_cast<LoopProfile*>(profile + 1), loopCount};
  profile->blockCounts = {reinterpret_cast<u32*>(profile->loops.data() + loopCount), blockCount};
  profile->blockSizes = {reinterpret_cast<u8*>(profile->blockCounts.data() + blockCount), blockCount};
  return profile;
}

MethodProfile* MethodProfile::create(MethodDesc* method, const il::Layout& layout, u32 callLimit, u32 loopLimit) {
  MethodProfile* profile = allocate(method, layout.blocks.size(), layout.loops.size());
  profile->callLimit = callLimit;
  for (size_t index = 0; index < layout.loops.size(); index++) {
    profile->loops[index].header = layout.loops[index].header;
    profile->loops[index].parent = layout.loops[index].parent;
    profile->loops[index].limit = loopLimit;
  }
  return profile;
}

MethodProfile* MethodProfile::of(MethodDesc* method) {
  if (recallProfile != nullptr) recallProfile(method);
  return static_cast<MethodProfile*>(method->profile.load(std::memory_order_acquire));
}

TargetProfile* MethodProfile::addTargets(u32 ilOffset) {
  auto* added = method->loadContext().lowFrequencyHeap().make<TargetProfile>();
  added->ilOffset = ilOffset;
  added->next = targets.exchange(added);
  return added;
}

const TargetProfile* MethodProfile::targetsAt(u32 ilOffset) const {
  const TargetProfile* found = targets.load();
  while (found != nullptr && found->ilOffset != ilOffset) found = found->next;
  return found;
}

}  // namespace hearth
