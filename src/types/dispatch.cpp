#include "types/dispatch.h"

#include <algorithm>

#include "support/error.h"
#include "types/assembly.h"
#include "types/casting.h"
#include "types/core_types.h"
#include "types/interface_resolution.h"
#include "types/load_context.h"
#include "types/member_resolution.h"
#include "types/method_factory.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using Outcome = Resolution::Outcome;

// Explicit overrides can send slots to each other in a circle.
constexpr u32 kMaxRedirections = 64;

bool preservesBaseOverrides(const MethodDesc* method) {
  return method->hasAttribute("System.Runtime.CompilerServices", "PreserveBaseOverridesAttribute");
}

// The body of an explicit override by which `level` takes over the slot, or null.
MethodDesc* explicitOccupant(MethodTable* level, u32 slot, u32 nameHash) {
  Module* module = level->definition().module;
  const GenericContext context = level->genericContext();
  for (const auto& row : level->definition().explicitOverrides()) {
    if (row.nameHash != nameHash) continue;
    const TypeHandle declaringType = declareMemberParent(module, row.declaration, context);
    if (declaringType.isTypeDesc() || declaringType.asMethodTable()->isInterface()) continue;
    const u32 overridden = methodOn(declaringType, module, row.declaration)->slot();
    MethodDesc* body = declareOverrideBody(level, row.body);
    if (overridden == slot) return body;
    // An override with a covariant return type has joined two slots, and whoever takes one takes both.
    MethodTable* parent = level->parent();
    if (parent == nullptr || std::max(slot, overridden) >= parent->slotCount()) continue;
    MethodDesc* inherited = methodInSlot(parent, slot);
    if (inherited == methodInSlot(parent, overridden) && preservesBaseOverrides(inherited)) return body;
  }
  return nullptr;
}

// The nearest class that declares a method for the slot fills it, unless that class or one below overrides it
// explicitly. Then the slot follows the one in which the overriding method lies.
MethodDesc* occupantOf(MethodTable* type, u32 slot, u32 redirections) {
  for (MethodTable* holder = type; holder != nullptr; holder = holder->parent()) {
    const auto methods = holder->definition().virtualMethods;
    const auto declared = std::ranges::find(methods, slot, &TypeDefinition::VirtualMethod::slot);
    if (declared == methods.end()) continue;
    for (MethodTable* level = type; level != holder->parent() && !type->isInterface(); level = level->parent()) {
      if (MethodDesc* body = explicitOccupant(level, slot, declared->nameHash)) {
        const bool isSettled =
            body->slot() == slot || body->slot() == MethodDesc::kNoSlot || redirections == kMaxRedirections;
        return isSettled ? body : occupantOf(type, body->slot(), redirections + 1);
      }
    }
    return holder->method(declared->index);
  }
  fatal("{} has no slot {}", typeName(type), slot);
}

// SZArrayHelper treats all references alike, so one instantiation serves them, except where T shows in the result.
MethodDesc* vectorInterfaceMethod(const MethodDesc* declared) {
  TypeHandle element = declared->owner()->instantiation()[0];
  if (element.isReferenceType() && declared->name() != "GetEnumerator") element = coreType(CoreType::Object);
  return MethodFactory::instantiate(requireMethod(coreType(CoreType::SZArrayHelper), declared->name()), {&element, 1},
                                    Trust::Assume);
}

// Loads what an interface search has found, and gives it the type arguments of the call.
Resolution complete(Resolution resolution, const MethodDesc* declared) {
  if (resolution.outcome != Outcome::Found) return resolution;
  TypeFactory::load(resolution.method->owner(), Trust::Assume);
  if (declared->isGeneric()) {
    resolution.method = MethodFactory::instantiate(resolution.method, declared->instantiation(), Trust::Assume);
  }
  return resolution;
}

Resolution resolve(MethodTable* exact, MethodDesc* declared) {
  MethodTable* owner = declared->owner();
  if (!declared->isVirtual()) return {Outcome::Found, declared};
  if (!owner->isInterface()) {
    // The owner may be a variant delegate type, so only its definition has to be an ancestor.
    if (exact->ancestorWith(owner->definition()) == nullptr) return {};
    return complete({Outcome::Found, methodInSlot(exact, declared->slot())}, declared);
  }
  if (exact->isVector() && owner->isGeneric()) {
    return canCastTo(exact, owner) ? Resolution{Outcome::Found, vectorInterfaceMethod(declared)} : Resolution{};
  }
  Resolution resolution = findInterfaceImplementation(exact, declared);
  const MethodDesc* found = resolution.method;
  if (found != nullptr && found->slot() != MethodDesc::kNoSlot && !found->owner()->isInterface()) {
    resolution.method = methodInSlot(exact, found->slot());
  }
  return complete(resolution, declared);
}

