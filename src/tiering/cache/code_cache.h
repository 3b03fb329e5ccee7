// Keeps compiled code and profiles between runs. A run maps the segments that earlier runs of its application wrote,
// binds entries from them one at a time as methods are first called, collects what it has to compile itself, and writes
// that as one more segment when it exits. Any thread may use it.
#pragma once

#include <atomic>
#include <deque>

#include "tiering/cache/code_record.h"
#include "tiering/cache/definition_uses.h"
#include "tiering/cache/folder.h"
#include "tiering/cache/name_reader.h"
#include "tiering/cache/name_writer.h"

namespace hearth::cache {

// The methods that an earlier run called, in order.
struct Forecast {
  NameReader* names;
  std::span<const NameId> methods;
};

class CodeCache {
 public:
  // `listed` must outlive it. Throws std::runtime_error if there is no folder that can be trusted.
  // A run that is `warming` takes time over saving: it keeps lesser profiles too, merges all segments, and hashes even
  // the framework, so that it can be moved.
  CodeCache(std::string_view application, const LoadContext::AssemblyPaths& listed, bool isWarming);

  [[nodiscard]] const Folder& folder() const { return folder_; }

  // Zero for a method that is not cached. The functions below take no such key.
  MethodKey keyOf(MethodDesc* method);

  // Loads no assembly and runs no managed code. The verdict is the best that any segment's entry got. `isAhead`
  // leaves to the caller what it could see being done.
  Binding bind(MethodKey key, const ImportRequest& request, bool isAhead = false);
  bool has(MethodKey key, Variant variant);     // from earlier runs
  bool hasFit(MethodKey key, Variant variant);  // from any run, for modules that are loaded and unchanged

  // The import must have recorded its dependencies. The caller has access to the heap.
  void store(MethodKey key, const ImportRequest& request, const CompiledCode& code, Imported& imported);

  // `isNew` if the cache knew nothing of the method.
  void noteFirstCall(MethodDesc* method, bool isNew);
  std::vector<Forecast> forecasts();

  // For the profile of baseline code that is about to run. It gets the limits that earlier runs have earned it.
  void adopt(MethodKey key, MethodProfile& profile);
  std::vector<MethodProfile*> adoptedProfiles();
  void recallProfile(MethodDesc* method);

  // Once; what is stored later is lost. It writes only if there is news. Throws std::runtime_error.
  void save(bool withProfiles);

 private:
  struct Source {
    Source(std::string name, Segment segment, ModuleRegistry& registry);

    std::string fileName;
    Segment segment;
    ModuleBinder modules;
    NameReader names;
  };

  const Entry* find(Source& source, u64 key);
  static Verdict judgeModules(Source& source, const Entry& entry);
  std::pair<Source*, const Entry*> findFit(MethodKey key, Variant variant);
  bool listModules(ModuleUses& uses);
  void addModulesOfBaseline(MethodKey key, ModuleUses& uses);
  void storeProfiles(u64 leastBlocks);
  std::vector<std::string> absorbSources();

  bool isWarming_;
  u64 environment_;
  Folder folder_;
  ModuleRegistry registry_;
  std::deque<Source> sources_;  // the newest first
  std::vector<std::string> damagedFiles_;

  Mutex recallLock_;
  RecursiveMutex lock_;  // for all below
  SegmentBuilder builder_;
  NameWriter names_{builder_, registry_};
  DefinitionUses definitionUses_;
  Draft draft_;
  std::vector<MethodProfile*> profiles_;
  bool isSaved_ = false;

  std::atomic<u32> boundCount_ = 0;
};

}  // namespace hearth::cache

namespace hearth {

// Null if the cache is off. The host sets it before any managed code runs.
inline cache::CodeCache* codeCache = nullptr;

}  // namespace hearth
