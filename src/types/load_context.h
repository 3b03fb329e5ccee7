// A set of assemblies with distinct names, and the memory of all that is loaded from them.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/arena.h"
#include "support/mutex.h"

namespace hearth {

namespace metadata {
struct AssemblyName;
class DynamicMetadata;
class PeImage;
}  // namespace metadata

class Assembly;
class BodySource;
class LoadContext;
class Module;
struct InternTables;

// The managed side of binding. It is called with no lock held.
class AssemblyResolver {
 public:
  virtual ~AssemblyResolver() = default;

  // For the default context, after `bind` has failed; for any other, whenever the context has not seen the name yet.
  // Null if nothing answers. `requester` may be null.
  virtual Assembly* resolve(LoadContext& context, const metadata::AssemblyName& name, Assembly* requester) = 0;

  // Once for each assembly but CoreLib, on the thread that loaded it.
  virtual void assemblyLoaded(Assembly* assembly) = 0;

  // A type of a dynamic assembly is needed before it has been created.
  virtual void typeNeeded(Assembly* /*assembly*/, std::string_view /*name*/) {}
};

inline AssemblyResolver* assemblyResolver = nullptr;

// While one exists, its thread throws AssemblyNotLoaded rather than load an assembly or call the resolver.
class NoAssemblyLoads {
 public:
  NoAssemblyLoads();
  ~NoAssemblyLoads();
  NoAssemblyLoads(const NoAssemblyLoads&) = delete;
  NoAssemblyLoads& operator=(const NoAssemblyLoads&) = delete;

  static bool isActive();
};

// Not an `Error`, so that nothing takes it for a failure of the program.
class AssemblyNotLoaded : public std::exception {
 public:
  const char* what() const noexcept override { return "an assembly is not loaded yet"; }
};

class LoadContext {
 public:
  // Simple name, in any case, to path.
  using AssemblyPaths = std::unordered_map<std::string, std::string>;

  // Makes the default context, and loads System.Private.CoreLib, which `paths` must list. Call it once.
  static void initialize(const AssemblyPaths& paths);
  static LoadContext& defaultContext() { return *default_; }
  static Module* coreLib() { return coreLib_; }

  static LoadContext* create(std::string name, bool isCollectible);
  static std::vector<LoadContext*> all();
  static std::vector<Assembly*> allAssemblies();  // in the order in which they were loaded

  // Of two contexts, the one in which something that refers to both must live.
  static LoadContext& shorterLived(LoadContext& first, LoadContext& second) {
    return second.lifetimeRank_ > first.lifetimeRank_ ? second : first;
  }

  // Whether what lives here may point into `other`.
  bool diesNoLaterThan(const LoadContext& other) const { return lifetimeRank_ >= other.lifetimeRank_; }

  const std::string& name() const { return name_; }
  bool isDefault() const { return this == default_; }
  bool isCollectible() const { return lifetimeRank_ != 0; }

  // The whole binding order, resolver included. `load` raises FileNotFound where `tryLoad` returns null.
  Assembly* load(const metadata::AssemblyName& name, Assembly* requester = nullptr);
  Assembly* tryLoad(const metadata::AssemblyName& name, Assembly* requester = nullptr);
  // Without the resolver: what is loaded, and in the default context what the host listed. Null if that is too old.
  Assembly* bind(const metadata::AssemblyName& name);

  // If the context has an assembly of that name, these return it when its MVID is the same, and else raise FileLoad.
  // The default context prefers the file that the host listed for the name.
  Assembly* loadFromPath(const std::string& path);
  Assembly* loadImage(std::unique_ptr<metadata::PeImage> image);
  // Names do not bind to it. `binder` becomes its `bindingContext`.
  Assembly* addDynamicAssembly(std::unique_ptr<metadata::DynamicMetadata> growingMetadata, LoadContext& binder);

  std::vector<Assembly*> assemblies() const;

  Arena& highFrequencyHeap() { return highFrequency_; }  // MethodTables, MethodDescs, dispatch caches
  Arena& lowFrequencyHeap() { return lowFrequency_; }    // EEClasses, signatures, token maps
  Arena& staticsHeap() { return statics_; }

  InternTables& internTables() { return *internTables_; }
  BodySource* keep(std::unique_ptr<BodySource> source);

  // These belong to the layers above.
  std::atomic<void*> codeHeap = nullptr;
  void* managedHandle = nullptr;  // to the AssemblyLoadContext

  ~LoadContext();

 private:
  LoadContext(std::string name, u32 lifetimeRank);

  Assembly* findBound(const std::string& key) const;
  Assembly* add(std::unique_ptr<Assembly> assembly);

  static inline LoadContext* default_ = nullptr;
  static inline Module* coreLib_ = nullptr;

  std::string name_;
  u32 lifetimeRank_;  // zero if it lasts for ever; otherwise later contexts rank higher
  Arena highFrequency_;
  Arena lowFrequency_;
  Arena statics_;
  std::unique_ptr<InternTables> internTables_;

  mutable Mutex lock_;
  AssemblyPaths paths_;
  std::unordered_map<std::string, Assembly*> bound_;  // also to assemblies of other contexts
  std::vector<std::unique_ptr<Assembly>> assemblies_;
  std::vector<std::unique_ptr<BodySource>> bodySources_;
};

}  // namespace hearth
