// Unsafe, Volatile, Interlocked, and the block instructions.
#include "compiler/import/arithmetic.h"
#include "compiler/import/intrinsics.h"
#include "compiler/import/objects.h"
#include "runtime/code_support.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using il::Opcode;
using ir::Op;
using ir::Type;
using ir::Value;
using Result = std::optional<Operand>;

// The same address, to be read as any type.
Operand untyped(Emitter& emitter, const Operand& pointer) { return advanced(emitter, pointer, emitter.int64(0)); }

Operand movePointer(const IntrinsicCall& call, bool isBackward, i64 scale) {
  Emitter& emitter = call.emitter;
  Value bytes = emitter.binary(Op::Mul, emitter.scalarAs(Type::I64, call.arguments[1]),
                               emitter.int64(isBackward ? -scale : scale));
  return emitter.coerce(call.result(), advanced(emitter, call.arguments[0], bytes));
}

Result bitCast(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const Shape from = Shape::of(call.typeArgument(0));
  const Shape to = call.result();
  if (from.size != to.size || !from.type || !to.type || !from.type.isValueType() || !to.type.isValueType()) {
    return std::nullopt;
  }
  const Operand& value = call.arguments[0];
  if (from.kind == Kind::Vector && to.kind == Kind::Vector) return Emitter::operandOf(to, value.value());
  if (from.isAggregate() || to.isAggregate()) return emitter.loadValue(to, emitter.inMemory(value));
  if (from.kind == to.kind) return emitter.coerce(to, value);
  return Operand::number(emitter.convert(Op::Bitcast, to.memory, value.value()));
}

Result comparePointers(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  auto test = [&](Opcode opcode) {
    return Operand::number(emitComparison(emitter, opcode, call.arguments[0], call.arguments[1]));
  };
  if (call.name == "AreSame") return test(Opcode::Ceq);
  if (call.name == "IsAddressGreaterThan") return test(Opcode::CgtUn);
  if (call.name == "IsAddressLessThan") return test(Opcode::CltUn);
  if (call.name == "IsAddressGreaterThanOrEqualTo") return test(Opcode::BgeUn);
  if (call.name == "IsAddressLessThanOrEqualTo") return test(Opcode::BleUn);
  if (call.name == "IsNullRef")
    return Operand::number(emitter.compare(ir::Condition::Eq, call.value(0), emitter.null()));
  if (call.name == "ByteOffset") return emitBinary(emitter, Opcode::Sub, call.arguments[1], call.arguments[0]);
  return std::nullopt;
}

Result accessMemory(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  auto place = [&](size_t index) { return untyped(emitter, call.arguments[index]).place; };
  if (call.name.starts_with("CopyBlock")) {
    emitCopyBlock(emitter, call.arguments[0], call.arguments[1], call.arguments[2]);
  } else if (call.name.starts_with("InitBlock")) {
    emitFillBlock(emitter, call.arguments[0], call.arguments[1], call.arguments[2]);
  } else if (call.name == "Read" || call.name == "ReadUnaligned") {
    return emitter.loadValue(call.result(), place(0));
  } else if (call.name == "Write" || call.name == "WriteUnaligned") {
    emitter.storeValue(Shape::of(call.typeArgument()), place(0), emitter.owned(call.arguments[1]));
  } else if (call.name == "Copy") {
    const Shape shape = Shape::of(call.typeArgument());
    emitter.storeValue(shape, place(0), emitter.owned(emitter.loadValue(shape, place(1))));
  } else if (call.name != "SkipInit") {
    return std::nullopt;
  }
  return Operand();
}

Value blockSize(Emitter& emitter, const Operand& size) { return emitConversion(emitter, Opcode::ConvU, size).value(); }

// The C library does the work, and a fault in there would not become an exception.
Value blockAddress(Emitter& emitter, const Operand& pointer, Value bytes) {
  constexpr i64 kNullPageSize = 4096;
  Value address = emitter.scalarAs(Type::Ptr, pointer);
  if (address->has(ir::kNonNull)) return address;
  Value isMapped = emitter.compare(ir::Condition::GeU, emitter.convert(Op::Bitcast, Type::I64, address),
                                   emitter.int64(kNullPageSize));
  emitter.unless(isMapped, [&] {
    emitter.check(Op::ThrowIf, {emitter.compare(ir::Condition::Ne, bytes, emitter.int64(0))},
                  routines::kThrowNullReference);
  });
  return address;
}

}  // namespace

