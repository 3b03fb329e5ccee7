#include "compiler/stubs/unsafe_accessor.h"

#include <algorithm>

#include "compiler/stubs/stub_methods.h"
#include "metadata/attribute_reader.h"
#include "metadata/blob_writer.h"
#include "support/error.h"
#include "types/constraints.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/signature_comparer.h"
#include "types/type_desc.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::stubs {
namespace {

using il::Opcode;
using metadata::AttributeReader;

constexpr std::string_view kAttributeNamespace = "System.Runtime.CompilerServices";
constexpr std::string_view kAttributeName = "UnsafeAccessorAttribute";

enum class AccessorKind : i32 { Constructor, Method, StaticMethod, Field, StaticField };

[[noreturn]] void raiseMalformed() { raise(ErrorKind::BadImageFormat, "Invalid usage of UnsafeAccessorAttribute."); }

std::string nameOf(const MethodTable* type) { return definitionName(type->module(), type->token()); }

// Generic parameters are compared by position, so that T of an accessor matches T of its target and nothing else.
bool haveSameShape(TypeHandle left, TypeHandle right) {
  if (!left.isOpen() || !right.isOpen()) return left == right;
  if (left.elementType() != right.elementType()) return false;
  if (left.isGenericParameter()) return left.asTypeDesc()->index() == right.asTypeDesc()->index();
  if (left.isFunctionPointer()) {
    const MethodSignature& first = left.asTypeDesc()->signature();
    const MethodSignature& second = right.asTypeDesc()->signature();
    return haveSameShape(first.returnType, second.returnType) &&
           std::ranges::equal(first.parameters, second.parameters, haveSameShape);
  }
  if (left.isTypeDesc()) return haveSameShape(left.element(), right.element());
  const MethodTable* first = left.asMethodTable();
  const MethodTable* second = right.asMethodTable();
  if (first->isArray()) return first->rank() == second->rank() && haveSameShape(left.element(), right.element());
  return first->hasSameDefinition(second) &&
         std::ranges::equal(first->instantiation(), second->instantiation(), haveSameShape);
}

// A type of a method's signature with its modifiers, as the signature of a field. Position 0 is the result.
metadata::BlobWriter typeAt(const MethodDesc* method, u32 position) {
  metadata::SignatureReader reader(method->signatureBlob());
  reader.readMethodHeader();
  for (; position > 0; --position) reader.skipType();
  metadata::BlobWriter field;
  field.writeByte(static_cast<u8>(metadata::SignatureKind::Field));
  field.writeBytes(reader.readTypeBlob());
  return field;
}

class Accessor {
 public:
  Accessor(IlBuilder& il, MethodDesc* method)
      : il_(il), method_(method), metadata_(method->module()->metadata()), declared_(method->signature()) {
    AttributeReader arguments = attributeOf(method->token(), kAttributeName).value();
    kind_ = arguments.read<AccessorKind>();
    isNamed_ = arguments.seekNamedArgument("Name");
    name_ = isNamed_ ? arguments.readString().value_or("") : method->name();

    result_ = actualType(method, 0);
    for (u32 position = 1; position <= declared_.parameters.size(); ++position) {
      parameters_.push_back(actualType(method, position));
    }
  }

  void emit() {
    if (!method_->isStatic()) raiseMalformed();
    switch (kind_) {
      case AccessorKind::Constructor: emitConstruction(); break;
      case AccessorKind::Method:
      case AccessorKind::StaticMethod: emitCall(kind_ == AccessorKind::StaticMethod); break;
      case AccessorKind::Field:
      case AccessorKind::StaticField: emitFieldAddress(kind_ == AccessorKind::StaticField); break;
      default: raiseMalformed();
    }
    il_.emit(Opcode::Ret);
  }

 private:
  std::optional<AttributeReader> attributeOf(metadata::Token parent, std::string_view name) const {
    const metadata::Token attribute = parent == 0 ? 0 : metadata_.findAttribute(parent, kAttributeNamespace, name);
    if (attribute == 0) return std::nullopt;
    return AttributeReader::afterProlog(metadata_.customAttribute(attribute).value());
  }

