// Makes collectible load contexts, and frees them on the finalizer thread once the collector has found them dead.
// gc/contexts.h says what keeps one alive.
//
// Freeing runs the destructors of what was made in the context's loader heaps. So whatever holds something for a
// context, such as a handle or an entry in a global table, is made with `Arena::make` and gives it up in its
// destructor.
#pragma once

#include <string>

#include "gc/contexts.h"
#include "gc/handles.h"

namespace hearth {

// These may collect, since the memory of dead contexts comes back only through a full collection.
gc::PinnedContext newCollectibleContext(std::string name);
// For one DynamicMethod. `LoadContext::all` leaves it out.
gc::PinnedContext newMethodContext();

// Returns the handle, which nobody else may free. It should be weak, or the context may never die.
gc::Handle freeWithContext(LoadContext& context, gc::Handle handle);

// A slot that keeps its object alive for as long as the context lives, and does not keep the context alive.
Object** newContextRoot(LoadContext& context, Object* object);

// Whether the address lies in the loader heaps or the code of a dead context.
bool isUnloaded(const void* address);

}  // namespace hearth
