#include "types/casting.h"

#include <algorithm>
#include <array>

#include "types/constraints.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/type_desc.h"
#include "types/type_factory.h"

namespace hearth {
namespace {

using metadata::GenericParamFlags;

// Variance can lead back to the question being asked, or to ever larger ones. Both mean "no".
constexpr u32 kMaxQuestions = 64;

bool isPrimitiveOrEnum(TypeHandle type) { return type.isValueType() && type.elementType() != ElementType::ValueType; }

bool isKnownReference(TypeHandle type) {
  return type.isGenericParameter() ? isConstrainedAsReference(type.asTypeDesc()) : type.isReferenceType();
}

bool isVectorInterface(const MethodTable* type) {
  using enum CoreType;
  return type->isGeneric() &&
         std::ranges::any_of(std::array{IEnumerable, ICollection, IList, IReadOnlyCollection, IReadOnlyList},
                             [&](CoreType which) { return isCoreType(type, which); });
}

// One "does `from` cast to `to`?", linked to the question that led to it.
struct Question {
  TypeHandle from;
  TypeHandle to;
  const Question* outer = nullptr;

  bool ask(TypeHandle innerFrom, TypeHandle innerTo) const {
    if (innerFrom == innerTo) return true;
    u32 depth = 0;
    for (const Question* open = this; open != nullptr; open = open->outer) {
      if ((open->from == innerFrom && open->to == innerTo) || ++depth == kMaxQuestions) return false;
    }
    return Question{innerFrom, innerTo, this}.answer();
  }

  bool answer() const {
    if (const TypeDesc* desc = from.asTypeDesc()) {
      if (desc->isGenericParameter()) return parameterCasts(desc);
      return desc->pointee() && to.elementType() == desc->kind() && elementsAgree(desc->pointee(), to.element());
    }
    MethodTable* source = from.asMethodTable();
    const MethodTable* target = to.asMethodTable();
    if (target == nullptr) return false;
    TypeFactory::layOut(source);
    if (target->isArray()) {
      return source->isArray() && (target->isVector() ? source->isVector() : source->rank() == target->rank()) &&
             elementsAgree(source->element(), target->element());
    }
    if (target->hasVariance() && convertsByVariance(source, target)) return true;
    if (target->isInterface()) return implements(source, target);
    return source->isInterface() ? isCoreType(target, CoreType::Object) : source->isSubclassOf(target);
  }

  bool parameterCasts(const TypeDesc* parameter) const {
    if (isCoreType(to, CoreType::Object)) return true;
    if (isCoreType(to, CoreType::ValueType) && isConstrainedAsValue(parameter)) return true;
    return std::ranges::any_of(parameter->declareConstraints(parameter->ownContext()),
                               [&](TypeHandle constraint) { return ask(constraint, to); });
  }

  bool implements(MethodTable* source, const MethodTable* target) const {
    if (source->isVector() && isVectorInterface(target))
      return elementsAgree(source->element(), target->instantiation()[0]);
    const auto interfaces = TypeFactory::interfacesOf(source);
    if (std::ranges::find(interfaces, target) != interfaces.end()) return true;
    return target->hasVariance() && std::ranges::any_of(interfaces, [&](const MethodTable* interface) {
             return convertsByVariance(interface, target);
           });
  }

  bool convertsByVariance(const MethodTable* source, const MethodTable* target) const {
    if (!source->hasSameDefinition(target)) return false;
    const Instantiation parameters = target->definition().parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      TypeHandle narrow = source->instantiation()[i];
      TypeHandle wide = target->instantiation()[i];
      if (narrow == wide) continue;
      const u32 variance = parameters[i].asTypeDesc()->attributes() & GenericParamFlags::kVarianceMask;
      if (variance == GenericParamFlags::kContravariant) std::swap(narrow, wide);
      if (variance == 0 || !isKnownReference(narrow) || !ask(narrow, wide)) return false;
    }
    return true;
  }

  bool elementsAgree(TypeHandle source, TypeHandle target) const {
    if (source == target) return true;
    if (isKnownReference(source)) return ask(source, target);
    return isPrimitiveOrEnum(source) && isPrimitiveOrEnum(target) &&
           withoutSign(source.elementType()) == withoutSign(target.elementType());
  }
};

}  // namespace

ElementType withoutSign(ElementType type) {
  switch (type) {
    case ElementType::I1:
    case ElementType::I2:
    case ElementType::I4:
    case ElementType::I8:
    case ElementType::I: return static_cast<ElementType>(static_cast<u8>(type) + 1);
    default: return type;
  }
}

bool canCastTo(TypeHandle from, TypeHandle to) { return from == to || Question{from, to}.answer(); }

bool isInstanceOf(MethodTable* exact, TypeHandle to) {
  if (const DispatchCache::Entry* entry = exact->dispatchCache()->find(to.pointer())) return entry->value != nullptr;
  const MethodTable* target = to.asMethodTable();
  const bool result =
      target != nullptr && target->isNullable() ? target->instantiation()[0] == exact : canCastTo(exact, to);
  const bool objectDecides =
      !result && exact->isDynamicInterfaceCastable() && target != nullptr && target->isInterface();
  if (!objectDecides) {
    DispatchCache::insert(exact, to.pointer(), to.loadContext(), reinterpret_cast<const void*>(uintptr_t{result}));
  }
  return result;
}

bool canUnbox(MethodTable* boxed, MethodTable* to) {
  return boxed == to || (isPrimitiveOrEnum(boxed) && boxed->elementType() == to->elementType());
}

bool isExactType(TypeHandle type) {
  const MethodTable* table = type.asMethodTable();
  if (table == nullptr) return false;
  if (!table->isArray()) return table->isSealed() && !table->isNullable() && !table->hasVariance();
  // A vector also casts to the array of rank 1.
  if (!table->isVector() && table->rank() == 1) return false;
  const TypeHandle element = table->element();
  return element.isValueType() ? !isPrimitiveOrEnum(element) : isExactType(element);
}

}  // namespace hearth
