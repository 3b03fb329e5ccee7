#include "compiler/import/arithmetic.h"

#include <cmath>
#include <limits>
#include <optional>

#include "compiler/il/instruction.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"

namespace hearth {
namespace {

using il::Opcode;
using ir::Condition;
using ir::Op;
using ir::Overflow;
using ir::Type;
using ir::Value;

struct BinaryRule {
  Op op;
  std::optional<Overflow> overflow = std::nullopt;
};

BinaryRule ruleOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add: return {Op::Add};
    case Opcode::Sub: return {Op::Sub};
    case Opcode::Mul: return {Op::Mul};
    case Opcode::Div: return {Op::Div};
    case Opcode::DivUn: return {Op::DivU};
    case Opcode::Rem: return {Op::Rem};
    case Opcode::RemUn: return {Op::RemU};
    case Opcode::And: return {Op::And};
    case Opcode::Or: return {Op::Or};
    case Opcode::Xor: return {Op::Xor};
    case Opcode::Shl: return {Op::Shl};
    case Opcode::Shr: return {Op::Shr};
    case Opcode::ShrUn: return {Op::ShrU};
    case Opcode::AddOvf: return {Op::Add, Overflow::Add};
    case Opcode::AddOvfUn: return {Op::Add, Overflow::AddU};
    case Opcode::SubOvf: return {Op::Sub, Overflow::Sub};
    case Opcode::SubOvfUn: return {Op::Sub, Overflow::SubU};
    case Opcode::MulOvf: return {Op::Mul, Overflow::Mul};
    default: return {Op::Mul, Overflow::MulU};
  }
}

Condition conditionOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::Beq:
    case Opcode::Ceq: return Condition::Eq;
    case Opcode::BneUn: return Condition::Ne;
    case Opcode::Bge: return Condition::Ge;
    case Opcode::Ble: return Condition::Le;
    case Opcode::Bgt:
    case Opcode::Cgt: return Condition::Gt;
    case Opcode::Blt:
    case Opcode::Clt: return Condition::Lt;
    case Opcode::BgeUn: return Condition::GeU;
    case Opcode::BleUn: return Condition::LeU;
    case Opcode::BgtUn:
    case Opcode::CgtUn: return Condition::GtU;
    default: return Condition::LtU;
  }
}

// The type in which two numbers or pointers meet.
Type commonType(const Operand& left, const Operand& right) {
  if (left.isFloat() != right.isFloat()) il::refuse("a float and an integer are combined");
  if (left.isFloat()) return left.kind == Kind::Float32 && right.kind == Kind::Float32 ? Type::F32 : Type::F64;
  return left.kind == Kind::Int32 && right.kind == Kind::Int32 ? Type::I32 : Type::I64;
}

Value widen(Emitter& emitter, Type type, const Operand& operand, bool isUnsigned) {
  if (isUnsigned && type == Type::I64 && operand.kind == Kind::Int32) {
    return emitter.convert(Op::ZeroExtend, Type::I64, operand.value());
  }
  return emitter.scalarAs(type, operand);
}

double remainderOfDoubles(double left, double right) noexcept { return std::fmod(left, right); }
float remainderOfFloats(float left, float right) noexcept { return std::fmod(left, right); }

Value floatBinary(Emitter& emitter, const BinaryRule& rule, Value left, Value right) {
  if (rule.op == Op::Rem) {
    const Routine routine =
        left->type == Type::F32 ? HEARTH_ROUTINE(remainderOfFloats) : HEARTH_ROUTINE(remainderOfDoubles);
    return emitter.call(routine, left->type, {left, right}, ir::kPure);
  }
  if (rule.overflow || rule.op > Op::Div) il::refuse("an integer operation on floats");
  return emitter.binary(rule.op, left, right);
}

void checkDivision(Emitter& emitter, Op op, Value left, Value right) {
  const Type type = left->type;
  emitter.check(Op::ThrowIf, {emitter.compare(Condition::Eq, right, emitter.constant(type, 0))},
                routines::kThrowDivideByZero);
  if (op == Op::DivU || op == Op::RemU || (right->isConst() && right->imm != -1)) return;
  const i64 smallest = type == Type::I32 ? std::numeric_limits<i32>::min() : std::numeric_limits<i64>::min();
  Value isSmallest = emitter.compare(Condition::Eq, left, emitter.constant(type, smallest));
  Value isMinusOne = emitter.compare(Condition::Eq, right, emitter.constant(type, -1));
  emitter.check(Op::ThrowIf, {emitter.binary(Op::And, isMinusOne, isSmallest)}, routines::kThrowDivisionOverflow);
}

struct Conversion {
  Type to = Type::Void;
  bool isUnsignedResult = false;
  bool isChecked = false;
  bool isUnsignedSource = false;
};

