#include "compiler/import/intrinsics.h"

#include <algorithm>
#include <cstring>

#include "compiler/import/arrays.h"
#include "compiler/import/inliner.h"
#include "compiler/import/instruction_sets.h"
#include "compiler/import/join.h"
#include "compiler/import/objects.h"
#include "compiler/import/vectors.h"
#include "metadata/flags.h"
#include "runtime/code_support.h"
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
using Result = std::optional<Operand>;

bool isBitwiseEquatable(TypeHandle type) {
  const MethodTable* table = type.asMethodTable();
  if (table == nullptr) return false;
  if (table->isPrimitive() || table->isEnum()) return !ir::isFloat(Shape::of(type).memory);
  return table->isCoreLib() && table->hasName("System.Text", "Rune");
}

Operand compareEnums(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const ElementType element = call.typeArgument().elementType();
  if (ir::sizeOf(Shape::of(call.typeArgument()).memory) < sizeof(i32)) {
    return Operand::number(emitter.binary(Op::Sub, call.value(0), call.value(1)));
  }
  const bool isUnsigned = element == ElementType::U4 || element == ElementType::U8 || element == ElementType::U;
  Value greater = emitter.compare(isUnsigned ? Condition::GtU : Condition::Gt, call.value(0), call.value(1));
  Value less = emitter.compare(isUnsigned ? Condition::LtU : Condition::Lt, call.value(0), call.value(1));
  return Operand::number(emitter.binary(Op::Sub, greater, less));
}

Result expandRuntimeHelpers(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (call.name == "GetMethodTable") {
    return Operand::number(emitter.convert(Op::Bitcast, Type::I64, emitMethodTableOf(emitter, call.arguments[0])));
  }
  if (call.name == "IsReferenceOrContainsReferences") {
    return emitter.boolean(call.typeArgument().valueHoldsReferencesOrByRefs());
  }
  if (call.name == "IsBitwiseEquatable") return emitter.boolean(isBitwiseEquatable(call.typeArgument()));
  if (call.name == "IsKnownConstant") return emitter.boolean(false);
  if (call.arguments.empty() || !call.arguments[0].isInteger()) return std::nullopt;
  if (call.name == "EnumEquals") return Operand::number(emitter.compare(Condition::Eq, call.value(0), call.value(1)));
  if (call.name == "EnumCompareTo") return compareEnums(call);
  return std::nullopt;
}

// Compares the length, and then four characters at a time.
Operand equalsLiteral(Emitter& emitter, Value string, std::u16string_view literal) {
  Join join(emitter);
  auto differsUnless = [&](Value condition) {
    ir::Block* next = emitter.newBlock();
    ir::Block* differs = emitter.newBlock();
    emitter.branch(condition, next, differs);
    emitter.setBlock(differs);
    join.add(emitter, emitter.boolean(false));
    emitter.setBlock(next);
  };
  differsUnless(emitter.compare(Condition::Ne, string, emitter.null()));
  Value length = emitter.loadConstant(Type::I32, string, Object::kLengthOffset);
  differsUnless(emitter.compare(Condition::Eq, length, emitter.constant(Type::I32, std::ssize(literal))));

  // The terminating zero rounds one or three characters up to a whole load.
  const std::u16string text = std::u16string(literal) + u'\0';
  const Type chunk = literal.size() <= 2 ? Type::I32 : Type::I64;
  const size_t step = ir::sizeOf(chunk) / sizeof(char16_t);
  Value difference = nullptr;
  for (size_t next = 0; next < literal.size(); next += step) {
    const size_t at = std::min(next, text.size() - step);
    i64 expected = 0;
    std::memcpy(&expected, &text[at], ir::sizeOf(chunk));
    Value actual = emitter.load(chunk, {string, static_cast<i64>(String::kCharsOffset + (at * sizeof(char16_t)))});
    Value bits = emitter.binary(Op::Xor, actual, emitter.constant(chunk, expected));
    difference = difference == nullptr ? bits : emitter.binary(Op::Or, difference, bits);
  }
  join.add(emitter, Operand::number(emitter.compare(Condition::Eq, difference, emitter.constant(chunk, 0))));
  return join.finish(emitter, Shape::scalar(Type::I32));
}

Result expandStringEquals(const IntrinsicCall& call) {
  if (call.arguments.size() != 2 || !call.emitter.favorsSpeed()) return std::nullopt;
  if (!isCoreType(call.method->signature().parameters[0], CoreType::String)) return std::nullopt;
  const size_t known = call.arguments[1].literal.empty() ? 0 : 1;
  if (call.arguments[known].literal.empty()) return std::nullopt;
  if (!call.method->isStatic()) call.emitter.checkNotNull(call.arguments[0]);
  return equalsLiteral(call.emitter, call.value(1 - known), call.arguments[known].literal);
}

Result expandString(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (call.name == "Equals") return expandStringEquals(call);
  if (call.name != "get_Length" && call.name != "get_Chars") return std::nullopt;
  Value length = emitLength(emitter, call.arguments[0]);
  if (call.name == "get_Length") return Operand::number(length);
  const Place first{.base = call.value(0), .offset = String::kCharsOffset, .area = Place::Area::Element};
  return Operand::number(
      emitter.loadScalar(Type::U16, emitIndexed(emitter, first, call.arguments[1], length, sizeof(char16_t))));
}

