// Collectible load contexts, which a full collection traces as if they were objects.
//
// A context is reached from: a marked object of one of its types; a marked keeper; a stack word that points into its
// code, its loader heaps or its images; a reached context that depends on it; and a pin. Its own roots count only once
// it is reached. One that is not reached dies: its roots are set to null and `LoadContext::isDead` turns true. Its
// memory stays valid until runtime/unloading.h frees it. A minor collection takes every context to be alive.
//
// Every function accepts a context that lasts for ever too, whose roots are then ordinary ones. None collects, and any
// thread may call them in any state unless they say otherwise.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "types/reference_map.h"

namespace hearth {
class LoadContext;
}

namespace hearth::gc {

struct Unpin {
  void operator()(LoadContext* context) const noexcept;
};

// Keeps a context alive.
using PinnedContext = std::unique_ptr<LoadContext, Unpin>;

// For a new collectible context. Without this call it never dies.
PinnedContext track(LoadContext& context);
// Call it while running, for a context that is alive.
PinnedContext pin(LoadContext& context);

// While one exists no context dies, so those that are not dead yet can be listed and used. Make it while running.
class NoUnloading {
 public:
  NoUnloading();
  ~NoUnloading();
  NoUnloading(const NoUnloading&) = delete;
  NoUnloading& operator=(const NoUnloading&) = delete;
};

struct ReleaseHold {
  void operator()(LoadContext* context) const noexcept;
};

// Lets a context die, but keeps its memory valid, and that of all it refers to. A program cannot see a hold.
using HeldContext = std::unique_ptr<LoadContext, ReleaseHold>;

// For a context that is alive, or held already.
HeldContext hold(LoadContext& context);

// As in roots.h, but they do not keep the context alive.
void addRoots(LoadContext& context, Object** first, size_t count = 1);
void addRoots(LoadContext& context, void* data, ReferenceMap references);
void removeRoots(LoadContext& context, const void* begin, size_t bytes);

// A filled slot whose object stands for a part of the context: each keeps the other alive. Call it while running.
void addKeeper(LoadContext& context, Object** slot);

// Memory outside the near region that goes with the context.
void addImage(LoadContext& context, std::span<const u8> image);

// The contexts that died in the earliest collection that has any left, unless one of them is held. What a dead context
// refers to dies with it or later, so the caller may free these, and must before it asks again.
std::vector<LoadContext*> takeDeadContexts();
// Just before such a context is freed.
void untrack(LoadContext& context);

// Called while the world is stopped, under the rules of a sweep hook.
inline void (*onContextDeath)(LoadContext& context) = nullptr;
// Called when `takeDeadContexts` may have an answer, under the rules of `onFinalizersDue`.
inline void (*onContextsDue)() = nullptr;

}  // namespace hearth::gc
