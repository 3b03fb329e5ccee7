// Storage for static fields. Nothing here runs a type initializer or any other managed code.
#pragma once

#include "support/integers.h"

namespace hearth {

namespace gc {
struct Mutator;
}

class FieldDesc;
class MethodTable;

// Zeroed at first, and fixed for the life of the type. For a field with an RVA: its data in the image. For a thread
// static: the current thread's copy.
void* staticAddress(FieldDesc* field);

// The block of the type's ordinary statics, to which their offsets refer.
u8* staticBase(MethodTable* type);

// The current thread's block of the type's thread statics. It is fixed until the thread ends, so within one call of a
// method the result may be reused. Generated code calls it bare.
u8* threadStaticBase(MethodTable* type) noexcept;

// The block of a thread that is stopped, or null if it has not used them.
const u8* existingThreadStatics(const gc::Mutator& thread, const MethodTable* type);

// Called by a thread as it ends.
void releaseThreadStatics();

}  // namespace hearth
