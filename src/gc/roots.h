// References in memory that is neither heap nor stack: statics, thread statics and the runtime's own slots. Stores into
// them need no barrier. Each slot must hold null or an object from the moment that it is added.
// These functions never collect, and any thread may call them in any state.
#pragma once

#include "support/integers.h"
#include "types/reference_map.h"

namespace hearth {
class MethodTable;
class Object;
}  // namespace hearth

namespace hearth::gc {

void addRoots(Object** first, size_t count = 1);
void addRoots(void* data, ReferenceMap references);

// The references within an unboxed value of a struct.
void addValueRoots(void* value, const MethodTable* type);

// A slot that is filled and will not change, which minor collections can skip. Call it while running.
void addConstantRoot(Object** slot);

// Removes all roots that were added within this memory.
void removeRoots(const void* begin, size_t bytes);

}  // namespace hearth::gc
