// The managed objects that stand for types, assemblies and modules, and access to the fields of CoreLib's objects.
// Nothing here runs managed code.
#pragma once

#include <atomic>

#include "gc/barrier.h"
#include "support/integers.h"
#include "types/type_handle.h"

namespace hearth {

class Assembly;
class Module;
class Object;

// The one RuntimeType of a type, made on first use. Null for a null handle.
Object* typeObject(TypeHandle type);
// The slot that holds it, filled, in the near region. Any thread may call this in any state.
Object** typeObjectSlot(TypeHandle type);
// A null handle for null.
TypeHandle typeOfTypeObject(const Object* runtimeType) noexcept;

Object* assemblyObject(Assembly* assembly);
Assembly* assemblyOfObject(const Object* runtimeAssembly);

Object* moduleObject(Module* module);
Module* moduleOfObject(const Object* runtimeModule);

// The LoaderAllocator of a collectible context, or else null. Like the objects above, it keeps the context alive.
Object* contextObject(LoadContext& context);
// The same for the context whose code or loader heaps hold the address.
Object* contextObjectAt(const void* address);

// The distance from `object` to the instance field with this name, declared in its class or a base. Raises
// MissingField if there is none.
u32 fieldOffsetByName(const Object* object, const char* name);

// A field of one CoreLib class, found by name on first use:
//   constinit NamedField<i32> priority("_priority");
//   priority.set(thread, 2);
// `T` is a scalar, a native pointer, or a pointer to Object or to a class derived from it.
template <typename T>
class NamedField {
 public:
  constexpr explicit NamedField(const char* name) : name_(name) {}

  T* address(const Object* object) {
    u32 offset = offset_.load(std::memory_order_relaxed);
    if (offset == 0) [[unlikely]] {
      offset = fieldOffsetByName(object, name_);
      offset_.store(offset, std::memory_order_relaxed);
    }
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(object) + offset);
  }

  T get(const Object* object) { return *address(object); }

  void set(Object* object, T value) {
    if constexpr (std::is_convertible_v<T, Object*>) {
      gc::storeReference(address(object), value);
    } else {
      *address(object) = value;
    }
  }

 private:
  const char* name_;
  std::atomic<u32> offset_ = 0;
};

}  // namespace hearth
