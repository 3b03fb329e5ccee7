// The processor's division traps where this throws, and LLVM has no way to ask for it. So the checks come first, on
// magnitudes, and only an unsigned division that must succeed is left.
#include "compiler/import/instruction_sets.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "types/field_desc.h"
#include "types/members.h"

namespace hearth {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;

u64 divideTwoWords(u64 lower, u64 upper, u64 divisor) noexcept {
  asm("divq %2" : "+a"(lower), "+d"(upper) : "r"(divisor) : "cc");
  return lower;
}

Value divideUnsigned(Emitter& emitter, Value lower, Value upper, Value divisor) {
  emitter.check(Op::ThrowIf, {emitter.compare(Condition::GeU, upper, divisor)}, routines::kThrowDivisionOverflow);
  if (lower->type == Type::I64) {
    return emitter.call(HEARTH_ROUTINE(divideTwoWords), Type::I64, {lower, upper, divisor}, ir::kPure);
  }
  auto widen = [&](Value word) { return emitter.convert(Op::ZeroExtend, Type::I64, word); };
  Value dividend = emitter.binary(Op::Or, emitter.binary(Op::Shl, widen(upper), emitter.int32(32)), widen(lower));
  return emitter.convert(Op::Truncate, Type::I32, emitter.binary(Op::DivU, dividend, widen(divisor)));
}

Value divideSigned(Emitter& emitter, Value lower, Value upper, Value divisor) {
  const Type type = lower->type;
  const u32 topBit = 8 * ir::sizeOf(type) - 1;
  Value zero = emitter.constant(type, 0);
  // A sign is zero or all ones.
  auto signOf = [&](Value word) { return emitter.binary(Op::Shr, word, emitter.int32(static_cast<i32>(topBit))); };
  auto negateIf = [&](Value sign, Value word) {
    return emitter.binary(Op::Sub, emitter.binary(Op::Xor, word, sign), sign);
  };

  Value dividendSign = signOf(upper);
  Value divisorSign = signOf(divisor);
  Value carry = emitter.select(emitter.compare(Condition::Eq, lower, zero), dividendSign, zero);
  Value upperMagnitude = emitter.binary(Op::Sub, emitter.binary(Op::Xor, upper, dividendSign), carry);
  Value magnitude =
      divideUnsigned(emitter, negateIf(dividendSign, lower), upperMagnitude, negateIf(divisorSign, divisor));

  Value sign = emitter.binary(Op::Xor, dividendSign, divisorSign);
  Value largest = emitter.binary(Op::Sub, emitter.constant(type, static_cast<i64>((u64{1} << topBit) - 1)), sign);
  emitter.check(Op::ThrowIf, {emitter.compare(Condition::GtU, magnitude, largest)}, routines::kThrowDivisionOverflow);
  return negateIf(sign, magnitude);
}

}  // namespace

Operand emitWideDivision(const IntrinsicCall& call, bool isSigned) {
  Emitter& emitter = call.emitter;
  Value lower = call.value(0);
  Value divisor = call.value(2);
  emitter.check(Op::ThrowIf, {emitter.compare(Condition::Eq, divisor, emitter.constant(divisor->type, 0))},
                routines::kThrowDivideByZero);
  Value quotient = (isSigned ? divideSigned : divideUnsigned)(emitter, lower, call.value(1), divisor);
  Value remainder = emitter.binary(Op::Sub, lower, emitter.binary(Op::Mul, quotient, divisor));

  const Shape tuple = call.result();
  const Place place = emitter.temporary(tuple);
  for (const auto& [field, value] : {std::pair("Item1", quotient), std::pair("Item2", remainder)}) {
    emitter.storeScalar(value->type, place.plus(requireField(tuple.type.asMethodTable(), field)->offset()), value);
  }
  return Operand::aggregate(tuple, place, false);
}

}  // namespace hearth
