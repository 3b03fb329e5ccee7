// Folds calls whose arguments are types, tokens or boxes that the importer knows. Generic code tests its type arguments
// this way, so the branches for other types are never read.
#include "compiler/import/arrays.h"
#include "compiler/import/intrinsics.h"
#include "compiler/import/objects.h"
#include "compiler/import/statics.h"
#include "types/casting.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;
using Pending = Operand::Pending;
using Result = std::optional<Operand>;

// What identifies the type that a RuntimeType operand stands for, without making that object.
Value identityOf(Emitter& emitter, const Operand& type) {
  if (type.pending == Pending::TypeOfObject) return emitter.loadConstant(Type::Ptr, type.payload->value(), 0);
  return emitter.typeSymbol(type.describedType());
}

Result compareTypes(const IntrinsicCall& call, Condition condition) {
  Emitter& emitter = call.emitter;
  const Operand& left = call.arguments[0];
  const Operand& right = call.arguments[1];
  auto isKnown = [](const Operand& type) { return type.pending == Pending::TypeOfObject || type.describedType(); };
  if (isKnown(left) && isKnown(right)) {
    Value first = identityOf(emitter, left);
    return Operand::number(emitter.compare(condition, first, identityOf(emitter, right)));
  }
  // A RuntimeType, and null, equal only themselves.
  if (!isKnown(left) && !isKnown(right) && !left.isNull() && !right.isNull()) return std::nullopt;
  Value first = emitter.scalar(materialize(emitter, left));
  return Operand::number(emitter.compare(condition, first, emitter.scalar(materialize(emitter, right))));
}

Result foldAssignability(Emitter& emitter, TypeHandle from, TypeHandle to) {
  if (!from || !to || from.isTypeDesc() || to.isTypeDesc() || from.isOpen() || to.isOpen()) return std::nullopt;
  return emitter.boolean(isInstanceOf(from.asMethodTable(), to));
}

Result foldType(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const std::string_view name = call.name;
  const Operand& self = call.arguments[0];
  if (name == "GetTypeFromHandle" && self.pending == Pending::TypeHandle) return typeObjectOf(self.subject);
  if (name == "op_Equality") return compareTypes(call, Condition::Eq);
  if (name == "op_Inequality") return compareTypes(call, Condition::Ne);

  const TypeHandle type = self.describedType();
  const MethodTable* table = type ? type.asMethodTable() : nullptr;
  if (table == nullptr) return std::nullopt;
  if (name == "get_IsValueType") return emitter.boolean(table->isValueType());
  if (name == "get_IsEnum") return emitter.boolean(table->isEnum());
  if (name == "get_IsPrimitive") return emitter.boolean(table->isPrimitive() && !type.isVoid());
  if (name == "get_IsByRefLike") return emitter.boolean(table->isByRefLike());
  if (name == "get_IsGenericType") return emitter.boolean(table->isGeneric());
  if (name == "get_TypeHandle") return emitToken(emitter, type);
  if (name == "GetGenericTypeDefinition" && table->isGeneric()) return typeObjectOf(table->genericDefinition());
  if (name == "GetEnumUnderlyingType" && table->isEnum()) return typeObjectOf(primitiveType(type.elementType()));
  if (name == "IsAssignableTo") return foldAssignability(emitter, type, call.arguments[1].describedType());
  if (name == "IsAssignableFrom") return foldAssignability(emitter, call.arguments[1].describedType(), type);
  return std::nullopt;
}

bool isPlainBox(const Operand& operand) { return operand.pending == Pending::Box && operand.subject == operand.type; }

Result foldGetType(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (isPlainBox(call.arguments[0])) return typeObjectOf(call.arguments[0].type);
  const Operand object = emitter.coerce(Shape::reference(), materialize(emitter, call.arguments[0]));
  emitter.checkNotNull(object);
  if (MethodTable* exact = object.exactType()) return typeObjectOf(exact);
  return Operand{.kind = Kind::Reference,
                 .pending = Pending::TypeOfObject,
                 .isExact = true,
                 .type = coreType(CoreType::RuntimeType),
                 .payload = emitter.keepOperand(object)};
}

Result foldHasFlag(const IntrinsicCall& call) {
  const Operand& value = call.arguments[0];
  const Operand& flag = call.arguments[1];
  if (!isPlainBox(value) || !isPlainBox(flag) || value.type != flag.type || !flag.payload->isInteger()) {
    return std::nullopt;
  }
  Value both = call.emitter.binary(Op::And, value.payload->value(), flag.payload->value());
  return Operand::number(call.emitter.compare(Condition::Eq, both, flag.payload->value()));
}

Result foldCreateSpan(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  FieldDesc* field = call.arguments[0].field;
  const Shape element = Shape::of(call.typeArgument());
  if (field == nullptr || !field->hasRva() || element.isAggregate() || element.holdsPointers()) return std::nullopt;
  const Shape span = call.result();
  MethodTable* type = span.type.asMethodTable();
  const Place place = emitter.temporary(span);
  emitter.storeScalar(Type::Ptr, place.plus(requireField(type, "_reference")->offset()),
                      emitImageData(emitter, field).base);
  emitter.storeScalar(Type::I32, place.plus(requireField(type, "_length")->offset()),
                      emitter.constant(Type::I32, std::ssize(field->rvaData()) / element.size));
  return Operand::aggregate(span, place, false);
}

Result foldInitializeArray(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const Operand& array = call.arguments[0];
  FieldDesc* field = call.arguments[1].field;
  if (field == nullptr || !field->hasRva() || array.pending != Pending::None || array.exactType() == nullptr) {
    return std::nullopt;
  }
  const Value made = array.value();
  if (made->op != Op::NewArray || !made->operands[1]->isConst() || array.exactType()->hasReferences()) {
    return std::nullopt;
  }
  const i64 bytes = made->operands[1]->imm * made->imm;
  if (bytes < 0 || bytes > std::ssize(field->rvaData())) return std::nullopt;
  Value elements = emitter.addressOf({.base = made, .offset = Array::kVectorDataOffset});
  emitter.emit(Op::Copy, Type::Void, {elements, emitImageData(emitter, field).base, emitter.int64(bytes)});
  return Operand();
}

}  // namespace

Result foldKnownArguments(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments) {
  if (arguments.empty() || !method->owner()->isCoreLib() || !method->isIntrinsic()) return std::nullopt;
  const IntrinsicCall call{emitter, method, method->name(), arguments};
  const std::string_view type = method->owner()->name();
  if (type == "Type") return foldType(call);
  if (type == "Object" && call.name == "GetType") return foldGetType(call);
  if (type == "Enum" && call.name == "HasFlag") return foldHasFlag(call);
  if (type == "RuntimeHelpers" && call.name == "CreateSpan") return foldCreateSpan(call);
  if (type == "RuntimeHelpers" && call.name == "InitializeArray") return foldInitializeArray(call);
  if (type == "ArgumentNullException" && call.name == "ThrowIfNull" && isPlainBox(arguments[0])) return Operand();
  return std::nullopt;
}

}  // namespace hearth
