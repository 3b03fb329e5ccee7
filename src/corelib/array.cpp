// System.Array.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/allocation.h"
#include "runtime/entry_points.h"
#include "support/error.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth::corelib {
namespace {

void checkElementType(TypeHandle element) {
  if (element.isByRef() || element.isGenericParameter()) raise(ErrorKind::NotSupported, "Type is not supported.");
  if (element.isByRefLike()) raise(ErrorKind::NotSupported, "Cannot create arrays of ByRef-like values.");
  if (element.isOpen()) raise(ErrorKind::NotSupported, "Cannot create arrays of open type.");
  if (element.isVoid()) raise(ErrorKind::NotSupported, "Arrays of System.Void are not supported.");
}

void createInstance(QCallTypeHandle type, i32 rank, const i32* lengths, const i32* lowerBounds, Bool32 isArrayType,
                    ObjectHandleOnStack result) {
  const TypeHandle element = isArrayType ? type.handle.element() : type.handle;
  checkElementType(element);
  result.set(newArrayWithBounds(rank == 1 ? arrayOf(element) : mdArrayOf(element, rank), lengths, lowerBounds));
}

void construct(MethodTable* arrayType, i32 count, const i32* arguments, ObjectHandleOnStack result) {
  result.set(constructArray(arrayType, count, arguments));
}

const void* elementConstructor(QCallTypeHandle arrayType) {
  return entryPointOf(arrayType.handle.element().asMethodTable()->defaultConstructor());
}

ElementType elementTypeOf(Array* array) noexcept { return array->methodTable()->element().elementType(); }

}  // namespace

HEARTH_BINDINGS(qcall<createInstance>("Array_CreateInstance"), qcall<construct>("Array_CreateInstanceMDArray"),
                qcall<elementConstructor>("Array_GetElementConstructorEntrypoint"),
                method<elementTypeOf>("System.Array", "GetCorElementTypeOfElementType"))

}  // namespace hearth::corelib
