// Lists the roots for an inspector, without marking anything. The world is stopped.
#pragma once

#include <functional>
#include <vector>

#include "gc/handles.h"

namespace hearth {
class LoadContext;
}

namespace hearth::gc {

class RootTable;
class World;
struct Mutator;

// The allocators must be retired.
std::vector<Object*> findStackRoots(const World& world, const Mutator& thread);

// Those of roots.h.
void withRootTable(const std::function<void(const RootTable&)>& visit);

// The collectible contexts that are alive. The constants of their tables are their keepers.
void forEachTrackedContext(const std::function<void(const LoadContext&, const RootTable&, bool isPinned)>& visit);

// Those that have a target.
void forEachHandleInUse(HandleKind kind, const std::function<void(Handle)>& visit);

std::vector<Object*> objectsDueForFinalization();

}  // namespace hearth::gc