MethodDesc* methodOrRaise(Resolution resolution, MethodTable* type, const MethodDesc* declared) {
  if (resolution.outcome == Outcome::Found) return resolution.method;
  if (resolution.outcome == Outcome::Missing && !canCastTo(type, declared->owner())) return nullptr;
  const bool isAmbiguous = resolution.outcome == Outcome::Ambiguous;
  raise(isAmbiguous ? ErrorKind::AmbiguousImplementation : ErrorKind::EntryPointNotFound,
        "Could not call method '{}' on interface '{}' with type '{}' from assembly '{}' because {}.",
        methodName(declared), typeName(declared->owner()), typeName(type), type->assembly()->name().displayName(),
        isAmbiguous ? "there are multiple incompatible interface methods overriding this method"
                    : "there is no implementation for the method");
}

}  // namespace

MethodDesc* methodInSlot(MethodTable* type, u32 slot) { return occupantOf(type, slot, 0); }

MethodDesc* resolveNonVirtual(MethodDesc* declared) {
  MethodTable* owner = declared->owner();
  if (declared->slot() == MethodDesc::kNoSlot || owner->isInterface() || owner->assembly()->isFramework())
    return declared;
  MethodDesc* body = explicitOccupant(owner, declared->slot(), TypeDefinition::hashName(declared->name()));
  return body != nullptr ? complete({Outcome::Found, body}, declared).method : declared;
}

MethodDesc* resolveVirtual(MethodTable* exact, MethodDesc* declared) {
  return methodOrRaise(resolve(exact, declared->withoutUnboxing()), exact, declared);
}

MethodDesc* findImplementation(MethodTable* type, MethodDesc* declared) {
  const Resolution resolution = resolve(type, declared->withoutUnboxing());
  return resolution.outcome == Outcome::Found ? resolution.method : nullptr;
}

MethodDesc* tryResolveVirtual(MethodTable* exact, MethodDesc* declared) {
  MethodDesc* method = findImplementation(exact, declared);
  return method != nullptr && !method->isAbstract() ? method : nullptr;
}

MethodDesc* callTargetFor(MethodDesc* implementation) {
  const bool takesByRef = implementation->owner()->isValueType() && !implementation->isStatic();
  return takesByRef ? implementation->unboxingForm() : implementation;
}

MethodDesc* fillSlot(MethodTable* type, u32 slot) {
  CallTarget* known = type->vtable()[slot].load(std::memory_order_acquire);
  if (!isPlaceholder(known)) return static_cast<MethodDesc*>(known);
  MethodDesc* target = callTargetFor(methodInSlot(type, slot));
  type->vtable()[slot].store(target, std::memory_order_release);
  return target;
}

MethodDesc* dispatchTarget(MethodTable* exact, MethodDesc* declared) {
  if (!declared->isVirtual()) return callTargetFor(declared);
  if (!declared->usesDispatchCache()) {
    return exact->ancestorWith(declared->owner()->definition()) != nullptr ? fillSlot(exact, declared->slot())
                                                                           : nullptr;
  }
  if (const DispatchCache::Entry* entry = exact->dispatchCache()->find(declared)) {
    return static_cast<MethodDesc*>(const_cast<void*>(entry->value));
  }
  MethodDesc* implementation = resolveVirtual(exact, declared);
  if (implementation == nullptr) return nullptr;
  MethodDesc* target = callTargetFor(implementation);
  DispatchCache::insert(exact, declared, declared->loadContext(), target);
  return target;
}

MethodDesc* resolveConstrained(TypeHandle type, MethodDesc* declared) {
  MethodTable* table = type.asMethodTable();
  if (declared->isStatic()) {
    MethodDesc* method = table != nullptr ? resolveVirtual(table, declared) : nullptr;
    if (method == nullptr) {
      raise(ErrorKind::TypeLoad, "Type '{}' does not implement '{}'.", typeName(type), methodName(declared));
    }
    return method;
  }
  if (!type.isValueType()) return nullptr;
  MethodDesc* method = tryResolveVirtual(table, declared);
  return method != nullptr && method->owner() == table ? method : nullptr;
}

MethodDesc* resolveThroughInterface(MethodTable* implementation, MethodDesc* declared) {
  return methodOrRaise(complete(findDefaultImplementation(implementation, declared), declared), implementation,
                       declared);
}

MethodDesc* finalizerOf(MethodTable* type) {
  static constinit std::atomic<MethodDesc*> finalize = nullptr;
  if (finalize == nullptr) finalize = requireMethod(coreType(CoreType::Object), "Finalize");
  return fillSlot(type, finalize.load()->slot());
}

}  // namespace hearth
