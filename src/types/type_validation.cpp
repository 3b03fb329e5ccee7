#include "types/type_validation.h"

#include <algorithm>
#include <map>
#include <variant>
#include <vector>

#include "support/error.h"
#include "types/access.h"
#include "types/assembly.h"
#include "types/casting.h"
#include "types/constraints.h"
#include "types/dispatch.h"
#include "types/interface_resolution.h"
#include "types/load_errors.h"
#include "types/member_resolution.h"
#include "types/member_validation.h"
#include "types/method_desc.h"
#include "types/signature_comparer.h"
#include "types/signature_decoder.h"
#include "types/type_desc.h"
#include "types/type_factory.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using metadata::MethodFlags;

[[noreturn]] void refuseUnimplemented(MethodTable* type, std::string_view method) {
  const std::string name = definitionName(type->module(), type->token());
  raiseAbout(ErrorKind::TypeLoad, name, "Method '{}' in type '{}' from assembly '{}' does not have an implementation.",
             method, name, type->assembly()->name().displayName());
}

void checkBasesAreAccessible(MethodTable* type) {
  if (type->parent() != nullptr && !canAccess(type, TypeFactory::declare(type->parent()->definition()))) {
    refuseType(type->definition(), "its parent type is not accessible");
  }
  for (MethodTable* interface : TypeFactory::interfacesOf(type)) {
    if (!canAccess(type, TypeFactory::declare(interface->definition())) &&
        TypeFactory::listsInterface(type, interface)) {
      refuseType(type->definition(), "it implements an inaccessible interface");
    }
  }
}

// The body of an override of a class's method may return a more derived type. Modifiers may differ.
bool canStandFor(const MethodDesc* body, const MethodDesc* declaration) {
  const auto scopeOf = [](const MethodDesc* method) {
    return SignatureScope{method->module(), method->owner()->instantiation()};
  };
  if (signaturesMatch(body->signatureBlob(), scopeOf(body), declaration->signatureBlob(), scopeOf(declaration))) {
    return true;
  }
  const auto typesOf = [&](const MethodDesc* method) {
    metadata::SignatureReader reader(method->signatureBlob());
    return SignatureDecoder(method->module(), {method->owner()->instantiation(), body->instantiation()})
        .readTypes(reader, reader.readMethodHeader().parameterCount + 1);
  };
  TypeList given = typesOf(body);
  TypeList wanted = typesOf(declaration);
  const bool isCovariant = !declaration->owner()->isInterface() && !given[0].isValueType() &&
                           !wanted[0].isValueType() &&
                           (given[0].isOpen() || wanted[0].isOpen() || canCastTo(given[0], wanted[0]));
  return (given[0] == wanted[0] || isCovariant) &&
         std::ranges::equal(given.view().subspan(1), wanted.view().subspan(1));
}

// Two rows may not give different bodies to one method, nor may one row replace the body of another.
class OverrideConflicts {
 public:
  explicit OverrideConflicts(MethodTable* type) : type_(type) {}

  void add(const MethodDesc* declaration, const MethodDesc* body) {
    const bool hasSlot = !declaration->owner()->isInterface();
    // A generic type may override a method of I<T> and of I<U>, which are the same in some instantiations.
    if (!hasSlot && type_->isGeneric()) return;
    const Key key = hasSlot ? Key(declaration->slot()) : Key(declaration);
    if (bodies_.try_emplace(key, body).first->second != body) {
      refuseType(type_->definition(), "it overrides one method twice");
    }
    if (hasSlot && declaration->owner() == type_ && declaration != body) replaced_.push_back(declaration);
  }

  void finish() const {
    for (const MethodDesc* method : replaced_) {
      const auto fillsSlot = [&](const auto& entry) { return entry.first.index() == 0 && entry.second == method; };
      if (std::ranges::any_of(bodies_, fillsSlot)) {
        refuseType(type_->definition(), "it overrides the body of one of its own explicit overrides");
      }
    }
  }

 private:
  using Key = std::variant<u32, const MethodDesc*>;  // a slot, or a method of an interface

  MethodTable* type_;
  std::map<Key, const MethodDesc*> bodies_;
  std::vector<const MethodDesc*> replaced_;
};

MethodDesc* declareOverridden(MethodTable* type, metadata::Token token) {
  try {
    return declareMethod(type->definition().module, token, type->genericContext());
  } catch (const Error& error) {
    // A method that another type lacks is missing, as it would be for a call.
    const bool isOwn = error.kind() == ErrorKind::MissingMethod &&
                       declareMemberParent(type->definition().module, token, type->genericContext()) == type;
    if (!isOwn) throw;
    refuseType(type->definition(), "it overrides a method of its own that does not exist");
  }
}

