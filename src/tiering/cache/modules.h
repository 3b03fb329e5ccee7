// Decides whether the assemblies of this process are those that a segment was written for, and loads none to do so.
//
// Metadata reaches the code of a method in two ways only: through the modules that its entry lists, and from there
// along references that had been bound when the segment was written. So a module is fit for use when it is loaded, and
// it and all that those references lead to have the same content as then. A reference that the host's list decides need
// not be bound yet, since the listed file can be looked at. Any other must be, as only the program knows where it goes.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <unordered_map>

#include "support/mutex.h"
#include "tiering/cache/format.h"
#include "types/load_context.h"

namespace hearth::cache {

// Whether something in the cache can be used, from worst to best.
enum class Fitness : u8 { Missing, Never, NotYet, OnlyForCaller, Fit };

struct Verdict {
  Fitness fitness = Fitness::Missing;
  std::string reason = {};  // for Never and NotYet, while tracing

  [[nodiscard]] bool isFit() const { return fitness == Fitness::Fit; }
};

struct LiveModule {
  Module* module;
  u32 number;  // its position in the segment that this run writes
  StoredModule identity;
};

// The modules of this process whose code can be cached: those that come from a file and are never unloaded. Of several
// copies of one assembly in custom contexts, only the first counts.
class ModuleRegistry {
 public:
  explicit ModuleRegistry(const LoadContext::AssemblyPaths& listed) : listed_(listed) {}

  // Null for any other module.
  const LiveModule* of(Module* module);
  const LiveModule* find(u64 key);
  Module* moduleAt(u32 number);

  // Spares the hashing of files that a segment knows.
  void learnFrom(std::span<const StoredModule> modules);

  // Whether the module that is loaded under its key, or else the file that is listed under its name, is the same.
  Fitness compare(const StoredModule& stored);

  // Whether a file had to be read to be recognized, which the next run is spared if a segment is written.
  [[nodiscard]] bool hasLearned() const { return hasLearned_; }

  // All of them, by number, as they are now. Without `hashesFramework`, a framework is known only where it lies.
  std::vector<StoredModule> describe(bool hashesFramework);

 private:
  const LiveModule* add(Module* module);
  ContentHash contentOf(u64 stamp, Bytes bytes);
  void describeReferences(const LiveModule& live, StoredModule& stored);

  const LoadContext::AssemblyPaths& listed_;
  RecursiveMutex lock_;
  std::deque<LiveModule> modules_;
  std::unordered_map<u64, const LiveModule*> byKey_;
  std::unordered_map<u64, ContentHash> contentByStamp_;
  std::atomic<bool> hasLearned_ = false;
};

// The modules of one segment.
class ModuleBinder {
 public:
  ModuleBinder(ModuleRegistry& registry, std::span<const StoredModule> stored);

  // Null unless it is fit.
  Module* bind(u32 number) {
    return isKnownFit(number) || judge(number).isFit() ? states_[number].fit.load() : nullptr;
  }

  [[nodiscard]] bool isKnownFit(u32 number) const {
    return states_[number].fit.load(std::memory_order_acquire) != nullptr;
  }
  Verdict judge(u32 number);

  // For each module, whether its own content is known to have changed.
  std::vector<bool> findChanged();

 private:
  struct State {
    std::atomic<Module*> fit = nullptr;
    Fitness content = Fitness::NotYet;
  };

  Fitness compareContent(u32 number);
  Verdict judgeReferences(u32 number);
  [[nodiscard]] Verdict refuse(Fitness fitness, u32 number, std::string_view predicate) const;

  ModuleRegistry& registry_;
  std::span<const StoredModule> stored_;
  Mutex lock_;
  std::vector<State> states_;
};

}  // namespace hearth::cache
