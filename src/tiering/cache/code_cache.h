// Keeps compiled code and profiles between runs. A run maps the segments that earlier runs of its application wrote,
// binds entries from them one at a time as methods are first called, collects what it has to compile itself, and writes
// that as one more segment when it exits. Any thread may use it.
#pragma once

#include <atomic>
#include <deque>

#include "tiering/cache/code_record.h"
#include "tiering/cache/folder.h"
#include "tiering/cache/name_reader.h"
#include "tiering/cache/name_writer.h"

namespace hearth::cache {

class CodeCache {
 public:
  // What `save` spends time on.
  enum class Effort : u8 {
    Code,      // new code only
    Profiles,  // also the profiles of what was busy, for the next run to go on optimizing
    Thorough,  // also lesser profiles; one file for all; and hashes that let even the framework be moved
  };

  // `listed` must outlive it. Throws std::runtime_error if there is no folder that can be trusted.
  CodeCache(std::string_view application, const LoadContext::AssemblyPaths& listed);

  [[nodiscard]] const Folder& folder() const { return folder_; }

  // Zero for a method that is not cached. The functions below take no such key.
  MethodKey keyOf(MethodDesc* method);

  // Loads no assembly and runs no managed code. The verdict is the best that any segment's entry got.
  Binding bind(MethodKey key, const ImportRequest& request);
  bool has(MethodKey key, Variant variant);

  // The import must have recorded its dependencies. The caller has access to the heap.
  void store(MethodKey key, const ImportRequest& request, const CompiledCode& code, Imported& imported);

  // For the profile of baseline code that is about to run. It gets the limits that earlier runs have earned it.
  void adopt(MethodKey key, MethodProfile& profile);
  std::vector<MethodProfile*> adoptedProfiles();
  void recallProfile(MethodDesc* method);

  // Once; what is stored later is lost. It writes only if there is news. Throws std::runtime_error.
  void save(Effort effort);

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
  std::pair<Source*, const Entry*> findProfile(MethodKey key);
  bool listModules(const ModuleUses& uses);
  void storeProfiles(u64 leastBlocks);
  std::vector<std::string> absorbSources(Effort effort);

  u64 environment_;
  Folder folder_;
  ModuleRegistry registry_;
  std::deque<Source> sources_;  // the newest first
  std::vector<std::string> damagedFiles_;

  Mutex recallLock_;
  RecursiveMutex lock_;  // for all below
  SegmentBuilder builder_;
  NameWriter names_{builder_, registry_};
  Draft draft_;
  std::vector<MethodProfile*> profiles_;
  bool isSaved_ = false;

  std::atomic<u32> boundCount_ = 0;
  u32 storedCount_ = 0;
};

}  // namespace hearth::cache

namespace hearth {

// Null if the cache is off. The host sets it before any managed code runs.
inline cache::CodeCache* codeCache = nullptr;

}  // namespace hearth