void emitCopyBlock(Emitter& emitter, const Operand& to, const Operand& from, const Operand& size) {
  Value bytes = blockSize(emitter, size);
  Value destination = blockAddress(emitter, to, bytes);
  emitter.emit(Op::Copy, Type::Void, {destination, blockAddress(emitter, from, bytes), bytes}, 1);
}

void emitFillBlock(Emitter& emitter, const Operand& to, const Operand& byte, const Operand& size) {
  Value bytes = blockSize(emitter, size);
  emitter.emit(Op::Fill, Type::Void, {blockAddress(emitter, to, bytes), emitter.scalarAs(Type::I32, byte), bytes});
}

// As operations, these become a few moves wherever the optimizer learns the length.
Result expandSpanHelpers(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const std::span<const Operand> arguments = call.arguments;
  if (call.name == "Memmove") {
    emitCopyBlock(emitter, arguments[0], arguments[1], arguments[2]);
  } else if (call.name == "ClearWithoutReferences") {
    emitFillBlock(emitter, arguments[0], Operand::number(emitter.int32(0)), arguments[1]);
  } else {
    return std::nullopt;
  }
  return Operand();
}

Result expandUnsafe(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const std::string_view name = call.name;
  if (name == "As" && call.method->instantiation().size() == 1) {
    // Only what is certain about the object survives.
    const Operand& object = call.arguments[0];
    return object.isExact ? object : Operand::reference(object.value());
  }
  if (name == "As" || name == "AsRef") return untyped(emitter, call.arguments[0]);
  if (name == "AsPointer") return emitter.coerce(call.result(), call.arguments[0]);
  if (name == "NullRef") return emitter.zeroOf(call.result());
  if (name == "SizeOf") return Operand::number(emitter.constant(Type::I32, call.typeArgument().valueSize()));
  if (name == "Add" || name == "Subtract")
    return movePointer(call, name == "Subtract", call.typeArgument().valueSize());
  if (name == "AddByteOffset" || name == "SubtractByteOffset") return movePointer(call, name.starts_with("Sub"), 1);
  if (name == "BitCast") return bitCast(call);
  if (name == "Unbox") return emitUnbox(emitter, call.arguments[0], call.typeArgument());
  if (Result compared = comparePointers(call)) return compared;
  return accessMemory(call);
}

Result expandVolatile(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (call.name == "ReadBarrier" || call.name == "WriteBarrier") {
    emitter.emit(Op::Fence, Type::Void, {}, 0);
    return Operand();
  }
  if (call.name != "Read" && call.name != "Write") return std::nullopt;
  Place place = call.pointee(0);
  place.flags = ir::kVolatile;
  if (call.name == "Read") return emitter.loadValue(call.result(), place);
  emitter.storeValue(Shape::of(call.method->signature().parameters[1]), place, call.arguments[1]);
  return Operand();
}

Result expandInterlocked(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  if (call.name == "MemoryBarrier") {
    emitter.emit(Op::Fence, Type::Void, {}, 1);
    return Operand();
  }
  const bool compares = call.name == "CompareExchange";
  if (!compares && call.name != "Exchange" && call.name != "ExchangeAdd") return std::nullopt;
  const Shape shape = call.result();
  if (shape.isAggregate() || ir::isFloat(shape.memory)) return std::nullopt;

  Place place = call.pointee(0);
  emitter.checkNotNull(place);
  Value address = emitter.addressOf(place);
  const Type type = ir::widened(shape.memory);
  Value old = compares
                  ? emitter.emit(Op::CompareExchange, type, {address, call.value(2), call.value(1)})
                  : emitter.emit(call.name == "Exchange" ? Op::Exchange : Op::FetchAdd, type, {address, call.value(1)});
  old->memory = shape.memory;
  if (shape.kind == Kind::Reference) emitter.barrier(place, call.value(1));
  return Emitter::operandOf(shape, old);
}

}  // namespace hearth
