// Makes and reads the managed values that the reflection calls have in common.
#pragma once

#include <span>
#include <vector>

#include "types/core_types.h"
#include "types/type_handle.h"

namespace hearth {
class Array;
class FieldDesc;
class MethodDesc;
}  // namespace hearth

namespace hearth::corelib {

Array* newArrayOf(TypeHandle element, size_t length);
Array* newByteArray(std::span<const u8> bytes);
// Without the check of covariance.
void setElement(Array* references, size_t index, Object* value);

// An array of references with `convert(item)` for each of `items`.
template <typename Items, typename Convert>
Array* mapToArray(TypeHandle element, const Items& items, Convert convert) {
  Array* array = newArrayOf(element, std::size(items));
  size_t index = 0;
  for (const auto& item : items) setElement(array, index++, convert(item));
  return array;
}

// A RuntimeType[] or a Type[].
Array* typeArray(Instantiation types, CoreType element = CoreType::RuntimeType);
// A null array gives none.
std::vector<TypeHandle> typeHandlesOf(Array* runtimeTypes);

// To and from IRuntimeMethodInfo and IRuntimeFieldInfo.
MethodDesc* methodHandleOf(Object* methodInfo);
Object* methodInfoStub(MethodDesc* method);
Object* fieldInfoStub(FieldDesc* field);

// The value at `address` as reflection presents it: a reference as it is, a struct in a box, a pointer as a
// System.Reflection.Pointer and a function pointer as an IntPtr.
Object* boxValue(TypeHandle type, const void* address);

// Throws a new exception of the class, made by the constructor that takes only the inner exception.
[[noreturn]] void throwWrapped(std::string_view className, Object* inner);

}  // namespace hearth::corelib
