// Casts of objects. Unlike types/casting.h, these ask an IDynamicInterfaceCastable, and so may run managed code.
#pragma once

#include "types/type_handle.h"

namespace hearth {

class MethodDesc;

// The object is not null. A boxed T passes for Nullable<T>.
bool isInstance(Object* object, TypeHandle type);

// Throws InvalidCastException unless `isInstance`.
void checkCast(Object* object, TypeHandle type);

// With dotnet's message.
[[noreturn]] void raiseInvalidCast(TypeHandle from, TypeHandle to);

// What a virtual or interface call on the object runs, as `dispatchTarget` of types/dispatch.h. Never null.
MethodDesc* virtualTarget(Object* object, MethodDesc* declared);

}  // namespace hearth
