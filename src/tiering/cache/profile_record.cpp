// The counts are: the calls, the iterations of each loop, the shape, the blocks, and the receivers of each call site.
#include "tiering/cache/profile_record.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "runtime/entry_points.h"
#include "tiering/cache/name_reader.h"
#include "tiering/cache/name_writer.h"
#include "types/method_desc.h"

namespace hearth::cache {
namespace {

// Counts are scaled down to this many bits, so that those of many runs add up without overflow.
constexpr int kCountBits = 26;

// However hot it was before, code runs for this part of the usual time first. So it is optimized for a process whose
// assemblies are loaded and whose types are initialized.
constexpr u32 kLeastPartOfLimit = 16;

enum class KeyKind : u8 { End, Receiver, Entry };

// A copy, as other threads go on counting.
void writeTargets(const TargetProfile targets, int shift, NameWriter& names, Draft& draft) {
  u32 others = targets.others;
  for (u32 index = 0; index < TargetProfile::kCapacity && targets.keys[index] != nullptr; ++index) {
    MethodDesc* entered = methodAt(targets.keys[index]);
    const NameId name =
        entered != nullptr ? names.nameOf(entered) : names.nameOf(TypeHandle::fromPointer(targets.keys[index]));
    if (name == 0 || (entered != nullptr && entered->kind() == MethodKind::Dynamic)) {
      others += targets.counts[index];
      continue;
    }
    draft.names.push_back(name);
    draft.payload.number(static_cast<u8>(entered != nullptr ? KeyKind::Entry : KeyKind::Receiver));
    draft.payload.number(targets.counts[index] >> shift);
  }
  draft.payload.number(static_cast<u8>(KeyKind::End));
  draft.payload.number(others >> shift);
}

// Null if this process does not have it.
const void* findKey(KeyKind kind, NameId name, NameReader& names) {
  try {
    const NoAssemblyLoads noLoads;
    return kind == KeyKind::Entry ? entryPointOf(names.method(name)) : names.entity(name);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void addTargets(Reader& in, const NameId*& nextName, NameReader& names, TargetProfile& targets) {
  for (KeyKind kind{}; (kind = in.number<KeyKind>()) != KeyKind::End;) {
    const void* key = findKey(kind, *nextName++, names);
    const auto* slot =
        std::ranges::find_if(targets.keys, [&](const void* known) { return known == key || known == nullptr; });
    if (key == nullptr || slot == std::end(targets.keys)) {
      targets.others += in.number();
    } else {
      targets.keys[slot - targets.keys] = key;
      targets.counts[slot - targets.keys] += in.number();
    }
  }
  targets.others += in.number();
}

void lower(u32& limit, u32 counted) { limit = std::max(limit / kLeastPartOfLimit, limit - std::min(limit, counted)); }

}  // namespace

void writeShape(const MethodProfile& profile, Writer& out) {
  out.block(profile.blockSizes);
  out.number(profile.loops.size());
  for (const LoopProfile& loop : profile.loops) {
    out.number(loop.header);
    out.optional(loop.parent);
    out.number(loop.canBeEntered ? 1 : 0);
  }
  for (const TargetProfile* site = profile.targets; site != nullptr; site = site->next) out.optional(site->ilOffset);
  out.optional(kNone);
}

MethodProfile* readShape(Reader& in, MethodDesc* method) {
  const Bytes blockSizes = in.block();
  MethodProfile* profile = MethodProfile::allocate(method, blockSizes.size(), in.number());
  std::ranges::copy(blockSizes, profile->blockSizes.begin());
  for (LoopProfile& loop : profile->loops) {
    loop.header = in.number();
    loop.parent = in.optional();
    loop.canBeEntered = in.number<bool>();
  }
  TargetProfile* last = nullptr;
  for (u32 ilOffset = 0; (ilOffset = in.optional()) != kNone;) {
    auto* site = method->loadContext().lowFrequencyHeap().make<TargetProfile>();
    site->ilOffset = ilOffset;
    if (last == nullptr) profile->targets.store(site, std::memory_order_relaxed);
    if (last != nullptr) last->next = site;
    last = site;
  }
  return profile;
}

void writeCounts(const MethodProfile& profile, NameWriter& names, Draft& draft) {
  Writer& out = draft.payload;
  const int shift = std::max<int>(std::bit_width(std::ranges::max(profile.blockCounts)), kCountBits) - kCountBits;
  // What ran at all must not seem never to have run.
  const auto scaled = [&](u32 count) { return count == 0 ? 0 : std::max(count >> shift, 1U); };
  out.number(scaled(profile.calls));
  out.number(profile.loops.size());
  for (const LoopProfile& loop : profile.loops) out.number(scaled(profile.blockCounts[loop.header]));
  writeShape(profile, out);
  for (const u32 count : profile.blockCounts) out.number(scaled(count));
  for (const TargetProfile* site = profile.targets; site != nullptr; site = site->next) {
    writeTargets(*site, shift, names, draft);
  }
}

void addCounts(const Entry& entry, MethodDesc* method, NameReader& names) {
  Reader in(entry.payload().data());
  const u32 calls = in.number();
  for (u32 loops = in.number(); loops > 0; --loops) in.number();
  MethodProfile* stored = readShape(in, method);
  void* live = nullptr;
  stored->includesEarlierRuns = true;
  MethodProfile* profile =
      method->profile.compare_exchange_strong(live, stored) ? stored : static_cast<MethodProfile*>(live);

  profile->calls += calls;
  for (u32& count : profile->blockCounts) count += in.number();
  const NameId* nextName = entry.names().data();
  for (TargetProfile* site = stored->targets; site != nullptr; site = site->next) {
    auto* own = const_cast<TargetProfile*>(profile->targetsAt(site->ilOffset));
    addTargets(in, nextName, names, own != nullptr ? *own : *site);
  }
}

void lowerLimits(const Entry& entry, MethodProfile& profile) {
  Reader in(entry.payload().data());
  lower(profile.callLimit, in.number());
  for (LoopProfile& loop : profile.loops.first(in.number())) lower(loop.limit, in.number());
}

}  // namespace hearth::cache
