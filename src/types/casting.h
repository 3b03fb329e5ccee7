// Type compatibility (ECMA-335 I.8.7), with variance and array covariance. None of it asks IDynamicInterfaceCastable.
#pragma once

#include "types/type_handle.h"

namespace hearth {

// The unsigned twin of a signed integer type; any other type itself.
ElementType withoutSign(ElementType type);

// Whether a boxed `from` is a `to`. Open types answer by their constraints. T does not cast to Nullable<T> here.
bool canCastTo(TypeHandle from, TypeHandle to);

// What `isinst` answers for an object of exactly this type, where a boxed T passes for Nullable<T>. The answer is left
// in the dispatch cache, except a refusal of an interface by a type that implements IDynamicInterfaceCastable.
bool isInstanceOf(MethodTable* exact, TypeHandle to);

// Whether `unbox to` accepts a box of this type: the same type, or an enum and a primitive of one element type.
bool canUnbox(MethodTable* boxed, MethodTable* to);

// Whether only objects of exactly this type cast to it: a value type other than Nullable, a sealed class without
// variance, or an array of such where no enum or integer of the other sign can stand in.
bool isExactType(TypeHandle type);

}  // namespace hearth
