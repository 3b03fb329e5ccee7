// The portable vector API (Vector128, Vector256 and Vector<T>) as IR.
#pragma once

#include <optional>
#include <span>

#include "compiler/ir/vector_ops.h"

namespace hearth {

class MethodDesc;
class TypeHandle;

namespace ir {
class Builder;
}

// Empty unless the type is a number that vectors can hold.
std::optional<ir::Lane> laneOf(TypeHandle type);

// V128 or V256 for Vector128<T>, Vector256<T> and Vector<T>, if the processor accelerates the type and T is a supported
// element. Void for every other type.
ir::Type vectorTypeOf(TypeHandle type);

// Expands a call to a method of System.Runtime.Intrinsics or System.Numerics. Vectors are V128 or V256 values, `this`
// and byrefs are Ptr, pointers are I64, and small integers are I32. An argument that is any other struct may be null.
// Returns false, having emitted nothing, if the method's IL is to be used. `result` stays null for a void method.
bool expandVectorIntrinsic(ir::Builder& builder, MethodDesc* method, std::span<const ir::Value> arguments,
                           ir::Value& result);

}  // namespace hearth
