#include "corelib/reflection_values.h"

#include <algorithm>

#include "gc/barrier.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "types/members.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth::corelib {

Array* newArrayOf(TypeHandle element, size_t length) { return newArray(arrayOf(element), static_cast<i64>(length)); }

Array* newByteArray(std::span<const u8> bytes) {
  Array* array = newArrayOf(coreType(CoreType::Byte), bytes.size());
  std::ranges::copy(bytes, array->elements());
  return array;
}

void setElement(Array* references, size_t index, Object* value) {
  gc::storeReference(references->elements<Object*>() + index, value);
}

Array* typeArray(Instantiation types, CoreType element) { return mapToArray(coreType(element), types, typeObject); }

std::vector<TypeHandle> typeHandlesOf(Array* runtimeTypes) {
  if (runtimeTypes == nullptr) return {};
  std::vector<TypeHandle> types(runtimeTypes->length());
  std::ranges::transform(std::span(runtimeTypes->elements<Object*>(), types.size()), types.begin(), typeOfTypeObject);
  return types;
}

MethodDesc* methodHandleOf(Object* methodInfo) {
  static constinit CoreLibMethod getValue{"System.IRuntimeMethodInfo", "get_Value"};
  if (methodInfo == nullptr) raise(ErrorKind::ArgumentNull, "Invalid handle.");
  return getValue.callVirtual<MethodDesc*>(methodInfo);
}

Object* methodInfoStub(MethodDesc* method) {
  static constinit CoreLibMethod fromHandle{"System.RuntimeMethodInfoStub", "FromPtr"};
  return fromHandle.call<Object*>(method);
}

Object* fieldInfoStub(FieldDesc* field) {
  static constinit CoreLibMethod fromHandle{"System.RuntimeFieldInfoStub", "FromPtr"};
  return fromHandle.call<Object*>(field);
}

Object* boxValue(TypeHandle type, const void* address) {
  static constinit CoreLibMethod boxPointer{"System.Reflection.Pointer", "Box"};
  if (type.isReferenceType()) return *static_cast<Object* const*>(address);
  if (type.isPointer()) return boxPointer.call<Object*>(*static_cast<void* const*>(address), typeObject(type));
  if (type.isFunctionPointer()) return box(coreType(CoreType::IntPtr), address);
  if (!type.isValueType() || type.isByRefLike()) raise(ErrorKind::NotSupported);
  return box(type.asMethodTable(), address);
}

void throwWrapped(std::string_view className, Object* inner) {
  MethodTable* type = coreType(className);
  const TypeHandle parameters[] = {coreType(CoreType::Exception)};
  Object* exception = newObject(type);
  callManaged(requireMethod(type, ".ctor", parameters), exception, inner);
  raiseManaged(exception);
}

}  // namespace hearth::corelib
