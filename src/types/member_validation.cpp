#include "types/member_validation.h"

#include <algorithm>

#include "support/error.h"
#include "types/load_errors.h"
#include "types/method_table.h"
#include "types/module.h"

namespace hearth {
namespace {

using metadata::FieldFlags;
using metadata::GenericParamFlags;
using metadata::MethodFlags;
using metadata::MethodImplFlags;
using metadata::SignatureReader;
using metadata::Table;
using metadata::Token;

// Of the instance fields and the generic parameters of a type.
constexpr size_t kMaxCount = 0xFFFF;

size_t countInstanceFields(const TypeDefinition& type) {
  return std::ranges::count_if(
      type.fields, [&](Token field) { return (type.metadata().field(field).flags() & FieldFlags::kStatic) == 0; });
}

void checkShape(const TypeDefinition& type) {
  if (type.fields.size() > kMaxCount && countInstanceFields(type) > kMaxCount)
    refuseType(type, "it has too many fields");
  if (type.parameters.size() > kMaxCount) refuseType(type, "it has too many generic parameters");
  if (type.kind == TypeKind::Enum) {
    if (!type.methods.empty()) refuseType(type, "an enum cannot have methods");
    if (countInstanceFields(type) != 1) refuseType(type, "an enum needs exactly one instance field");
  }
  if (type.isDelegate && (type.attributes & metadata::TypeFlags::kSealed) == 0) {
    refuseType(type, "a delegate type must be sealed");
  }
}

// Once `!0` has been replaced by an interface, nothing would show that it was a parameter.
void checkInterfacesAreNamed(const TypeDefinition& type) {
  const metadata::Metadata& tables = type.metadata();
  for (const Token row : tables.interfaceImplsOf(type.token)) {
    const Token interface = tables.interfaceImpl(row).interfaceType();
    if (metadata::tableOf(interface) == Table::TypeSpec &&
        SignatureReader(tables.typeSpec(interface).signature()).consume(ElementType::Var)) {
      refuseType(type, "it implements one of its generic parameters");
    }
  }
}

void checkMethods(const TypeDefinition& type) {
  for (const Token method : type.methods) {
    const u32 flags = type.metadata().methodDef(method).implFlags();
    const bool isImported = (type.attributes & metadata::TypeFlags::kImport) != 0;
    if ((flags & MethodImplFlags::kCodeTypeMask) == MethodImplFlags::kRuntime && !type.isDelegate && !isImported &&
        type.kind != TypeKind::Interface) {
      refuseType(type, "only the methods of a delegate can be implemented by the runtime");
    }
    if ((flags & MethodImplFlags::kSynchronized) != 0 && type.isValueType()) {
      refuseType(type, "a method of a value type cannot be synchronized");
    }
  }
}

bool namesByRefLike(Module& module, SignatureReader field) {
  field.readFieldHeader();
  field.skipModifiers();
  if (field.consume(ElementType::ByRef) || field.consume(ElementType::TypedByRef)) return true;
  field.consume(ElementType::GenericInst);
  if (!field.consume(ElementType::ValueType)) return false;
  const TypeLocation type = module.locateType(field.readTypeToken());
  return type.module->metadata().hasAttribute(type.token, "System.Runtime.CompilerServices", "IsByRefLikeAttribute");
}

// Statics are laid out on first use, which would report this too late.
void checkStatics(const TypeDefinition& type) {
  for (const Token token : type.fields) {
    const metadata::FieldRow field = type.metadata().field(token);
    if ((field.flags() & (FieldFlags::kStatic | FieldFlags::kLiteral | FieldFlags::kHasRva)) == FieldFlags::kStatic &&
        namesByRefLike(*type.module, SignatureReader(field.signature()))) {
      refuseType(type, "a static field cannot be a byref or byref-like");
    }
  }
}

bool isConstrainedByType(const metadata::Metadata& tables, Token parameter) {
  return std::ranges::any_of(tables.constraintsOf(parameter), [&](Token row) {
    const Token constraint = tables.genericParamConstraint(row).constraint();
    return metadata::tableOf(constraint) == Table::TypeSpec ||
           tables.typeNameOf(constraint) != metadata::TypeName{"System", "Object"};
  });
}

// Follows the constraints that name another parameter of the type. A chain longer than their number is a circle.
class ConstraintChains {
 public:
  explicit ConstraintChains(const TypeDefinition& type)
      : type_(type), parameters_(type.metadata().genericParamsOf(type.token)), isChecked_(parameters_.size()) {}

  void check(u32 index, u32 length) {
    if (index >= parameters_.size() || isChecked_[index]) return;
    if (length > parameters_.size()) refuseType(type_, "its generic parameters constrain each other in a circle");
    const metadata::Metadata& tables = type_.metadata();
    for (const Token row : tables.constraintsOf(parameters_[index])) {
      const Token constraint = tables.genericParamConstraint(row).constraint();
      if (metadata::tableOf(constraint) != Table::TypeSpec) continue;
      SignatureReader reader(tables.typeSpec(constraint).signature());
      if (reader.consume(ElementType::Var)) check(reader.readCompressed(), length + 1);
    }
    isChecked_[index] = true;
  }

