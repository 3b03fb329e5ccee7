// The steps of a collection that the keepers of references carry out, in the order in which collector.cpp calls them.
#pragma once

#include <vector>

#include "gc/marker.h"

namespace hearth {
class LoadContext;
}

namespace hearth::gc {

class World;

// stack_roots.cpp: the objects that the stopped threads may point to, each once. It needs the marks and spans as the
// mutators left them. It can also reach the contexts that they point into.
std::vector<Object*> findStackRoots(const World& world, bool reachesContexts);

// barrier.cpp: a minor collection visits the slots in dirty cards. Either kind cleans them.
void visitDirtyCards(Marker& marker);

// roots.cpp
void visitRoots(Marker& marker);

// contexts.cpp. Only the first and the last may be called unless `tracksContexts()`.
bool tracksContexts();
void reachContext(const LoadContext& context);
void reachContextAt(const void* address);
// Those that count without their context being reached: in a minor collection, all.
void visitContextRoots(Marker& marker);
// Visits the roots of the contexts that were reached since the last call. False if there were none.
bool visitReachedContexts(Marker& marker);
void buryUnreachedContexts();
// Once the world runs again.
void announceDeadContexts();

// handles.cpp
void visitStrongHandles(Marker& marker);
// Drains the marker, and marks the dependents of live targets until no more appear.
void drainWithDependents(Marker& marker);
void clearShortWeakHandles(const Marker& marker);
// The last use of the handles in a collection.
void clearLongWeakHandles(const Marker& marker);

// finalization.cpp
void visitFinalizerQueue(Marker& marker);
// Queues and visits the dead objects that have finalizers, and returns how many there were.
size_t queueDeadFinalizables(Marker& marker);

}  // namespace hearth::gc