Result expandSpan(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (call.name != "get_Length" && call.name != "get_Item") return std::nullopt;
  MethodTable* span = call.method->owner();
  Place lengthField = call.pointee(0).plus(requireField(span, "_length")->offset());
  Value length = emitter.loadScalar(Type::I32, lengthField);
  if (call.name == "get_Length") return Operand::number(length);
  Value first = emitter.loadScalar(Type::Ptr, call.pointee(0).plus(requireField(span, "_reference")->offset()));
  const u32 size = span->instantiation()[0].valueSize();
  return Operand::byRef(emitIndexed(emitter, {.base = first}, call.arguments[1], length, size));
}

Result expandMemoryMarshal(const IntrinsicCall& call) {
  if (call.name != "GetArrayDataReference" || !call.method->isGeneric()) return std::nullopt;
  call.emitter.checkNotNull(call.arguments[0]);
  return Operand::byRef({.base = call.value(0), .offset = Array::kVectorDataOffset});
}

Result expandArray(const IntrinsicCall& call) {
  if (call.name != "GetLength" || !call.value(1)->isConst()) return std::nullopt;
  const TypeHandle type = call.arguments[0].type;
  if (!type || !type.isArray()) return std::nullopt;
  const u32 rank = type.asMethodTable()->rank();
  const auto dimension = static_cast<u32>(call.value(1)->imm);
  if (dimension >= rank) return std::nullopt;
  if (rank == 1) return Operand::number(emitLength(call.emitter, call.arguments[0]));
  call.emitter.checkNotNull(call.arguments[0]);
  return Operand::number(emitDimensionLength(call.emitter, call.value(0), dimension));
}

Result expandGc(const IntrinsicCall& call) {
  if (call.name != "KeepAlive") return std::nullopt;
  call.emitter.emit(Op::KeepAlive, Type::Void, {call.value(0)});
  return Operand();
}

// A signal stops a thread, so nothing has to poll.
Result expandThread(const IntrinsicCall& call) { return call.name == "FastPollGC" ? Result(Operand()) : std::nullopt; }

// Callers drop the result: on dotnet the call only keeps the next one from being inlined.
Result expandStubHelpers(const IntrinsicCall& call) {
  return call.name == "NextCallReturnAddress" ? Result(call.emitter.zeroOf(call.result())) : std::nullopt;
}

Result expandActivator(const IntrinsicCall& call) {
  if (call.name != "CreateInstance" || !call.method->isGeneric()) return std::nullopt;
  const TypeHandle type = call.typeArgument();
  MethodTable* table = type.asMethodTable();
  if (table == nullptr) return std::nullopt;
  MethodDesc* constructor = table->defaultConstructor();
  if (table->isValueType()) return constructor == nullptr ? Result(call.emitter.zeroOf(call.result())) : std::nullopt;
  if (constructor == nullptr || table->isAbstract() || table->hasFinalizer() || !call.emitter.favorsSpeed() ||
      (constructor->attributes() & metadata::MemberAccess::kMask) != metadata::MemberAccess::kPublic) {
    return std::nullopt;
  }
  // What a constructor throws would have to be wrapped.
  return tryConstructWithoutThrowing(call.emitter, constructor);
}

using Expander = Result (*)(const IntrinsicCall&);

Expander expanderFor(MethodDesc* method) {
  static const auto* const byTypeName = new std::unordered_map<std::string_view, Expander>{
      {"Activator", expandActivator},
      {"Array", expandArray},
      {"BinaryPrimitives", expandBitOperations},
      {"BitOperations", expandBitOperations},
      {"Double", expandMath},
      {"GC", expandGc},
      {"Interlocked", expandInterlocked},
      {"Math", expandMath},
      {"MathF", expandMath},
      {"MemoryMarshal", expandMemoryMarshal},
      {"ReadOnlySpan`1", expandSpan},
      {"RuntimeHelpers", expandRuntimeHelpers},
      {"Single", expandMath},
      {"Span`1", expandSpan},
      {"SpanHelpers", expandSpanHelpers},
      {"String", expandString},
      {"StubHelpers", expandStubHelpers},
      {"Thread", expandThread},
      {"Unsafe", expandUnsafe},
      {"Volatile", expandVolatile},
  };
  const MethodTable* type = method->owner();
  if (const auto found = byTypeName->find(type->name()); found != byTypeName->end()) return found->second;
  if (type->name().starts_with("Vector")) return expandVector;
  if (!method->isIntrinsic()) return nullptr;
  while (const MethodTable* outer = type->enclosingType()) type = outer;
  const std::string_view space = type->nameSpace();
  if (!space.starts_with("System.Runtime.Intrinsics.")) return nullptr;
  return space.ends_with("X86") || method->name() == "get_IsSupported" ? expandInstructionSet : nullptr;
}

}  // namespace

TypeHandle IntrinsicCall::typeArgument(size_t index) const { return method->instantiation()[index]; }

Shape IntrinsicCall::result() const { return Shape::of(method->signature().returnType); }

Result expandIntrinsic(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments) {
  if (!method->owner()->isCoreLib() || method->kind() == MethodKind::Dynamic) return std::nullopt;
  const Expander expander = expanderFor(method);
  return expander != nullptr ? expander({emitter, method, method->name(), arguments}) : std::nullopt;
}

}  // namespace hearth
