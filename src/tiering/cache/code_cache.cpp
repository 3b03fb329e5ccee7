#include "tiering/cache/code_cache.h"

#include <fmt/core.h>

#include <numeric>
#include <ranges>

#include "gc/mutator.h"
#include "support/trace.h"
#include "tiering/cache/environment.h"
#include "tiering/cache/method_key.h"
#include "tiering/cache/profile_record.h"
#include "tiering/compilation.h"
#include "types/method_desc.h"

namespace hearth::cache {
namespace {

// Each costs every first call a look-up.
constexpr size_t kMaxSegments = 4;
constexpr u32 kBindingsBetweenReleases = 1024;
// What warming has left as baseline code is a small part of a run, and LLVM takes 30 MB and a core. So such code must
// run this many times longer than usual to be optimized.
constexpr u32 kPatienceAfterWarming = 8;
// A run that has compiled this much does not notice the hashing of the framework.
constexpr size_t kLongRunBytes = size_t{4} << 20;
// A profile is kept if its method ran so many blocks.
constexpr u64 kBusyBlocks = 2000;
constexpr u64 kLesserBlocks = 2;
// Entries are addressed by 32 bits, and held in memory until the end.
constexpr size_t kMaxNewBytes = size_t{512} << 20;

}  // namespace

CodeCache::Source::Source(std::string name, Segment opened, ModuleRegistry& registry)
    : fileName(std::move(name)),
      segment(std::move(opened)),
      modules(registry, segment.modules()),
      names(segment, modules) {}

CodeCache::CodeCache(std::string_view application, const LoadContext::AssemblyPaths& listed, bool isWarming)
    : isWarming_(isWarming),
      environment_(environmentKey()),
      folder_(rootPath(), application, environment_),
      registry_(listed) {
  for (Folder::File& file : folder_.read()) {
    if (std::optional<Segment> segment = Segment::open(std::move(file.contents), environment_)) {
      sources_.emplace_back(std::move(file.name), std::move(*segment), registry_);
      continue;
    }
    if (isTracing(TraceTopic::Cache))
      trace(TraceTopic::Cache, folder_.path() + '/' + file.name, "refused: it is damaged");
    damagedFiles_.push_back(std::move(file.name));
  }
}

MethodKey CodeCache::keyOf(MethodDesc* method) { return cache::keyOf(method, registry_); }

const Entry* CodeCache::find(Source& source, u64 key) {
  bool isDamaged = false;
  const Entry* entry = source.segment.find(key, isDamaged);
  if (isDamaged && isTracing(TraceTopic::Cache)) {
    trace(TraceTopic::Cache, folder_.path() + '/' + source.fileName, "refused: an entry in it is damaged");
  }
  return entry;
}

bool CodeCache::has(MethodKey key, Variant variant) {
  return std::ranges::any_of(sources_, [&](Source& source) { return find(source, variant.keyFor(key)) != nullptr; });
}

Verdict CodeCache::judgeModules(Source& source, const Entry& entry) {
  Verdict worst{Fitness::Fit};
  for (const u32 module : entry.modules()) {
    if (source.modules.isKnownFit(module)) continue;
    if (Verdict verdict = source.modules.judge(module); verdict.fitness < worst.fitness) worst = std::move(verdict);
  }
  return worst;
}

Binding CodeCache::bind(MethodKey key, const ImportRequest& request, bool isAhead) {
  Binding best;
  for (Source& source : sources_) {
    const Entry* entry = find(source, Variant::ofCode(request.tier, request.kind, request.part).keyFor(key));
    if (entry == nullptr) continue;
    Binding binding{judgeModules(source, *entry)};
    if (isAhead && binding.verdict.isFit() && !source.names.canResolveUnseen(entry->names()))
      return {{Fitness::OnlyForCaller}};
    if (binding.verdict.isFit()) binding = bindCode(*entry, request, source.names);
    if (binding.verdict.isFit()) {
      if (++boundCount_ % kBindingsBetweenReleases == 0) {
        for (const Source& each : sources_) each.segment.releaseEntries();
      }
      return binding;
    }
    if (binding.verdict.fitness > best.verdict.fitness) best = std::move(binding);
  }
  if (best.verdict.fitness != Fitness::Missing && !isAhead && isTracing(TraceTopic::Cache)) {
    trace(TraceTopic::Cache, titleOf(request),
          (best.verdict.fitness == Fitness::Never ? "refused: " : "deferred: ") + best.verdict.reason);
  }
  return best;
}

bool CodeCache::hasFit(MethodKey key, Variant variant) {
  const LockGuard guard(lock_);
  return builder_.find(variant.keyFor(key)) != nullptr || findFit(key, variant).second != nullptr;
}

// In another run, optimized code takes the place of the first compilation, so it must wait for all that that loads.
void CodeCache::addModulesOfBaseline(MethodKey key, ModuleUses& uses) {
  const Variant baseline = Variant::ofCode(Tier::Baseline);
  if (const Entry* own = builder_.find(baseline.keyFor(key))) {
    for (const u32 number : own->modules()) uses.add(registry_.moduleAt(number));
  } else if (const auto [source, entry] = findFit(key, baseline); entry != nullptr) {
    for (const u32 number : entry->modules()) uses.add(source->modules.bind(number));
  }
}

bool CodeCache::listModules(ModuleUses& uses) {
  definitionUses_.complete(uses);
  const auto add = [&](Module* module) {
    const LiveModule* live = registry_.of(module);
    if (live != nullptr) draft_.modules.push_back(live->number);
    return live != nullptr;
  };
  return uses.isComplete() && add(LoadContext::coreLib()) && std::ranges::all_of(uses.modules(), add);
}

void CodeCache::store(MethodKey key, const ImportRequest& request, const CompiledCode& code, Imported& imported) {
  const LockGuard guard(lock_);
  if (isSaved_ || builder_.entryBytes() > kMaxNewBytes) return;
  if (request.tier == Tier::Optimized) addModulesOfBaseline(key, imported.view.uses());
  draft_.clear();
  if (writeCode(code, imported, names_, draft_) && listModules(imported.view.uses())) {
    builder_.addEntry(Variant::ofCode(request.tier, request.kind, request.part).keyFor(key), draft_);
  } else if (isTracing(TraceTopic::Cache)) {
    trace(TraceTopic::Cache, titleOf(request), "not stored: it uses something that exists only in this process");
  }
}

void CodeCache::noteFirstCall(MethodDesc* method, bool isNew) {
  if (!isNew && !isWarming_) return;
  const LockGuard guard(lock_);
  if (const NameId name = isSaved_ ? 0 : names_.nameOf(method); name != 0) builder_.callOrder.push_back(name);
}

// The oldest segment comes first, as it holds the start.
std::vector<Forecast> CodeCache::forecasts() {
  std::vector<Forecast> forecasts;
  for (Source& source : sources_ | std::views::reverse) {
    if (const Entry* entry = find(source, kCallOrderKey)) forecasts.push_back({&source.names, entry->names()});
  }
  return forecasts;
}

std::pair<CodeCache::Source*, const Entry*> CodeCache::findFit(MethodKey key, Variant variant) {
  for (Source& source : sources_) {
    const Entry* entry = find(source, variant.keyFor(key));
    if (entry != nullptr && judgeModules(source, *entry).isFit()) return {&source, entry};
  }
  return {};
}

void CodeCache::adopt(MethodKey key, MethodProfile& profile) {
  if (std::ranges::any_of(sources_, [](const Source& source) { return source.segment.isWarmed(); })) {
    const auto raise = [](u32& limit) { limit = std::min<u64>(u64{limit} * kPatienceAfterWarming, kNone); };
    raise(profile.callLimit);
    for (LoopProfile& loop : profile.loops) raise(loop.limit);
  }
  if (const Entry* entry = findFit(key, Variant::ofProfile()).second) lowerLimits(*entry, profile);
  const LockGuard guard(lock_);
  profiles_.push_back(&profile);
}

std::vector<MethodProfile*> CodeCache::adoptedProfiles() {
  const LockGuard guard(lock_);
  return profiles_;
}

void CodeCache::recallProfile(MethodDesc* method) {
  if (sources_.empty()) return;
  const LockGuard guard(recallLock_);
  auto* live = static_cast<MethodProfile*>(method->profile.load(std::memory_order_acquire));
  if (live != nullptr && std::exchange(live->includesEarlierRuns, true)) return;
  const MethodKey key = keyOf(method);
  if (key == 0) return;
  if (const auto [source, entry] = findFit(key, Variant::ofProfile()); entry != nullptr)
    addCounts(*entry, method, source->names);
}

void CodeCache::storeProfiles(u64 leastBlocks) {
  const gc::HeapAccess access;
  for (MethodProfile* profile : profiles_) {
    if (std::accumulate(profile->blockCounts.begin(), profile->blockCounts.end(), u64{0}) < leastBlocks) continue;
    recallProfile(profile->method);
    draft_.clear();
    writeCounts(*profile, names_, draft_);
    ModuleUses uses;
    uses.add(profile->method);
    if (listModules(uses)) builder_.addEntry(Variant::ofProfile().keyFor(keyOf(profile->method)), draft_);
  }
}

// A segment is rewritten once the newer ones come near its size, so saving costs in proportion to what is new.
std::vector<std::string> CodeCache::absorbSources() {
  std::vector<std::string> absorbed;
  for (Source& source : sources_) {
    const bool isTooMany = sources_.size() - absorbed.size() >= kMaxSegments;
    if (!isWarming_ && !isTooMany && source.segment.size() > 2 * builder_.entryBytes()) break;
    builder_.absorb(source.segment, source.modules.findChanged());
    absorbed.push_back(source.fileName);
  }
  return absorbed;
}

void CodeCache::save(bool withProfiles) {
  const LockGuard guard(lock_);
  if (std::exchange(isSaved_, true)) return;
  const size_t newCode = builder_.entryCount();
  if (withProfiles) storeProfiles(isWarming_ ? kLesserBlocks : kBusyBlocks);
  if (isTracing(TraceTopic::Cache)) {
    trace(TraceTopic::Cache, folder_.path(),
          fmt::format("{} bound, {} new, {} profiles", boundCount_.load(), newCode, builder_.entryCount() - newCode));
  }
  const bool needsTidying = !damagedFiles_.empty() || sources_.size() > kMaxSegments;
  if (builder_.entryCount() == 0 && !registry_.hasLearned() && !needsTidying && !isWarming_) return;

  folder_.requireWritable();
  builder_.isWarmed = isWarming_;
  builder_.modules = registry_.describe(isWarming_ || builder_.entryBytes() > kLongRunBytes);
  std::vector<std::string> obsolete = absorbSources();
  obsolete.insert(obsolete.end(), damagedFiles_.begin(), damagedFiles_.end());
  folder_.write(builder_.finish(environment_), obsolete);
}

}  // namespace hearth::cache
