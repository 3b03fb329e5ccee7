#include "types/load_context.h"

#include "metadata/dynamic_metadata.h"
#include "metadata/pe_image.h"
#include "support/error.h"
#include "support/text.h"
#include "support/trace.h"
#include "types/assembly.h"
#include "types/intern_tables.h"
#include "types/method_body.h"

namespace hearth {
namespace {

using metadata::AssemblyName;

constexpr std::string_view kCoreLibKey = "system.private.corelib";

constinit thread_local u32 noLoadScopes = 0;
constinit std::atomic<u64> collectibleCount = 0;

struct Registry {
  Mutex lock;
  std::vector<LoadContext*> contexts;
  std::vector<Assembly*> assemblies;
};

Registry& registry() {
  static auto* const instance = new Registry();
  return *instance;
}

std::string keyOf(const AssemblyName& name) {
  return toLowerAscii(name.culture.empty() ? name.name : name.name + '/' + name.culture);
}

void checkLoadsAreAllowed() {
  if (NoAssemblyLoads::isActive()) throw AssemblyNotLoaded();
}

[[noreturn]] void raiseNotFound(const std::string& name) {
  raiseAbout(ErrorKind::FileNotFound, name,
             "Could not load file or assembly '{}'. The system cannot find the file specified.\n", name);
}

}  // namespace

NoAssemblyLoads::NoAssemblyLoads() { ++noLoadScopes; }
NoAssemblyLoads::~NoAssemblyLoads() { --noLoadScopes; }
bool NoAssemblyLoads::isActive() { return noLoadScopes != 0; }

LoadContext::LoadContext(std::string name, bool isCollectible)
    : name_(std::move(name)),
      lifetimeRank_(isCollectible ? ++collectibleCount : 0),
      highFrequency_(isCollectible ? this : nullptr),
      lowFrequency_(isCollectible ? this : nullptr),
      statics_(isCollectible ? this : nullptr) {}

LoadContext::~LoadContext() = default;

void LoadContext::initialize(const AssemblyPaths& paths) {
  HEARTH_CHECK(default_ == nullptr);
  default_ = create("Default", false);
  default_->paths_.reserve(paths.size());
  for (const auto& [name, path] : paths) default_->paths_.emplace(toLowerAscii(name), path);
  const auto coreLib = default_->paths_.find(std::string(kCoreLibKey));
  if (coreLib == default_->paths_.end()) raiseNotFound("System.Private.CoreLib");
  coreLib_ = default_->loadFromPath(coreLib->second)->module();
}

LoadContext* LoadContext::create(std::string name, bool isCollectible) {
  auto* context = new LoadContext(std::move(name), isCollectible);
  context->internTables_ = std::make_unique<InternTables>();
  const LockGuard guard(registry().lock);
  return registry().contexts.emplace_back(context);
}

LoadContext* LoadContext::createUnlisted() { return new LoadContext({}, true); }

void LoadContext::retire() {
  if (internTables_ != nullptr) {
    const LockGuard guard(registry().lock);
    std::erase(registry().contexts, this);
    std::erase_if(registry().assemblies, [this](Assembly* assembly) { return &assembly->loadContext() == this; });
  }
  for (Arena* heap : {&highFrequency_, &lowFrequency_, &statics_}) heap->runDestructors();
}

std::vector<LoadContext*> LoadContext::all() {
  const LockGuard guard(registry().lock);
  std::vector<LoadContext*> contexts = registry().contexts;
  std::erase_if(contexts, [](const LoadContext* context) { return context->isDead.load(); });
  return contexts;
}

std::vector<Assembly*> LoadContext::allAssemblies() {
  const LockGuard guard(registry().lock);
  std::vector<Assembly*> assemblies = registry().assemblies;
  std::erase_if(assemblies, [](const Assembly* assembly) { return assembly->loadContext().isDead.load(); });
  return assemblies;
}

bool LoadContext::dependsOn(const LoadContext& other) const {
  bool isFound = false;
  forEachDependency([&](const LoadContext& each) { isFound |= &each == &other; });
  return isFound;
}

void LoadContext::addDependency(const LoadContext& other) {
  HEARTH_CHECK(isCollectible());
  checkLoadsAreAllowed();
  auto* added = lowFrequency_.make<Dependency>(Dependency{&other, dependencies_.load()});
  while (!dependencies_.compare_exchange_weak(added->next, added)) {
  }
}

std::vector<Assembly*> LoadContext::assemblies() const {
  const LockGuard guard(lock_);
  std::vector<Assembly*> result;
  result.reserve(assemblies_.size());
  for (const auto& assembly : assemblies_) result.push_back(assembly.get());
  return result;
}

Assembly* LoadContext::load(const AssemblyName& name, Assembly* requester) {
  Assembly* assembly = tryLoad(name, requester);
  if (assembly == nullptr) raiseNotFound(name.displayName());
  return assembly;
}

Assembly* LoadContext::tryLoad(const AssemblyName& name, Assembly* requester) {
  if (Assembly* bound = bind(name)) return bound;
  checkLoadsAreAllowed();
  if (assemblyResolver == nullptr) return isDefault() ? nullptr : default_->bind(name);
  Assembly* resolved = assemblyResolver->resolve(*this, name, requester);
  if (resolved != nullptr) {
    dependOn(resolved->loadContext());
    const LockGuard guard(lock_);
    bound_.emplace(keyOf(name), resolved);
  }
  return resolved;
}

Assembly* LoadContext::bind(const AssemblyName& name) {
  const std::string key = keyOf(name);
  if (key == kCoreLibKey) return coreLib_->assembly();
  if (Assembly* known = findBound(key)) return name.isSatisfiedBy(known->name()) ? known : nullptr;
  const auto listed = paths_.find(key);
  if (listed == paths_.end()) return nullptr;
  checkLoadsAreAllowed();
  auto image = metadata::PeImage::open(listed->second);
  if (image == nullptr || !name.isSatisfiedBy(AssemblyName::ofDefinition(image->metadata()))) return nullptr;
  return loadImage(std::move(image));
}

Assembly* LoadContext::findBound(const std::string& key) const {
  const LockGuard guard(lock_);
  const auto found = bound_.find(key);
  return found != bound_.end() ? found->second : nullptr;
}

Assembly* LoadContext::loadFromPath(const std::string& path) {
  auto image = metadata::PeImage::open(path);
  if (image == nullptr) raiseNotFound(path);
  return loadImage(std::move(image));
}

Assembly* LoadContext::loadImage(std::unique_ptr<metadata::PeImage> image) {
  const AssemblyName identity = AssemblyName::ofDefinition(image->metadata());
  if (const auto listed = paths_.find(keyOf(identity)); listed != paths_.end() && listed->second != image->path()) {
    if (Assembly* preferred = bind(identity)) return preferred;
  }
  auto assembly = std::make_unique<Assembly>(*this, std::move(image));
  if (!assembly->isFramework() &&
      assembly->module()->metadata().hasAttribute(metadata::kAssemblyToken, "System.Runtime.CompilerServices",
                                                  "ReferenceAssemblyAttribute")) {
    const std::string name = identity.displayName();
    raiseAbout(ErrorKind::BadImageFormat, name,
               "Could not load file or assembly '{}'. Reference assemblies cannot be loaded for execution.", name);
  }
  return add(std::move(assembly));
}

Assembly* LoadContext::addDynamicAssembly(std::unique_ptr<metadata::DynamicMetadata> growingMetadata,
                                          LoadContext& binder) {
  return add(std::make_unique<Assembly>(*this, std::move(growingMetadata), binder));
}

Assembly* LoadContext::add(std::unique_ptr<Assembly> assembly) {
  Assembly* added = assembly.get();
  {
    const LockGuard guard(lock_);
    if (!added->isDynamic()) {
      Assembly*& bound = bound_[keyOf(added->name())];
      if (bound != nullptr && &bound->loadContext() == this && !bound->isDynamic() &&
          bound->name().hasSameNameAs(added->name())) {
        if (bound->module()->metadata().module().mvid() == added->module()->metadata().module().mvid()) return bound;
        const std::string name = added->name().displayName();
        raiseAbout(ErrorKind::FileLoad, name,
                   "Could not load file or assembly '{}'. Assembly with same name is already loaded", name);
      }
      bound = added;
    }
    assemblies_.push_back(std::move(assembly));
    const LockGuard registryGuard(registry().lock);
    registry().assemblies.push_back(added);
  }
  if (isTracing(TraceTopic::Load)) {
    const std::string_view origin = added->path().empty() ? "memory" : added->path();
    trace(TraceTopic::Load, added->simpleName(), fmt::format("assembly from {}, into context \"{}\"", origin, name_));
  }
  if (assemblyResolver != nullptr && !added->isCoreLib()) assemblyResolver->assemblyLoaded(added);
  return added;
}

BodySource* LoadContext::keep(std::unique_ptr<BodySource> source) {
  const LockGuard guard(lock_);
  return bodySources_.emplace_back(std::move(source)).get();
}

}  // namespace hearth
