#include "tiering/cache/modules.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "metadata/pe_image.h"
#include "support/text.h"
#include "support/trace.h"
#include "types/assembly.h"

namespace hearth::cache {
namespace {

// What `Module::cacheState` holds for a module that is not cached.
char uncached;

const MappedFile& fileOf(const LiveModule& live) { return live.module->image()->file(); }

Assembly* boundTo(Module* module, u32 row) { return module->caches.assemblyRefs.find(row); }

}  // namespace

const LiveModule* ModuleRegistry::of(Module* module) {
  const void* state = module->cacheState.load(std::memory_order_acquire);
  if (state != nullptr) return state != &uncached ? static_cast<const LiveModule*>(state) : nullptr;
  const LockGuard guard(lock_);
  if (module->cacheState.load() == nullptr) {
    const void* added = add(module);
    module->cacheState.store(added != nullptr ? added : &uncached, std::memory_order_release);
  }
  return of(module);
}

const LiveModule* ModuleRegistry::add(Module* module) {
  const Assembly& assembly = *module->assembly();
  if (assembly.path().empty() || module->loadContext().isCollectible()) return nullptr;
  StoredModule identity;
  identity.name = toLowerAscii(assembly.name().name);
  const bool isDefault = module->loadContext().isDefault();
  const auto listed = listed_.find(identity.name);
  identity.isListed = isDefault && listed != listed_.end() && listed->second == assembly.path();
  const metadata::Guid id = module->metadata().module().mvid();
  const u64 traits = (isDefault ? 1 : 0) | (identity.isListed ? 2 : 0) | (assembly.isFramework() ? 4 : 0);
  identity.key = XXH3_64bits_withSeed(identity.name.data(), identity.name.size(),
                                      XXH3_64bits_withSeed(id.data(), id.size(), traits));
  if (byKey_.contains(identity.key)) return nullptr;

  const MappedFile& file = module->image()->file();
  identity.stamp = file.stamp();
  // Without a stamp, a later change to the file would go unnoticed.
  if (identity.stamp == 0) identity.content = contentOf(0, file.bytes());
  modules_.push_back({module, static_cast<u32>(modules_.size()), std::move(identity)});
  return byKey_[modules_.back().identity.key] = &modules_.back();
}

// A module of a custom context is met, if it matters, before it is looked for: in a method or behind a reference.
const LiveModule* ModuleRegistry::find(u64 key) {
  const LockGuard guard(lock_);
  if (!byKey_.contains(key)) {
    for (Assembly* assembly : LoadContext::defaultContext().assemblies()) of(assembly->module());
  }
  const auto found = byKey_.find(key);
  return found != byKey_.end() ? found->second : nullptr;
}

Module* ModuleRegistry::moduleAt(u32 number) {
  const LockGuard guard(lock_);
  return modules_[number].module;
}

void ModuleRegistry::learnFrom(std::span<const StoredModule> modules) {
  const LockGuard guard(lock_);
  for (const StoredModule& module : modules) {
    if (module.stamp != 0 && module.content != ContentHash()) contentByStamp_.emplace(module.stamp, module.content);
  }
}

ContentHash ModuleRegistry::contentOf(u64 stamp, Bytes bytes) {
  if (const auto known = contentByStamp_.find(stamp); known != contentByStamp_.end()) return known->second;
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  const ContentHash content = {hash.low64, hash.high64};
  if (stamp != 0) contentByStamp_.emplace(stamp, content);
  return content;
}

Fitness ModuleRegistry::compare(const StoredModule& stored) {
  const LockGuard guard(lock_);
  const auto compareWith = [&](const MappedFile& file, bool isLoaded) {
    if (stored.stamp != 0 && stored.stamp == file.stamp()) return Fitness::Fit;
    if (stored.content == ContentHash()) return Fitness::Never;
    if (isLoaded && file.stamp() != 0 && !contentByStamp_.contains(file.stamp())) hasLearned_ = true;
    return contentOf(file.stamp(), file.bytes()) == stored.content ? Fitness::Fit : Fitness::Never;
  };
  if (const LiveModule* live = find(stored.key)) return compareWith(fileOf(*live), true);
  if (!stored.isListed) return Fitness::NotYet;
  const auto listed = listed_.find(stored.name);
  if (listed == listed_.end()) return Fitness::Never;
  if (stored.stamp != 0 && stored.stamp == MappedFile::stampOf(listed->second)) return Fitness::Fit;
  const std::optional<MappedFile> file = MappedFile::open(listed->second);
  return file ? compareWith(*file, false) : Fitness::Never;
}

void ModuleRegistry::describeReferences(const LiveModule& live, StoredModule& stored) {
  const metadata::Metadata& metadata = live.module->metadata();
  for (u32 row = 1; row <= metadata.rowCount(metadata::Table::AssemblyRef); ++row) {
    Assembly* bound = boundTo(live.module, row);
    if (bound == nullptr) continue;
    const LiveModule* target = of(bound->module());
    const auto name = metadata::AssemblyName::ofReference(metadata, makeToken(metadata::Table::AssemblyRef, row));
    const bool isPredictable = target != nullptr && target->identity.isListed && name.isSatisfiedBy(bound->name()) &&
                               (live.module->loadContext().isDefault() || bound->isCoreLib());
    stored.references.push_back({row, target != nullptr ? target->number : kNone, isPredictable});
  }
}

std::vector<StoredModule> ModuleRegistry::describe(bool hashesFramework) {
  const LockGuard guard(lock_);
  std::vector<StoredModule> described;
  // Following the references adds to the list.
  while (described.size() < modules_.size()) {
    const LiveModule& live = modules_[described.size()];
    StoredModule& stored = described.emplace_back(live.identity);
    describeReferences(live, stored);
    if (stored.stamp == 0) continue;
    const Assembly& assembly = *live.module->assembly();
    if (contentByStamp_.contains(stored.stamp)) {
      stored.content = contentByStamp_[stored.stamp];
    } else if (hashesFramework || !assembly.isFramework()) {
      // A file that was written to in place no longer shows what was compiled.
      const ContentHash content = contentOf(0, fileOf(live).bytes());
      if (MappedFile::stampOf(std::string(assembly.path())) == stored.stamp) stored.content = content;
    }
  }
  return described;
}

ModuleBinder::ModuleBinder(ModuleRegistry& registry, std::span<const StoredModule> stored)
    : registry_(registry), stored_(stored), states_(stored.size()) {
  registry.learnFrom(stored);
}

Verdict ModuleBinder::refuse(Fitness fitness, u32 number, std::string_view predicate) const {
  if (!isTracing(TraceTopic::Cache)) return {fitness};
  return {fitness, fmt::format("the assembly {} {}", stored_[number].name, predicate)};
}

Fitness ModuleBinder::compareContent(u32 number) {
  Fitness& known = states_[number].content;
  if (known == Fitness::NotYet) known = registry_.compare(stored_[number]);
  return known;
}

Verdict ModuleBinder::judgeReferences(u32 number) {
  const LiveModule* live = registry_.find(stored_[number].key);
  for (const StoredModule::Reference& reference : stored_[number].references) {
    if (reference.target == kNone) return refuse(Fitness::Never, number, "refers to one that is not cached");
    Assembly* bound = live != nullptr ? boundTo(live->module, reference.row) : nullptr;
    if (bound == nullptr) {
      if (reference.isPredictable) continue;
      return refuse(Fitness::NotYet, reference.target, "has not been asked for yet");
    }
    const LiveModule* target = registry_.of(bound->module());
    if (target == nullptr || target->identity.key != stored_[reference.target].key) {
      return refuse(Fitness::Never, reference.target, "has changed");
    }
  }
  return {Fitness::Fit};
}

Verdict ModuleBinder::judge(u32 number) {
  const LockGuard guard(lock_);
  const LiveModule* live = registry_.find(stored_[number].key);
  // What was loaded need not be the file that was looked at before.
  if (live != nullptr && states_[number].content == Fitness::Fit) states_[number].content = Fitness::NotYet;

  std::vector<u32> reached = {number};
  for (size_t next = 0; next < reached.size(); ++next) {
    const u32 current = reached[next];
    if (states_[current].fit.load() != nullptr) continue;
    const Fitness content = compareContent(current);
    if (content == Fitness::Never) return refuse(content, current, "has changed");
    if (content == Fitness::NotYet || live == nullptr) return refuse(Fitness::NotYet, current, "is not loaded yet");
    if (Verdict verdict = judgeReferences(current); !verdict.isFit()) return verdict;
    for (const StoredModule::Reference& reference : stored_[current].references) {
      if (std::ranges::count(reached, reference.target) == 0) reached.push_back(reference.target);
    }
  }
  states_[number].fit.store(live->module, std::memory_order_release);
  return {Fitness::Fit};
}

std::vector<bool> ModuleBinder::findChanged() {
  const LockGuard guard(lock_);
  std::vector<bool> isChanged(stored_.size());
  for (u32 number = 0; number < stored_.size(); ++number) isChanged[number] = compareContent(number) == Fitness::Never;
  return isChanged;
}

}  // namespace hearth::cache
