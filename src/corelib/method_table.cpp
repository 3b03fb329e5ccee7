// CoreLib's own views of MethodTable and TypeHandle.
#include "types/method_table.h"

#include "corelib/bindings.h"
#include "types/core_types.h"

namespace hearth::corelib {
namespace {

constexpr const char* kClass = "System.Runtime.CompilerServices.MethodTable";

u32 getInstanceSize(MethodTable* type) noexcept { return type->instanceSize(); }

ElementType getElementType(MethodTable* type) noexcept { return type->elementType(); }

MethodTable* getMatchingAncestor(MethodTable* type, MethodTable* ancestor) noexcept {
  return type->ancestorWith(ancestor->definition());
}

TypeHandle getFirstArgument(MethodTable* type) noexcept { return type->instantiation()[0]; }

// As in a signature, where an enum is a value type.
u32 getSignatureElementType(TypeHandle type) noexcept {
  ElementType result = type.elementType();
  if (type.isValueType() && !type.asMethodTable()->isPrimitive()) {
    result = isCoreType(type, CoreType::TypedReference) ? ElementType::TypedByRef : ElementType::ValueType;
  }
  return static_cast<u32>(result);
}

}  // namespace

HEARTH_BINDINGS(method<getInstanceSize>(kClass, "GetNumInstanceFieldBytes"),
                method<getElementType>(kClass, "GetPrimitiveCorElementType"),
                method<getMatchingAncestor>(kClass, "GetMethodTableMatchingParentClass"),
                method<getFirstArgument>(kClass, "InstantiationArg0"),
                qcall<getSignatureElementType>("TypeHandle_GetCorElementType"))

}  // namespace hearth::corelib
