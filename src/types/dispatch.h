// Finds the method that a virtual, interface or constrained call runs.
#pragma once

#include "types/call_target.h"
#include "types/type_handle.h"

namespace hearth {

class MethodDesc;

// The implementation of the instance method `declared` for objects of exactly this type: never an unboxing form, and
// instantiated like `declared`. A method that is not virtual resolves to itself. Null if the type does not have the
// class or interface at all. Raises AmbiguousImplementation, or EntryPointNotFound if an interface method has no body.
// For an array's generic interfaces it is a method of SZArrayHelper, which takes the array as `this`.
MethodDesc* resolveVirtual(MethodTable* exact, MethodDesc* declared);

// The same for a compiler: null where the call would throw, so that it does so at run time.
MethodDesc* tryResolveVirtual(MethodTable* exact, MethodDesc* declared);

// The same for reflection, where an abstract method of an abstract class counts as an answer.
MethodDesc* findImplementation(MethodTable* type, MethodDesc* declared);

// What `call` runs. That is `declared`, unless its own class replaces it by an explicit override.
MethodDesc* resolveNonVirtual(MethodDesc* declared);

// What fills a vtable slot. It can be abstract if the type is.
MethodDesc* methodInSlot(MethodTable* type, u32 slot);

// What to call with an object reference as `this`: the unboxing form for an instance method of a value type.
MethodDesc* callTargetFor(MethodDesc* implementation);

// Replaces the placeholder in a slot, and returns what it now holds.
MethodDesc* fillSlot(MethodTable* type, u32 slot);

// `callTargetFor(resolveVirtual(...))`, through the dispatch cache or the vtable. Null if there is nothing to call.
MethodDesc* dispatchTarget(MethodTable* exact, MethodDesc* declared);

// For `constrained. type` before a call or `ldftn`:
// - A static virtual gives its implementation, or raises as `resolveVirtual` does.
// - An instance method gives the value type's own implementation, which takes the byref. Null means that the call needs
//   an object: dereference the byref for a reference type, or box a value type, and dispatch on that.
MethodDesc* resolveConstrained(TypeHandle type, MethodDesc* declared);

// For IDynamicInterfaceCastable: the most specific default implementation that the interface `implementation` offers.
MethodDesc* resolveThroughInterface(MethodTable* implementation, MethodDesc* declared);

// The override of Object.Finalize.
MethodDesc* finalizerOf(MethodTable* type);

}  // namespace hearth
