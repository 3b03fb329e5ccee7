// The types and members of CoreLib that the runtime knows by name. Each is loaded on first use; one that is missing
// raises TypeLoad, MissingMethod or MissingField.
#pragma once

#include <atomic>
#include <string_view>

#include "types/members.h"
#include "types/type_handle.h"

// X(constant, namespace, name)
#define HEARTH_CORE_TYPES(X)                                                    \
  X(Object, "System", "Object")                                                 \
  X(ValueType, "System", "ValueType")                                           \
  X(Enum, "System", "Enum")                                                     \
  X(Array, "System", "Array")                                                   \
  X(String, "System", "String")                                                 \
  X(Void, "System", "Void")                                                     \
  X(Boolean, "System", "Boolean")                                               \
  X(Char, "System", "Char")                                                     \
  X(SByte, "System", "SByte")                                                   \
  X(Byte, "System", "Byte")                                                     \
  X(Int16, "System", "Int16")                                                   \
  X(UInt16, "System", "UInt16")                                                 \
  X(Int32, "System", "Int32")                                                   \
  X(UInt32, "System", "UInt32")                                                 \
  X(Int64, "System", "Int64")                                                   \
  X(UInt64, "System", "UInt64")                                                 \
  X(Single, "System", "Single")                                                 \
  X(Double, "System", "Double")                                                 \
  X(IntPtr, "System", "IntPtr")                                                 \
  X(UIntPtr, "System", "UIntPtr")                                               \
  X(Decimal, "System", "Decimal")                                               \
  X(TypedReference, "System", "TypedReference")                                 \
  X(Nullable, "System", "Nullable`1")                                           \
  X(Span, "System", "Span`1")                                                   \
  X(ReadOnlySpan, "System", "ReadOnlySpan`1")                                   \
  X(Delegate, "System", "Delegate")                                             \
  X(MulticastDelegate, "System", "MulticastDelegate")                           \
  X(Exception, "System", "Exception")                                           \
  X(Type, "System", "Type")                                                     \
  X(RuntimeType, "System", "RuntimeType")                                       \
  X(RuntimeTypeHandle, "System", "RuntimeTypeHandle")                           \
  X(RuntimeMethodHandle, "System", "RuntimeMethodHandle")                       \
  X(RuntimeFieldHandle, "System", "RuntimeFieldHandle")                         \
  X(RuntimeMethodInfoStub, "System", "RuntimeMethodInfoStub")                   \
  X(RuntimeFieldInfoStub, "System", "RuntimeFieldInfoStub")                     \
  X(RuntimeAssembly, "System.Reflection", "RuntimeAssembly")                    \
  X(RuntimeModule, "System.Reflection", "RuntimeModule")                        \
  X(RuntimeHelpers, "System.Runtime.CompilerServices", "RuntimeHelpers")        \
  X(Thread, "System.Threading", "Thread")                                       \
  X(Monitor, "System.Threading", "Monitor")                                     \
  X(SZArrayHelper, "System", "SZArrayHelper")                                   \
  X(IEquatable, "System", "IEquatable`1")                                       \
  X(IComparable, "System", "IComparable`1")                                     \
  X(IEnumerable, "System.Collections.Generic", "IEnumerable`1")                 \
  X(ICollection, "System.Collections.Generic", "ICollection`1")                 \
  X(IList, "System.Collections.Generic", "IList`1")                             \
  X(IReadOnlyCollection, "System.Collections.Generic", "IReadOnlyCollection`1") \
  X(IReadOnlyList, "System.Collections.Generic", "IReadOnlyList`1")             \
  X(IDynamicInterfaceCastable, "System.Runtime.InteropServices", "IDynamicInterfaceCastable")

namespace hearth {

enum class CoreType : u8 {
#define HEARTH_CORE_TYPE(constant, nameSpace, name) constant,
  HEARTH_CORE_TYPES(HEARTH_CORE_TYPE)
#undef HEARTH_CORE_TYPE
      Count
};

namespace detail {
extern std::atomic<MethodTable*> loadedCoreTypes[static_cast<size_t>(CoreType::Count)];
MethodTable* loadCoreType(CoreType which);
}  // namespace detail

inline MethodTable* coreType(CoreType which) {
  MethodTable* known = detail::loadedCoreTypes[static_cast<size_t>(which)].load(std::memory_order_acquire);
  return known != nullptr ? known : detail::loadCoreType(which);
}

// For the primitives, Void, String, Object and TypedByRef; otherwise null.
MethodTable* primitiveType(ElementType type);

// Whether the type is this one, or an instantiation of it.
bool isCoreType(TypeHandle type, CoreType which);

// These search on every call, so keep the result. `fullName` is like "System.Threading.Thread" or "System.GC+Nested".
MethodTable* coreType(std::string_view fullName);
MethodDesc* coreMethod(std::string_view typeFullName, std::string_view name, int parameterCount = kAnyParameterCount);
FieldDesc* coreField(std::string_view typeFullName, std::string_view name);

}  // namespace hearth
