#include "compiler/stubs/unsafe_accessor.h"

#include <algorithm>

#include "compiler/stubs/stub_methods.h"
#include "metadata/attribute_reader.h"
#include "support/error.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/module.h"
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

class Accessor {
 public:
  Accessor(IlBuilder& il, MethodDesc* method)
      : il_(il), method_(method), metadata_(method->module()->metadata()), declared_(method->signature()) {
    AttributeReader arguments = attributeOf(method->token(), kAttributeName).value();
    kind_ = arguments.read<AccessorKind>();
    isNamed_ = arguments.seekNamedArgument("Name");
    name_ = isNamed_ ? arguments.readString().value_or("") : method->name();

    result_ = actualType(0, declared_.returnType);
    for (const TypeHandle type : declared_.parameters) parameters_.push_back(actualType(parameters_.size() + 1, type));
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
  TypeHandle actualType(u32 position, TypeHandle declared) const {
    auto attribute = attributeOf(metadata_.findParam(method_->token(), position), "UnsafeAccessorTypeAttribute");
    if (!attribute) return declared;
    const TypeHandle actual = typeFromName(attribute->readString().value_or(""), method_->module(), method_);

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

  // Among the methods that the type itself declares. A null `result` matches any.
  MethodDesc* findTarget(MethodTable* type, bool isStatic, std::span<const TypeHandle> parameters,
                         TypeHandle result) const {
    for (u32 index = 0; index < type->methodCount(); ++index) {
      MethodDesc* candidate = type->method(index);
      if (candidate->name() != name_ || candidate->isStatic() != isStatic) continue;
      if (candidate->parameterCount() != parameters.size()) continue;
      if (candidate->instantiation().size() != method_->instantiation().size()) continue;
      if (candidate->isGeneric()) candidate = instantiate(candidate, method_->instantiation());
      const MethodSignature& signature = candidate->signature();
      if (std::ranges::equal(signature.parameters, parameters) && (!result || signature.returnType == result))
        return candidate;
    }
    raise(ErrorKind::MissingMethod, "Method not found: '{}.{}'.", typeName(type), name_);
  }

  void emitConstruction() {
    MethodTable* type = result_.asMethodTable();
    if (isNamed_ || type == nullptr || result_.isVoid() || type->isArray()) raiseMalformed();
    name_ = ".ctor";
    loadArguments(0);
    il_.emit(Opcode::Newobj, findTarget(type, false, parameters_, {}));
  }

  void emitCall(bool isStatic) {
    MethodTable* type = targetType(isStatic);
    MethodDesc* target = findTarget(type, isStatic, std::span(parameters_).subspan(1), result_);
    loadArguments(isStatic ? 1 : 0);
    il_.emit(isStatic || type->isValueType() ? Opcode::Call : Opcode::Callvirt, target);
  }

  void emitFieldAddress(bool isStatic) {
    if (parameters_.size() != 1 || !result_.isByRef()) raiseMalformed();
    MethodTable* type = targetType(isStatic);
    for (FieldDesc& field : type->fields()) {
      if (field.name() != name_ || field.isStatic() != isStatic || field.isLiteral()) continue;
      if (field.type() != result_.element()) continue;
      loadArguments(isStatic ? 1 : 0);
      il_.emit(isStatic ? Opcode::Ldsflda : Opcode::Ldflda, &field);
      return;
    }
    raise(ErrorKind::MissingField, "Field not found: '{}.{}'.", typeName(type), name_);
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
