// Makes types and methods out of other types. Each result is fully loaded and the same on every call. An invalid
// request, such as an array of byrefs or a violated constraint, raises TypeLoad.
#pragma once

#include "types/method_signature.h"
#include "types/type_handle.h"

namespace hearth {

class MethodDesc;

MethodTable* arrayOf(TypeHandle element);
MethodTable* mdArrayOf(TypeHandle element, u32 rank);  // rank 1 gives T[*]
TypeHandle pointerTo(TypeHandle pointee);
TypeHandle byrefTo(TypeHandle pointee);
TypeHandle functionPointerTo(const MethodSignature& signature);

// `generic` may be the definition or any instantiation of it. A method that violates a constraint raises Verification.
MethodTable* instantiate(MethodTable* generic, Instantiation arguments);
MethodDesc* instantiate(MethodDesc* generic, Instantiation arguments);

inline MethodTable* instantiate(MethodTable* generic, TypeHandle argument) {
  return instantiate(generic, {&argument, 1});
}
inline MethodDesc* instantiate(MethodDesc* generic, TypeHandle argument) {
  return instantiate(generic, {&argument, 1});
}

// Replaces the generic parameters in `type` by position. Those of a kind for which `context` is empty stay.
TypeHandle substitute(TypeHandle type, const GenericContext& context);

// The width of System.Numerics.Vector<T>: 32 where the processor has AVX2, else 16.
u32 numericsVectorSize();

}  // namespace hearth