 private:
  const TypeDefinition& type_;
  metadata::TokenList parameters_;
  std::vector<bool> isChecked_;
};

// ECMA-335 II.9.7: a covariant parameter may only flow out of a method, and a contravariant one only into it.
class VarianceCheck {
 public:
  explicit VarianceCheck(const TypeDefinition& type) : type_(type) {}

  void checkInterfaces() const {
    for (const Token row : type_.metadata().interfaceImplsOf(type_.token)) {
      checkToken(type_.metadata().interfaceImpl(row).interfaceType(), GenericParamFlags::kCovariant);
    }
  }

  void checkMethod(Token method) const {
    const metadata::Metadata& tables = type_.metadata();
    for (const Token parameter : tables.genericParamsOf(method)) {
      for (const Token row : tables.constraintsOf(parameter)) {
        checkToken(tables.genericParamConstraint(row).constraint(), GenericParamFlags::kContravariant);
      }
    }
    SignatureReader reader(tables.signatureOf(method));
    const u32 count = reader.readMethodHeader().parameterCount;
    checkType(reader, GenericParamFlags::kCovariant, 0);
    for (u32 i = 0; i < count; ++i) checkType(reader, GenericParamFlags::kContravariant, 0);
  }

 private:
  static constexpr u32 kInvariant = 0;

  static u32 varianceOf(TypeLocation type, u32 index) {
    const metadata::Metadata& tables = type.module->metadata();
    const metadata::TokenList parameters = tables.genericParamsOf(type.token);
    if (index >= parameters.size()) metadata::raiseBadImage("a generic parameter is out of range");
    return tables.genericParam(parameters[index]).flags() & GenericParamFlags::kVarianceMask;
  }

  static u32 combine(u32 position, u32 variance) {
    if (position == kInvariant || variance == kInvariant) return kInvariant;
    return position == variance ? GenericParamFlags::kCovariant : GenericParamFlags::kContravariant;
  }

  void checkToken(Token token, u32 position) const {
    if (metadata::tableOf(token) != Table::TypeSpec) return;
    SignatureReader reader(type_.metadata().typeSpec(token).signature());
    checkType(reader, position, 0);
  }

  void checkType(SignatureReader& reader, u32 position, u32 depth) const {
    metadata::checkSignatureDepth(depth);
    reader.skipModifiers();
    if (reader.consume(ElementType::Var)) {
      const u32 variance = varianceOf({type_.module, type_.token}, reader.readCompressed());
      if (variance != kInvariant && variance != position) {
        refuseType(type_, "it uses a variant type parameter in the wrong direction");
      }
    } else if (reader.consume(ElementType::SzArray)) {
      checkType(reader, position, depth + 1);
    } else if (reader.consume(ElementType::Array)) {
      checkType(reader, position, depth + 1);
      reader.readArrayShape();
    } else if (reader.consume(ElementType::ByRef) || reader.consume(ElementType::Ptr)) {
      checkType(reader, kInvariant, depth + 1);
    } else if (reader.consume(ElementType::GenericInst)) {
      reader.skip(1);
      const TypeLocation generic = type_.module->locateType(reader.readTypeToken());
      for (u32 index = 0, count = reader.readCount(); index < count; ++index) {
        checkType(reader, combine(position, varianceOf(generic, index)), depth + 1);
      }
    } else {
      reader.skipType();
    }
  }

  const TypeDefinition& type_;
};

}  // namespace

void checkOverrideConstraints(const TypeDefinition& type, Token method, const metadata::Metadata& baseTables,
                              Token overridden) {
  constexpr u32 kDemands = GenericParamFlags::kReferenceType | GenericParamFlags::kNotNullableValueType |
                           GenericParamFlags::kDefaultConstructor;
  const metadata::Metadata& tables = type.metadata();
  if (SignatureReader(tables.signatureOf(method)).readMethodHeader().genericParameterCount == 0) return;
  const metadata::TokenList ours = tables.genericParamsOf(method);
  const metadata::TokenList theirs = baseTables.genericParamsOf(overridden);
  for (u32 i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    // What a constraint by type implies cannot be known without loading it.
    if (isConstrainedByType(baseTables, theirs[i])) continue;
    const u32 granted = baseTables.genericParam(theirs[i]).flags();
    if ((granted & GenericParamFlags::kNotNullableValueType) != 0) continue;
    if ((tables.genericParam(ours[i]).flags() & kDemands & ~granted) != 0 || isConstrainedByType(tables, ours[i])) {
      refuseType(type, "an override has a constraint that the overridden method has not");
    }
  }
}

void validateMembers(MethodTable* type) {
  const TypeDefinition& definition = type->definition();
  checkShape(definition);
  checkMethods(definition);
  checkStatics(definition);
  if (definition.parameters.empty()) return;
  checkInterfacesAreNamed(definition);
  ConstraintChains chains(definition);
  for (u32 index = 0; index < definition.parameters.size(); ++index) chains.check(index, 0);
  if (!definition.hasVariance) return;
  const VarianceCheck variance(definition);
  variance.checkInterfaces();
  for (const Token method : definition.methods) {
    if ((definition.metadata().methodDef(method).flags() & MethodFlags::kVirtual) != 0) variance.checkMethod(method);
  }
}

}  // namespace hearth
