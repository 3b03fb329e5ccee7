#include "types/access.h"

#include <algorithm>

#include "support/error.h"
#include "types/assembly.h"
#include "types/definition_builder.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/type_desc.h"
#include "types/type_factory.h"
#include "types/type_names.h"

namespace hearth {
namespace {

using metadata::MemberAccess;
using metadata::TypeFlags;

// Types can be nested in each other in a circle.
constexpr u32 kMaxNesting = 64;

// The enclosing type is not loaded for this.
TypeLocation enclosingOf(TypeLocation type) {
  const metadata::Token token = type.module->metadata().enclosingTypeOf(type.token);
  return token != 0 ? TypeLocation{type.module, token} : TypeLocation{};
}

TypeLocation locationOf(const TypeDefinition& type) { return {type.module, type.token}; }

// The code of one type or method.
class Accessor {
 public:
  explicit Accessor(MethodTable* type, Instantiation methodArguments = {})
      : type_(type), assembly_(*type->assembly()), methodArguments_(methodArguments) {}
  explicit Accessor(const MethodDesc* method) : Accessor(method->owner(), method->instantiation()) {}

  bool reaches(TypeHandle target) const {
    if (wasGiven(target)) return true;
    if (const TypeHandle element = target.element()) return reaches(element);
    const MethodTable* table = target.asMethodTable();
    return table == nullptr ||
           (reachesDefinition(locationOf(table->definition())) && reachesAll(table->instantiation()));
  }

  bool reaches(const MethodDesc* target) const {
    return reachesMember(target->owner(), target->attributes()) && reachesAll(target->instantiation());
  }

  bool reachesMember(const MethodTable* owner, u32 attributes) const {
    const u32 access = attributes & MemberAccess::kMask;
    // Global members have no class to be private to.
    if (owner->isModuleType() && access != MemberAccess::kPublic) return seesInternalsOf(owner->module());
    return reaches(owner) && allows(access, locationOf(owner->definition()));
  }

 private:
  bool wasGiven(TypeHandle type) const {
    const auto contains = [&](Instantiation types) { return std::ranges::find(types, type) != types.end(); };
    return contains(type_->instantiation()) || contains(methodArguments_);
  }

  bool reachesAll(Instantiation types) const {
    return std::ranges::all_of(types, [&](TypeHandle type) { return reaches(type); });
  }

  bool reachesDefinition(TypeLocation type) const {
    static constexpr u32 kAccessOfVisibility[] = {
        MemberAccess::kAssembly,          MemberAccess::kPublic,          MemberAccess::kPublic,
        MemberAccess::kPrivate,           MemberAccess::kFamily,          MemberAccess::kAssembly,
        MemberAccess::kFamilyAndAssembly, MemberAccess::kFamilyOrAssembly};
    for (u32 depth = 0; type && depth < kMaxNesting; ++depth) {
      const u32 visibility = type.module->metadata().typeDef(type.token).flags() & TypeFlags::kVisibilityMask;
      const TypeLocation enclosing = visibility >= TypeFlags::kNestedPublic ? enclosingOf(type) : TypeLocation{};
      if (!allows(kAccessOfVisibility[visibility], enclosing ? enclosing : type)) return false;
      type = enclosing;
    }
    return true;
  }

  bool allows(u32 access, TypeLocation owner) const {
    return isEntitled(access, owner) || assembly_.ignoresAccessChecksTo(*owner.module->assembly());
  }

  bool isEntitled(u32 access, TypeLocation owner) const {
    switch (access) {
      case MemberAccess::kCompilerControlled: return owner.module == type_->module();
      case MemberAccess::kPrivate: return isWithin([&](TypeLocation type) { return type == owner; });
      case MemberAccess::kFamilyAndAssembly: return seesInternalsOf(owner.module) && isInFamilyOf(owner);
      case MemberAccess::kAssembly: return seesInternalsOf(owner.module);
      case MemberAccess::kFamily: return isInFamilyOf(owner);
      case MemberAccess::kFamilyOrAssembly: return seesInternalsOf(owner.module) || isInFamilyOf(owner);
      default: return true;
    }
  }

  bool seesInternalsOf(const Module* module) const { return module->assembly()->sharesInternalsWith(assembly_); }

  bool isInFamilyOf(TypeLocation owner) const {
    const auto isOwner = [&](const MethodTable* type) { return locationOf(type->definition()) == owner; };
    return isWithin([&](TypeLocation location) {
      TypeDefinition& definition = definitionAt(location);
      for (const TypeDefinition* level = &definition; level != nullptr; level = level->base) {
        if (locationOf(*level) == owner) return true;
      }
      return std::ranges::any_of(TypeFactory::interfacesOf(TypeFactory::declare(definition)), isOwner);
    });
  }

  // Whether the type, or one around it, satisfies the predicate.
  template <typename Predicate>
  bool isWithin(Predicate accepts) const {
    TypeLocation type = type_->isArray() ? TypeLocation{} : locationOf(type_->definition());
    for (u32 depth = 0; type && depth < kMaxNesting; ++depth, type = enclosingOf(type)) {
      if (accepts(type)) return true;
    }
    return false;
  }

  MethodTable* type_;
  Assembly& assembly_;
  Instantiation methodArguments_;
};

}  // namespace

bool canAccess(MethodDesc* from, TypeHandle target) { return Accessor(from).reaches(target); }

bool canAccess(MethodDesc* from, MethodDesc* target) { return Accessor(from).reaches(target); }

bool canAccess(MethodDesc* from, FieldDesc* target) {
  return Accessor(from).reachesMember(target->owner(), target->attributes());
}

bool canAccess(MethodTable* from, TypeHandle target) { return Accessor(from).reaches(target); }

bool canAccess(MethodTable* from, MethodDesc* target) { return Accessor(from).reaches(target); }

void checkAccess(MethodDesc* from, TypeHandle target) {
  if (canAccess(from, target)) return;
  raise(ErrorKind::TypeAccess, "Attempt by method '{}' to access type '{}' failed.", methodName(from),
        typeName(target));
}

void checkAccess(MethodDesc* from, MethodDesc* target) {
  if (canAccess(from, target)) return;
  raise(ErrorKind::MethodAccess, "Attempt by method '{}' to access method '{}' failed.", methodName(from),
        methodName(target));
}

void checkAccess(MethodDesc* from, FieldDesc* target) {
  if (canAccess(from, target)) return;
  raise(ErrorKind::FieldAccess, "Attempt by method '{}' to access field '{}' failed.", methodName(from),
        fieldName(target));
}

}  // namespace hearth