  // What [UnsafeAccessorType] puts in place of `object`, `ref object` or `void*`. Position 0 is the result.
  TypeHandle actualType(MethodDesc* accessor, u32 position) const {
    const MethodSignature& signature = accessor->signature();
    const TypeHandle declared = position == 0 ? signature.returnType : signature.parameters[position - 1];
    auto attribute = attributeOf(metadata_.findParam(method_->token(), position), "UnsafeAccessorTypeAttribute");
    if (!attribute) return declared;
    const TypeHandle actual = typeFromName(attribute->readString().value_or(""), method_->module(), accessor);

    const bool isUnsafeResult = position == 0 && actual.isByRef();
    if (isUnsafeResult || (actual.isByRef() ? actual.element() : actual).isValueType()) {
      raise(ErrorKind::NotSupported, "Invalid usage of UnsafeAccessorTypeAttribute.");
    }
    if (actual.isByRef() != declared.isByRef() || actual.isPointer() != declared.isPointer() ||
        declared.isValueType()) {
      raise(ErrorKind::BadImageFormat, "Invalid usage of UnsafeAccessorTypeAttribute.");
    }
    return actual;
  }

  TypeHandle typicalType(u32 position) const { return actualType(method_->typicalDefinition(), position); }

  // The type of the first parameter, which only tells where to look if the member is static.
  MethodTable* targetType(bool isStatic) const {
    if (parameters_.empty()) raiseMalformed();
    const TypeHandle first = parameters_[0];
    MethodTable* type = (first.isByRef() ? first.element() : first).asMethodTable();
    if (type == nullptr || type->isArray() || (!isStatic && first.isValueType())) raiseMalformed();
    return type;
  }

  void loadArguments(u32 first) {
    for (u32 index = first; index < parameters_.size(); ++index) {
      const TypeHandle actual = parameters_[index];
      il_.loadArgument(index);
      if (actual == declared_.parameters[index] || actual.isPointer()) continue;
      if (!actual.isByRef()) {
        il_.emit(Opcode::Castclass, actual);
      } else if ((metadata_.param(metadata_.findParam(method_->token(), index + 1)).flags() &
                  metadata::ParamFlags::kOut) == 0) {
        il_.emit(Opcode::Dup).emit(Opcode::LdindRef).emit(Opcode::Castclass, actual.element()).emit(Opcode::Pop);
      }
    }
  }

  // Calls `matches(ours, theirs)` for the positions that the two signatures have in common, until it returns false.
  template <typename Predicate>
  bool allPositions(Predicate matches) const {
    const u32 skipped = kind_ == AccessorKind::Constructor ? 0 : 1;
    for (u32 position = 1 + skipped; position <= parameters_.size(); ++position) {
      if (!matches(position, position - skipped)) return false;
    }
    return kind_ == AccessorKind::Constructor || matches(0, 0);
  }

  bool hasSameTypes(MethodDesc* candidate) const {
    const MethodSignature& signature = candidate->typicalDefinition()->signature();
    return allPositions([&](u32 ours, u32 theirs) {
      return haveSameShape(typicalType(ours), theirs == 0 ? signature.returnType : signature.parameters[theirs - 1]);
    });
  }

  bool hasSameModifiers(const MethodDesc* candidate) const {
    return allPositions([&](u32 ours, u32 theirs) {
      const bool isByName =
          (ours == 0 ? result_ != declared_.returnType : parameters_[ours - 1] != declared_.parameters[ours - 1]);
      return isByName || signaturesMatch(typeAt(method_, ours).bytes(), {method_->module()},
                                         typeAt(candidate, theirs).bytes(), {candidate->module()});
    });
  }

  // Every instantiation of the accessor must be valid for the target.
  void checkConstraints(const MethodDesc* target) const {
    const MethodDesc* typical = method_->typicalDefinition();
    for (size_t i = 0; i < target->instantiation().size(); ++i) {
      if (!satisfiesConstraints(target->instantiation()[i].asTypeDesc(), typical->instantiation()[i],
                                {typicalOwnerArguments(), typical->instantiation()})) {
        raise(ErrorKind::InvalidProgram, "Generic method constraints do not match.");
      }
    }
  }