void checkExplicitOverrides(MethodTable* type) {
  TypeDefinition& definition = type->definition();
  OverrideConflicts conflicts(type);
  for (const auto& row : definition.explicitOverrides()) {
    const MethodDesc* declaration = declareOverridden(type, row.declaration);
    const MethodDesc* body = declareOverrideBody(type, row.body);
    if (!canCastTo(type, declaration->owner())) refuseType(definition, "it overrides a method of an unrelated type");
    if (!declaration->isVirtual() || declaration->isFinal()) {
      refuseType(definition, "it overrides a method that is final or not virtual");
    }
    if (body->isStatic() != declaration->isStatic() || (!body->isStatic() && !body->isVirtual()) ||
        body->parameterCount() != declaration->parameterCount() ||
        body->instantiation().size() != declaration->instantiation().size() || !type->isSubclassOf(body->owner()) ||
        !canStandFor(body, declaration)) {
      refuseType(definition, "an explicit override does not fit the method that it overrides");
    }
    if (body->module() == definition.module) {
      checkOverrideConstraints(definition, body->token(), declaration->module()->metadata(), declaration->token());
    }
    conflicts.add(declaration, body);
  }
  conflicts.finish();
}

void checkAbstractMethodsAreOverridden(MethodTable* type) {
  std::vector<bool> isOverridden(type->slotCount());
  for (MethodTable* level = type; level != nullptr && (level == type || level->isAbstract()); level = level->parent()) {
    for (const auto& method : level->definition().virtualMethods) {
      if (isOverridden[method.slot]) continue;
      isOverridden[method.slot] = true;
      const metadata::MethodDefRow row = level->definition().methodRow(method.index);
      if ((row.flags() & MethodFlags::kAbstract) != 0 && methodInSlot(type, method.slot)->isAbstract()) {
        refuseUnimplemented(type, row.name());
      }
    }
  }
}

void checkInterfacesAreImplemented(MethodTable* type) {
  const bool parentIsComplete = type->parent() != nullptr && !type->parent()->isAbstract();
  const size_t known = parentIsComplete ? TypeFactory::interfacesOf(type->parent()).size() : 0;
  for (MethodTable* interface : TypeFactory::interfacesOf(type).subspan(known)) {
    for (u32 index = 0; index < interface->methodCount(); ++index) {
      const u32 flags = interface->definition().methodRow(index).flags();
      if ((flags & MethodFlags::kAbstract) == 0 || (flags & MethodFlags::kFinal) != 0) continue;
      MethodDesc* method = interface->method(index);
      const Resolution found = findInterfaceImplementation(type, method);
      if (found.outcome == Resolution::Outcome::Missing) refuseUnimplemented(type, method->name());
      if (found.method != nullptr && found.method->isGeneric() && found.method->module() == type->module()) {
        checkOverrideConstraints(type->definition(), found.method->token(), interface->module()->metadata(),
                                 method->token());
      }
    }
  }
}

// No two interfaces that a generic type brings in itself may become the same one.
void checkInterfacesStayDistinct(MethodTable* type) {
  MethodTable* definition = TypeFactory::declare(type->definition());
  const auto all = TypeFactory::interfacesOf(definition);
  if (all.size() == TypeFactory::interfacesOf(type).size()) return;
  std::vector<TypeHandle> seen;
  for (MethodTable* open : all) {
    const auto brings = [&](MethodTable* listed) {
      return (listed == open || std::ranges::count(TypeFactory::interfacesOf(listed), open) != 0) &&
             TypeFactory::listsInterface(definition, listed);
    };
    if (std::ranges::none_of(all, brings)) continue;
    const TypeHandle interface = TypeFactory::substitute(open, type->genericContext());
    if (std::ranges::count(seen, interface) != 0) {
      refuseType(type->definition(), fmt::format("two of its interfaces become '{}'", typeName(interface)));
    }
    seen.push_back(interface);
  }
}

}  // namespace

void checkConstraints(MethodTable* type) {
  const Instantiation parameters = type->definition().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const TypeHandle argument = type->instantiation()[i];
    if (satisfiesConstraints(parameters[i].asTypeDesc(), argument, type->genericContext())) continue;
    raise(ErrorKind::TypeLoad, "GenericArguments[{}], '{}', on '{}' violates the constraint of type parameter '{}'.", i,
          typeName(argument), typeName(TypeFactory::declare(type->definition())), parameters[i].asTypeDesc()->name());
  }
}

void validateDefinition(MethodTable* type) {
  TypeDefinition& definition = type->definition();
  if (type->isGeneric() && !type->isInterface()) checkInterfacesStayDistinct(type);
  if (definition.isValidated.load(std::memory_order_relaxed)) return;
  validateMembers(type);
  checkBasesAreAccessible(type);
  checkExplicitOverrides(type);
  if (!type->isAbstract() && !type->isInterface()) {
    checkAbstractMethodsAreOverridden(type);
    checkInterfacesAreImplemented(type);
  }
  definition.isValidated.store(true, std::memory_order_relaxed);
}

}  // namespace hearth
