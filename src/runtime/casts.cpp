#include "runtime/casts.h"

#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/casting.h"
#include "types/dispatch.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth {
namespace {

constexpr const char* kDynamicCastHelpers = "System.Runtime.InteropServices.DynamicInterfaceCastableHelpers";

// With `throwsIfNot`, an IDynamicInterfaceCastable may throw an exception of its own.
bool testInstance(Object* object, TypeHandle type, bool throwsIfNot) {
  static constinit CoreLibMethod isImplemented{kDynamicCastHelpers, "IsInterfaceImplemented"};
  MethodTable* exact = object->methodTable();
  if (isInstanceOf(exact, type)) return true;
  return exact->isDynamicInterfaceCastable() && !type.isTypeDesc() && type.asMethodTable()->isInterface() &&
         isImplemented.call<bool>(object, typeObject(type), throwsIfNot);
}

MethodDesc* dynamicImplementation(Object* object, MethodDesc* declared) {
  static constinit CoreLibMethod getImplementation{kDynamicCastHelpers, "GetInterfaceImplementation"};
  const Object* implementation = getImplementation.call<Object*>(object, typeObject(declared->owner()));
  return resolveThroughInterface(typeOfTypeObject(implementation).asMethodTable(), declared);
}

// These messages leave out the enclosing types, though not those of type arguments.
std::string castName(TypeHandle type) {
  TypeHandle innermost = type;
  while (innermost.element()) innermost = innermost.element();
  const std::string name = typeName(type);
  const MethodTable* table = innermost.asMethodTable();
  const MethodTable* enclosing = table != nullptr ? table->enclosingType() : nullptr;
  if (enclosing == nullptr) return name;
  return name.substr(definitionName(enclosing->module(), enclosing->token()).size() + 1);
}

std::string originOf(TypeHandle type) {
  const Assembly* assembly = type.module()->assembly();
  const LoadContext& context = assembly->loadContext();
  return fmt::format("originates from '{}' in the context '{}' {}", assembly->name().displayName(),
                     context.isDefault() ? "Default" : context.name(),
                     assembly->path().empty() ? "in a byte array" : fmt::format("at location '{}'", assembly->path()));
}

}  // namespace

bool isInstance(Object* object, TypeHandle type) { return testInstance(object, type, false); }

void checkCast(Object* object, TypeHandle type) {
  if (!testInstance(object, type, true)) raiseInvalidCast(object->methodTable(), type);
}

void raiseInvalidCast(TypeHandle from, TypeHandle to) {
  const std::string fromName = castName(from);
  const std::string toName = castName(to);
  if (fromName != toName) {
    raise(ErrorKind::InvalidCast, "Unable to cast object of type '{}' to type '{}'.", fromName, toName);
  }
  raise(ErrorKind::InvalidCast, "[A]{} cannot be cast to [B]{}. Type A {}. Type B {}.", fromName, toName,
        originOf(from), originOf(to));
}

MethodDesc* virtualTarget(Object* object, MethodDesc* declared) {
  MethodTable* exact = object->methodTable();
  MethodDesc* target = dispatchTarget(exact, declared);
  // Each object answers for itself, so this is not cached.
  if (target == nullptr && exact->isDynamicInterfaceCastable() && declared->owner()->isInterface()) {
    target = dynamicImplementation(object, declared);
  }
  // Code may take an object for one of an unrelated class, and then gets the same slot, as `callvirt` does.
  if (target == nullptr && !declared->usesDispatchCache() && declared->slot() < exact->slotCount()) {
    target = fillSlot(exact, declared->slot());
  }
  if (target == nullptr) raise(ErrorKind::EntryPointNotFound);
  return target;
}

}  // namespace hearth