Conversion conversionOf(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case ConvI1: return {Type::I8};
    case ConvU1: return {Type::U8, true};
    case ConvI2: return {Type::I16};
    case ConvU2: return {Type::U16, true};
    case ConvI4: return {Type::I32};
    case ConvU4: return {Type::I32, true};
    case ConvI:
    case ConvI8: return {Type::I64};
    case ConvU:
    case ConvU8: return {Type::I64, true};
    case ConvR4: return {Type::F32};
    case ConvR8: return {Type::F64};
    case ConvOvfI1: return {Type::I8, false, true};
    case ConvOvfU1: return {Type::U8, true, true};
    case ConvOvfI2: return {Type::I16, false, true};
    case ConvOvfU2: return {Type::U16, true, true};
    case ConvOvfI4: return {Type::I32, false, true};
    case ConvOvfU4: return {Type::I32, true, true};
    case ConvOvfI:
    case ConvOvfI8: return {Type::I64, false, true};
    case ConvOvfU:
    case ConvOvfU8: return {Type::I64, true, true};
    case ConvOvfI1Un: return {Type::I8, false, true, true};
    case ConvOvfU1Un: return {Type::U8, true, true, true};
    case ConvOvfI2Un: return {Type::I16, false, true, true};
    case ConvOvfU2Un: return {Type::U16, true, true, true};
    case ConvOvfI4Un: return {Type::I32, false, true, true};
    case ConvOvfU4Un: return {Type::I32, true, true, true};
    case ConvOvfIUn:
    case ConvOvfI8Un: return {Type::I64, false, true, true};
    case ConvOvfUUn:
    case ConvOvfU8Un: return {Type::I64, true, true, true};
    default: return {};
  }
}

// The result holds the values below 2^this.
int magnitudeBits(const Conversion& conversion) {
  return static_cast<int>(ir::sizeOf(conversion.to) * 8) - (conversion.isUnsignedResult ? 0 : 1);
}

void overflowIf(Emitter& emitter, Condition condition, Value left, Value right) {
  emitter.check(Op::ThrowIf, {emitter.compare(condition, left, right)}, routines::kThrowOverflow);
}

void checkFloatRange(Emitter& emitter, const Conversion& conversion, Value value) {
  const double limit = std::ldexp(1.0, magnitudeBits(conversion));
  const double below = conversion.isUnsignedResult ? -1 : std::min(-limit - 1, std::nextafter(-limit, -2 * limit));
  overflowIf(emitter, Condition::GeU, value, emitter.floating(Type::F64, limit));
  overflowIf(emitter, Condition::LeU, value, emitter.floating(Type::F64, below));
}

void checkIntegerRange(Emitter& emitter, const Conversion& conversion, Value value) {
  const int bits = magnitudeBits(conversion);
  if (conversion.isUnsignedSource || conversion.isUnsignedResult) {
    // A negative source compares as one that is too large.
    const int allowed = conversion.isUnsignedSource ? bits : std::min(bits, 63);
    if (allowed < 64) overflowIf(emitter, Condition::GeU, value, emitter.int64(static_cast<i64>(u64{1} << allowed)));
  } else if (bits < 63) {
    Value shifted = emitter.binary(Op::Add, value, emitter.int64(i64{1} << bits));
    overflowIf(emitter, Condition::GeU, shifted, emitter.int64(i64{2} << bits));
  }
}

Value toInteger(Emitter& emitter, const Conversion& conversion, const Operand& operand) {
  const Type result = ir::widened(conversion.to);
  if (operand.isFloat()) {
    if (conversion.isChecked) checkFloatRange(emitter, conversion, emitter.scalarAs(Type::F64, operand));
    const bool isUnsigned = conversion.isUnsignedResult && result == conversion.to;
    return emitter.convert(isUnsigned ? Op::FloatToUInt : Op::FloatToInt, result, operand.value());
  }
  if (conversion.isChecked) {
    checkIntegerRange(emitter, conversion, widen(emitter, Type::I64, operand, conversion.isUnsignedSource));
  }
  return widen(emitter, result, operand, conversion.isUnsignedResult || conversion.isUnsignedSource);
}

}  // namespace

Operand advanced(Emitter& emitter, const Operand& byRef, Value bytes) {
  Place place = emitter.pointee(byRef);
  if (place.area == Place::Area::Fields || place.area == Place::Area::Element) place.area = Place::Area::Anywhere;
  place.alias = 0;
  place.flags = 0;
  if (bytes->isConst() && bytes->imm == 0) return Operand::byRef(place);
  const bool isSmall = bytes->isConst() && bytes->imm == static_cast<i16>(bytes->imm);
  if (isSmall && place.check == Place::NullCheck::Done) return Operand::byRef(place.plus(bytes->imm));
  place.base = emitter.offset(emitter.addressOf(place), bytes);
  place.offset = 0;
  if (place.check != Place::NullCheck::Done) place.check = Place::NullCheck::ByFault;
  return Operand::byRef(place);
}

