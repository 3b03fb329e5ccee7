// Vector2, Vector3, Vector4, Quaternion and Plane: structs of two to four floats, whose IL computes on a Vector128.
//
// LLVM keeps a variable in one vector register only if it is always copied as a whole vector. So optimized code gives
// such a variable a slot of 16 bytes, whose spare lanes hold anything. Everywhere else, exactly its floats are
// accessed.
#pragma once

#include "compiler/import/emitter.h"

namespace hearth {

// Zero for every other type.
u32 floatCountOf(TypeHandle type);

// A V128 that starts with the floats. Its other lanes hold anything.
ir::Value loadFloats(Emitter& emitter, const Place& place, u32 count);
void storeFloats(Emitter& emitter, const Place& place, u32 count, ir::Value vector);

// Whether those two take a single access.
bool isWholeVector(const Emitter& emitter, const Place& place, u32 count);

}  // namespace hearth
