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
#include "support/owned_memory.h"

namespace hearth {

namespace metadata {
struct AssemblyName;
class DynamicMetadata;
class PeImage;
}  // namespace metadata

namespace gc {
struct ContextState;
}

class Assembly;
class BodySource;
class LoadContext;
class Module;
class Object;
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

class LoadContext : public MemoryOwner {
 public:
  // Simple name, in any case, to path.
  using AssemblyPaths = std::unordered_map<std::string, std::string>;

  // Makes the default context, and loads System.Private.CoreLib, which `paths` must list. Call it once.
  static void initialize(const AssemblyPaths& paths);
  static LoadContext& defaultContext() { return *default_; }
  static Module* coreLib() { return coreLib_; }

  // runtime/unloading.h makes the collectible contexts that the collector can unload.
  static LoadContext* create(std::string name, bool isCollectible);
  // A collectible one that will have no assemblies, and that `all` leaves out.
  static LoadContext* createUnlisted();

  // These leave out what is dead. The rest can die at the next collection, unless gc::NoUnloading prevents it.
  static std::vector<LoadContext*> all();
  static std::vector<Assembly*> allAssemblies();  // in the order in which they were loaded

  // The collectible context whose loader heaps or code hold the address, or null.
  static LoadContext* collectibleAt(const void* address) { return static_cast<LoadContext*>(ownerAt(address)); }

  // Of two contexts, the one in which something that refers to both must live. It comes to depend on the other.
  static LoadContext& shorterLived(LoadContext& first, LoadContext& second) {
    LoadContext& later = second.lifetimeRank_ > first.lifetimeRank_ ? second : first;
    later.dependOn(&later == &first ? second : first);
    return later;
  }

  // Whether what lives here may point into `other`.
  bool diesNoLaterThan(const LoadContext& other) const {
    return !other.isCollectible() || &other == this || dependsOn(other);
  }

  // Keeps `other` alive for as long as this context is. A background compiler may be working for a context that has
  // died, so it gets AssemblyNotLoaded rather than add a dependency.
  void dependOn(const LoadContext& other) {
    if (!diesNoLaterThan(other)) addDependency(other);
  }

  // It takes no lock.
  template <typename Visit>
  void forEachDependency(Visit visit) const {
    for (const Dependency* each = dependencies_.load(); each != nullptr; each = each->next) visit(*each->context);
  }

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
  Object* managedObject = nullptr;
  gc::ContextState* collectorState = nullptr;
  std::atomic<bool> isDead = false;

  // The two steps of freeing a dead context. The first runs the destructors in its loader heaps.
  void retire();
  ~LoadContext();

 private:
  struct Dependency {
    const LoadContext* context;
    const Dependency* next;
  };

  LoadContext(std::string name, bool isCollectible);

  bool dependsOn(const LoadContext& other) const;
  void addDependency(const LoadContext& other);
  Assembly* findBound(const std::string& key) const;
  Assembly* add(std::unique_ptr<Assembly> assembly);

  static inline LoadContext* default_ = nullptr;
  static inline Module* coreLib_ = nullptr;

  std::string name_;
  u64 lifetimeRank_;  // zero if it lasts for ever; otherwise later contexts rank higher
  Arena highFrequency_;
  Arena lowFrequency_;
  Arena statics_;
  std::unique_ptr<InternTables> internTables_;
  std::atomic<const Dependency*> dependencies_ = nullptr;

  mutable Mutex lock_;
  AssemblyPaths paths_;
  std::unordered_map<std::string, Assembly*> bound_;  // also to assemblies of other contexts
  std::vector<std::unique_ptr<Assembly>> assemblies_;
  std::vector<std::unique_ptr<BodySource>> bodySources_;
};

}  // namespace hearth
