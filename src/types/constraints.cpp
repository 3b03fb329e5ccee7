#include "types/constraints.h"

#include <algorithm>

#include "types/casting.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/type_desc.h"

namespace hearth {
namespace {

using metadata::GenericParamFlags;

// Parameters can constrain each other in a circle.
constexpr u32 kMaxConstraintChain = 32;

bool has(const TypeDesc* parameter, u32 flag) { return (parameter->attributes() & flag) != 0; }

// Whether a constraint, directly or through other parameters, names a type that `accepts`.
template <typename Predicate>
bool anyConstraint(const TypeDesc* parameter, Predicate accepts, u32 depth = 0) {
  return depth < kMaxConstraintChain &&
         std::ranges::any_of(
             parameter->declareConstraints(parameter->ownContext()),
             [&](TypeHandle constraint) {
               return accepts(constraint) ||
                      (constraint.isGenericParameter() && anyConstraint(constraint.asTypeDesc(), accepts, depth + 1));
             });
}

bool isReference(TypeHandle type) {
  return type.isGenericParameter() ? isConstrainedAsReference(type.asTypeDesc()) : type.isReferenceType();
}

bool isPlainValue(TypeHandle type) {
  if (type.isGenericParameter()) return isConstrainedAsValue(type.asTypeDesc());
  return type.isValueType() && !type.asMethodTable()->isNullable();
}

bool isConstructible(TypeHandle type) {
  using metadata::MemberAccess;
  if (const TypeDesc* parameter = type.asTypeDesc()) {
    return has(parameter, GenericParamFlags::kDefaultConstructor) || isConstrainedAsValue(parameter);
  }
  MethodTable* table = type.asMethodTable();
  const MethodDesc* constructor = table->defaultConstructor();
  if (constructor == nullptr) return table->isValueType();
  return !table->isAbstract() && (constructor->attributes() & MemberAccess::kMask) == MemberAccess::kPublic;
}

bool mayBeByRefLike(TypeHandle type) {
  return type.isGenericParameter() ? has(type.asTypeDesc(), GenericParamFlags::kAllowByRefLike) : type.isByRefLike();
}

}  // namespace

bool satisfiesConstraints(const TypeDesc* parameter, TypeHandle argument, const GenericContext& context) {
  if (argument.isTypeDesc() && !argument.isGenericParameter()) return false;
  if (has(parameter, GenericParamFlags::kReferenceType) && !isReference(argument)) return false;
  if (has(parameter, GenericParamFlags::kNotNullableValueType) && !isPlainValue(argument)) return false;
  if (has(parameter, GenericParamFlags::kDefaultConstructor) && !isConstructible(argument)) return false;
  if (!has(parameter, GenericParamFlags::kAllowByRefLike) && mayBeByRefLike(argument)) return false;
  return std::ranges::all_of(parameter->declareConstraints(context),
                             [&](TypeHandle constraint) { return canCastTo(argument, constraint); });
}

bool isConstrainedAsReference(const TypeDesc* parameter) {
  return has(parameter, GenericParamFlags::kReferenceType) || anyConstraint(parameter, [](TypeHandle constraint) {
           return constraint.isReferenceType() && !constraint.asMethodTable()->isInterface() &&
                  !isCoreType(constraint, CoreType::Object) && !isCoreType(constraint, CoreType::ValueType) &&
                  !isCoreType(constraint, CoreType::Enum);
         });
}

bool isConstrainedAsValue(const TypeDesc* parameter) {
  return has(parameter, GenericParamFlags::kNotNullableValueType) ||
         anyConstraint(parameter, [](TypeHandle constraint) {
           return constraint.isGenericParameter()
                      ? has(constraint.asTypeDesc(), GenericParamFlags::kNotNullableValueType)
                      : isPlainValue(constraint);
         });
}

}  // namespace hearth
