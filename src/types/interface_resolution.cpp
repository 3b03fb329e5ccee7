// ECMA-335 II.12.2, as dotnet applies it. Each class is asked in turn, from the most derived one: first about the exact
// interface, then about those that convert to it by variance. A class answers with
//   1. an explicit override of the method;
//   2. a public virtual method of its own with that name and signature, if it lists the interface or is the first to
//      have it;
//   3. an inherited such method, if it is the first to have the interface.
// Where several interfaces of a generic class become the same in an instantiation, the first that has an answer wins.
// If none answers, the most specific default implementation is taken.
#include "types/interface_resolution.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "types/casting.h"
#include "types/member_resolution.h"
#include "types/method_desc.h"
#include "types/signature_comparer.h"
#include "types/type_factory.h"

namespace hearth {
namespace {

using Outcome = Resolution::Outcome;

class Search {
 public:
  explicit Search(MethodDesc* declared)
      : declared_(declared), wanted_(declared->owner()), nameHash_(TypeDefinition::hashName(declared->name())) {}

  MethodDesc* inClasses(MethodTable* type) const {
    for (MethodTable* level = type; level != nullptr; level = level->parent()) {
      if (MethodDesc* method = inClass(level, wanted_)) return method;
      if (!wanted_->hasVariance()) continue;
      for (MethodTable* interface : TypeFactory::interfacesOf(level)) {
        if (MethodDesc* method = isVariantMatch(interface) ? inClass(level, interface) : nullptr) return method;
      }
    }
    return nullptr;
  }

  Resolution inInterfaces(MethodTable* type) const {
    const auto implemented = TypeFactory::interfacesOf(type);
    std::vector<MethodTable*> interfaces(implemented.begin(), implemented.end());
    if (type->isInterface()) interfaces.insert(interfaces.begin(), type);
    Resolution resolution = mostSpecificDefault(interfaces, wanted_);
    for (MethodTable* interface : interfaces) {
      if (resolution.outcome == Outcome::Missing && isVariantMatch(interface))
        resolution = mostSpecificDefault(interfaces, interface);
    }
    return resolution;
  }

  // An abstract class may leave a method of its interface undeclared, for any class below it to supply.
  MethodDesc* belowAbstractClass(MethodTable* type) const {
    for (MethodTable* level = type; level->parent() != nullptr; level = level->parent()) {
      if (!level->parent()->isAbstract() || !has(level->parent(), wanted_)) continue;
      if (const auto index = matchingMethod(level, wanted_)) return level->method(*index);
    }
    return nullptr;
  }

 private:
  static bool has(MethodTable* type, const MethodTable* interface) {
    const auto interfaces = TypeFactory::interfacesOf(type);
    return std::ranges::find(interfaces, interface) != interfaces.end();
  }

  bool isVariantMatch(MethodTable* interface) const {
    return interface != wanted_ && interface->hasSameDefinition(wanted_) && canCastTo(interface, wanted_);
  }

  // Methods are matched in the generic definition, where `M(T)` and `M(int)` stay apart whatever T becomes.
  MethodDesc* inClass(MethodTable* level, const MethodTable* interface) const {
    if (level->isArray()) return nullptr;
    MethodTable* definition = TypeFactory::declare(level->definition());
    for (MethodTable* open : TypeFactory::interfacesOf(definition)) {
      if (!open->hasSameDefinition(interface) || TypeFactory::substitute(open, level->genericContext()) != interface)
        continue;
      if (const u32 body = explicitOverride(definition, open)) return declareOverrideBody(level, body);
      if (MethodDesc* method = declared_->isStatic() ? nullptr : implicitOverride(level, open)) return method;
    }
    return nullptr;
  }

  // The token of its body, or zero.
  u32 explicitOverride(MethodTable* level, const MethodTable* interface) const {
    Module* module = level->definition().module;
    const GenericContext context = level->genericContext();
    for (const auto& row : level->definition().explicitOverrides()) {
      if (row.nameHash != nameHash_ || declareMemberParent(module, row.declaration, context) != interface) continue;
      if (methodOn(interface, module, row.declaration)->token() == declared_->token()) return row.body;
    }
    return 0;
  }

  // `open` is an interface of the level's generic definition.
  MethodDesc* implicitOverride(MethodTable* level, const MethodTable* open) const {
    MethodTable* definition = TypeFactory::declare(level->definition());
    const bool isInherited = definition->parent() != nullptr && has(definition->parent(), open);
    for (MethodTable* holder = definition; holder != nullptr; holder = isInherited ? nullptr : holder->parent()) {
      const auto index = matchingMethod(holder, open);
      if (index && (!isInherited || TypeFactory::listsInterface(definition, open))) {
        return level->ancestorWith(holder->definition())->method(*index);
      }
    }
    return nullptr;
  }

  std::optional<u32> matchingMethod(const MethodTable* holder, const MethodTable* interface) const {
    using metadata::MemberAccess;
    // Of overloads that an instantiation makes alike, the last one counts.
    for (const auto& candidate : holder->definition().virtualMethods | std::views::reverse) {
      if (candidate.nameHash != nameHash_) continue;
      const metadata::MethodDefRow row = holder->definition().methodRow(candidate.index);
      if ((row.flags() & MemberAccess::kMask) == MemberAccess::kPublic && row.name() == declared_->name() &&
          signaturesMatch(declared_->signatureBlob(), {interface->module(), interface->instantiation()},
                          row.signature(), {holder->module(), holder->instantiation()})) {
        return candidate.index;
      }
    }
    return std::nullopt;
  }

  Resolution mostSpecificDefault(std::span<MethodTable* const> interfaces, MethodTable* target) const {
    std::vector<MethodDesc*> candidates;
    for (MethodTable* interface : interfaces) {
      if (interface != target) {
        if (const u32 body = explicitOverride(interface, target))
          candidates.push_back(declareOverrideBody(interface, body));
      } else if (!declared_->isAbstract()) {
        candidates.push_back(target->methodByToken(declared_->token()));
      }
    }
    Resolution resolution;
    for (MethodDesc* candidate : candidates) {
      const auto isMoreSpecific = [&](const MethodDesc* other) { return has(other->owner(), candidate->owner()); };
      if (std::ranges::any_of(candidates, isMoreSpecific)) continue;
      if (resolution.outcome != Outcome::Missing) return {Outcome::Ambiguous};
      resolution = {candidate->isAbstract() ? Outcome::Reabstracted : Outcome::Found, candidate};
    }
    return resolution;
  }

  MethodDesc* declared_;
  MethodTable* wanted_;
  u32 nameHash_;
};

}  // namespace

Resolution findInterfaceImplementation(MethodTable* type, MethodDesc* declared) {
  const Search search(declared);
  if (MethodDesc* method = type->isInterface() ? nullptr : search.inClasses(type)) return {Outcome::Found, method};
  const Resolution resolution = search.inInterfaces(type);
  if (resolution.outcome != Outcome::Missing || declared->isStatic()) return resolution;
  MethodDesc* method = search.belowAbstractClass(type);
  return {method != nullptr ? Outcome::Found : Outcome::Missing, method};
}

Resolution findDefaultImplementation(MethodTable* type, MethodDesc* declared) {
  return Search(declared).inInterfaces(type);
}

}  // namespace hearth
