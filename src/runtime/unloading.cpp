#include "runtime/unloading.h"

#include "gc/collector.h"
#include "runtime/code_heap.h"
#include "runtime/finalizer.h"
#include "runtime/type_init.h"
#include "types/load_context.h"

namespace hearth {
namespace {

// What a context takes beside its loader heaps and code. For one with assemblies it is a guess at their images.
constexpr size_t kMethodContextBytes = size_t{2} << 10;
constexpr size_t kAssemblyContextBytes = size_t{128} << 10;

struct ContextHandle {
  explicit ContextHandle(gc::Handle owned) : handle(owned) {}
  ~ContextHandle() { gc::freeHandle(handle); }
  ContextHandle(const ContextHandle&) = delete;
  ContextHandle& operator=(const ContextHandle&) = delete;

  gc::Handle handle;
};

// Contexts that died together may refer to each other, so none loses its memory before all destructors have run.
void freeDeadContexts() {
  for (;;) {
    const std::vector<LoadContext*> dead = gc::takeDeadContexts();
    if (dead.empty()) return;
    forgetUnloadedInitializers();
    for (LoadContext* context : dead) context->retire();
    for (LoadContext* context : dead) {
      releaseCode(*context);
      gc::untrack(*context);
      delete context;
    }
  }
}

template <typename Create>
gc::PinnedContext newTrackedContext(size_t bytes, Create create) {
  [[maybe_unused]] static const auto kHook = gc::onContextsDue = [] { runOnFinalizerThread(freeDeadContexts); };
  gc::addUnloadableBytes(bytes + takeNewlyOwnedBytes());
  return gc::track(*create());
}

}  // namespace

gc::PinnedContext newCollectibleContext(std::string name) {
  return newTrackedContext(kAssemblyContextBytes, [&] { return LoadContext::create(std::move(name), true); });
}

gc::PinnedContext newMethodContext() { return newTrackedContext(kMethodContextBytes, LoadContext::createUnlisted); }

gc::Handle freeWithContext(LoadContext& context, gc::Handle handle) {
  if (context.isCollectible()) context.lowFrequencyHeap().make<ContextHandle>(handle);
  return handle;
}

Object** newContextRoot(LoadContext& context, Object* object) {
  Object** slot = context.lowFrequencyHeap().make<Object*>(object);
  gc::addRoots(context, slot);
  return slot;
}

bool isUnloaded(const void* address) {
  const LoadContext* context = LoadContext::collectibleAt(address);
  return context != nullptr && context->isDead;
}

}  // namespace hearth