Operand emitBinary(Emitter& emitter, Opcode opcode, const Operand& left, const Operand& right) {
  const BinaryRule rule = ruleOf(opcode);
  const Op op = rule.op;
  if (op == Op::Shl || op == Op::Shr || op == Op::ShrU) {
    if (!left.isInteger()) il::refuse("only integers shift");
    return Operand::number(emitter.binary(op, left.value(), emitter.scalarAs(Type::I32, right)));
  }
  auto isPointer = [](const Operand& operand) {
    return operand.kind == Kind::ByRef || operand.kind == Kind::Reference;
  };
  if (op == Op::Add && left.isInteger() && isPointer(right)) return emitBinary(emitter, opcode, right, left);

  const bool isUnsigned = opcode == Opcode::AddOvfUn || opcode == Opcode::SubOvfUn || opcode == Opcode::MulOvfUn;
  const Type type = commonType(left, right);
  Value second = widen(emitter, type, right, isUnsigned);
  const bool movesPointer = (op == Op::Add || op == Op::Sub) && isPointer(left) && right.isInteger();
  Value first = movesPointer && !rule.overflow ? nullptr : widen(emitter, type, left, isUnsigned);
  if (ir::isFloat(type)) return Operand::number(floatBinary(emitter, rule, first, second));

  if (op >= Op::Div && op <= Op::RemU) checkDivision(emitter, op, first, second);
  if (rule.overflow) {
    Value overflows = emitter.emit(Op::Overflows, Type::I32, {first, second}, static_cast<i64>(*rule.overflow));
    emitter.check(Op::ThrowIf, {overflows}, routines::kThrowOverflow);
  }
  if (!movesPointer) return Operand::number(emitter.binary(op, first, second));
  return advanced(emitter, left, op == Op::Add ? second : emitter.binary(Op::Sub, emitter.int64(0), second));
}

Operand emitUnary(Emitter& emitter, Opcode opcode, const Operand& operand) {
  const Type type = commonType(operand, operand);
  Value value = emitter.scalarAs(type, operand);
  if (opcode == Opcode::Neg) {
    if (value->isConst() && !ir::isFloat(type)) {
      return Operand::number(emitter.binary(Op::Sub, emitter.constant(type, 0), value));
    }
    return Operand::number(emitter.emit(Op::Neg, type, {value}));
  }
  if (ir::isFloat(type) != (opcode == Opcode::Ckfinite)) il::refuse("the operand has the wrong type");
  if (opcode == Opcode::Not) return Operand::number(emitter.binary(Op::Xor, value, emitter.constant(type, -1)));
  overflowIf(emitter, Condition::GeU, emitter.emit(Op::Abs, type, {value}),
             emitter.floating(type, std::numeric_limits<double>::infinity()));
  return operand;
}

Value emitComparison(Emitter& emitter, Opcode opcode, const Operand& left, const Operand& right) {
  const Condition condition = conditionOf(opcode);
  const bool isSigned = condition >= Condition::Lt && condition <= Condition::Ge;
  const bool arePointers = !left.isInteger() && !left.isFloat() && !right.isInteger() && !right.isFloat();
  const Type type = arePointers && !isSigned ? Type::Ptr : commonType(left, right);
  // Of the unsigned comparisons, dotnet zero-extends for the branches alone, and never a constant.
  const bool isUnsignedBranch = opcode >= Opcode::BneUn && opcode <= Opcode::BltUn;
  auto widened = [&](const Operand& operand) {
    return widen(emitter, type, operand, isUnsignedBranch && operand.isInteger() && !operand.value()->isConst());
  };
  Value first = widened(left);
  return emitter.compare(condition, first, widened(right));
}

Value emitIsTrue(Emitter& emitter, const Operand& operand) {
  if (operand.isFloat()) il::refuse("a float is no condition");
  Value value = emitter.scalar(operand);
  return value->type == Type::I32 ? value : emitter.compare(Condition::Ne, value, emitter.constant(value->type, 0));
}

bool isConversion(Opcode opcode) { return conversionOf(opcode).to != Type::Void; }

Operand emitConversion(Emitter& emitter, Opcode opcode, const Operand& operand) {
  const Conversion conversion = conversionOf(opcode);
  const Type to = conversion.to;
  if (!ir::isFloat(to)) {
    Value value = toInteger(emitter, conversion, operand);
    return Operand::number(ir::isSmallInteger(to) ? emitter.narrow(to, value) : value);
  }
  if (operand.isFloat()) return Operand::number(emitter.scalarAs(to, operand));
  return Operand::number(emitter.convert(Op::IntToFloat, to, emitter.scalarAs(commonType(operand, operand), operand)));
}

Operand emitUnsignedToFloat(Emitter& emitter, const Operand& operand, Type result) {
  if (operand.isFloat()) return operand;
  Value value = emitter.scalarAs(commonType(operand, operand), operand);
  return Operand::number(emitter.convert(Op::UIntToFloat, result, value));
}

}  // namespace hearth
