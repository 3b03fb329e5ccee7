// `new` and `box`. Each function may collect and may raise OutOfMemory. None runs a type initializer or a constructor.
#pragma once

#include "support/integers.h"

namespace hearth {

class Array;
class MethodTable;
class Object;

// An instance of a class, or the box of a zeroed value. Registers its finalizer, if it has one.
Object* newObject(MethodTable* type);

// A vector, or an array of rank 1 with lower bound 0. Raises Overflow for a negative length.
Array* newArray(MethodTable* arrayType, i64 length);
// The elements are arbitrary, unless they hold references.
Array* newUninitializedArray(MethodTable* arrayType, i64 length);

// The constructors of array types. `arguments` holds a length for each dimension, or a lower bound and a length for
// each; for a vector of vectors, a length for each level that is to be filled.
Array* constructArray(MethodTable* arrayType, i32 count, const i32* arguments);

// `lowerBounds` may be null. An array of rank 1 with lower bound 0 is always a vector.
Array* newArrayWithBounds(MethodTable* arrayType, const i32* lengths, const i32* lowerBounds);

// A shallow copy, of an array or a string too.
Object* cloneObject(Object* object);

// Boxes a value of any value type. A Nullable becomes null or the box of its value.
Object* box(MethodTable* type, const void* value);

// The address of the value in a box of `type`, which is no Nullable. Raises NullReference or InvalidCast.
void* unbox(MethodTable* type, Object* object);

// `unbox.any` for any value type, Nullable included. `destination` may be anywhere.
void unboxInto(MethodTable* type, Object* object, void* destination);

// Copies an unboxed value of a value type to anywhere, with the barrier if it needs one.
void copyValue(MethodTable* type, void* destination, const void* source) noexcept;

}  // namespace hearth