  Instantiation typicalOwnerArguments() const {
    const TypeHandle first = typicalType(1);
    const MethodTable* owner = (first.isByRef() ? first.element() : first).asMethodTable();
    if (owner == nullptr) raiseMalformed();
    return owner->instantiation();
  }

  // Among the methods that the type itself declares. Modifiers count only where they tell overloads apart.
  MethodDesc* findTarget(MethodTable* type, bool isStatic, size_t parameterCount) const {
    std::vector<MethodDesc*> found;
    for (u32 index = 0; index < type->methodCount(); ++index) {
      MethodDesc* candidate = type->method(index);
      if (candidate->name() == name_ && candidate->isStatic() == isStatic &&
          candidate->parameterCount() == parameterCount &&
          candidate->instantiation().size() == method_->instantiation().size() && hasSameTypes(candidate)) {
        found.push_back(candidate);
      }
    }
    if (found.empty()) raise(ErrorKind::MissingMethod, "Method not found: '{}.{}'.", nameOf(type), name_);
    if (found.size() > 1) std::erase_if(found, [&](const MethodDesc* each) { return !hasSameModifiers(each); });
    if (found.size() != 1) raise(ErrorKind::AmbiguousMatch, "Ambiguity in binding of UnsafeAccessorAttribute.");
    checkConstraints(found[0]);
    MethodDesc* target = found[0]->isGeneric() ? instantiate(found[0], method_->instantiation()) : found[0];
    // The same position can stand for different types, if the accessor's class orders its parameters otherwise.
    if (!std::ranges::equal(target->signature().parameters, std::span(parameters_).last(parameterCount))) {
      raise(ErrorKind::MissingMethod, "Method not found: '{}.{}'.", nameOf(type), name_);
    }
    return target;
  }

  void emitConstruction() {
    MethodTable* type = result_.asMethodTable();
    if (isNamed_ || type == nullptr || result_.isVoid() || type->isArray()) raiseMalformed();
    name_ = ".ctor";
    loadArguments(0);
    il_.emit(Opcode::Newobj, findTarget(type, false, parameters_.size()));
  }

  void emitCall(bool isStatic) {
    MethodTable* type = targetType(isStatic);
    MethodDesc* target = findTarget(type, isStatic, parameters_.size() - 1);
    loadArguments(isStatic ? 1 : 0);
    il_.emit(isStatic || type->isValueType() ? Opcode::Call : Opcode::Callvirt, target);
  }

  void emitFieldAddress(bool isStatic) {
    if (parameters_.size() != 1 || !result_.isByRef()) raiseMalformed();
    MethodTable* type = targetType(isStatic);
    for (FieldDesc& field : type->fields()) {
      if (field.name() != name_ || field.isStatic() != isStatic || field.isLiteral()) continue;
      const TypeHandle typical = type->genericDefinition()->fieldByToken(field.token())->type();
      if (field.type() != result_.element() || !haveSameShape(typicalType(0).element(), typical)) continue;
      loadArguments(isStatic ? 1 : 0);
      il_.emit(isStatic ? Opcode::Ldsflda : Opcode::Ldflda, &field);
      return;
    }
    raise(ErrorKind::MissingField, "Field not found: '{}.{}'.", nameOf(type), name_);
  }

  IlBuilder& il_;
  MethodDesc* method_;
  const metadata::Metadata& metadata_;
  const MethodSignature& declared_;
  AccessorKind kind_;
  bool isNamed_;
  std::string_view name_;
  TypeHandle result_;
  std::vector<TypeHandle> parameters_;
};

}  // namespace

bool isUnsafeAccessor(MethodDesc* method) {
  return !method->hasBody() && !method->isAbstract() && method->hasAttribute(kAttributeNamespace, kAttributeName);
}

void emitUnsafeAccessor(IlBuilder& il, MethodDesc* accessor) { Accessor(il, accessor).emit(); }

}  // namespace hearth::stubs
