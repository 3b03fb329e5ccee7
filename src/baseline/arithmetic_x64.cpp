// Scalar arithmetic and comparisons.
#include "baseline/generator_x64.h"

namespace hearth::baseline {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using x86::CondCode;

// In the order of `Condition`.
constexpr CondCode kIntegerConditions[] = {CondCode::kE,  CondCode::kNE, CondCode::kL,  CondCode::kLE, CondCode::kG,
                                           CondCode::kGE, CondCode::kB,  CondCode::kBE, CondCode::kA,  CondCode::kAE};

}  // namespace

void Generator::emitBinary(ConstValue instruction, InstId operation, bool commutes) {
  ConstValue left = instruction->operands[0];
  ConstValue right = instruction->operands[1];
  if (commutes && left->isConst()) std::swap(left, right);
  const Operand source = registers_.useAny(right);
  const Register reg = registers_.defineFrom(instruction, left);
  if (reg >= kXmm0) {
    code_.emit(operation, xmmFor(reg), source);
  } else {
    code_.emit(operation, gpFor(instruction->type, reg), source);
  }
}

void Generator::emitShift(ConstValue instruction, InstId operation) {
  ConstValue count = instruction->operands[1];
  Operand source = x86::cl;
  if (count->isConst()) {
    source = Imm(count->imm & (8 * ir::sizeOf(instruction->type) - 1));
  } else {
    registers_.reserve(kRcx);
    registers_.load(kRcx, count);
  }
  code_.emit(operation, gpFor(instruction->type, registers_.defineFrom(instruction, instruction->operands[0])), source);
}

// `div`, `idiv` and `mul`, which work on rdx and rax. Without a result, only the flags are wanted.
void Generator::emitWideArithmetic(ConstValue instruction, InstId operation, Register result) {
  ConstValue left = instruction->operands[0];
  registers_.reserve(kRax);
  registers_.reserve(kRdx);
  registers_.load(kRax, left);
  const Operand right = registers_.useRegisterOrHome(instruction->operands[1]);
  if (operation == Inst::kIdIdiv) code_.emit(left->type == Type::I32 ? Inst::kIdCdq : Inst::kIdCqo);
  if (operation == Inst::kIdDiv) code_.xor_(x86::edx, x86::edx);
  code_.emit(operation, right);
  if (result != kNoRegister) registers_.defineIn(instruction, result);
}

void Generator::emitArithmetic(ConstValue instruction) {
  auto inPlace = [&] { return gpFor(instruction->type, registers_.defineFrom(instruction, instruction->operands[0])); };
  auto countBits = [&](InstId operation) {
    const x86::Gp reg = inPlace();
    code_.emit(operation, reg, reg);
  };
  switch (instruction->op) {
    case Op::Add: return emitBinary(instruction, Inst::kIdAdd, true);
    case Op::Sub: return emitBinary(instruction, Inst::kIdSub, false);
    case Op::Mul: return emitBinary(instruction, Inst::kIdImul, true);
    case Op::And: return emitBinary(instruction, Inst::kIdAnd, true);
    case Op::Or: return emitBinary(instruction, Inst::kIdOr, true);
    case Op::Xor: return emitBinary(instruction, Inst::kIdXor, true);
    case Op::Div: return emitWideArithmetic(instruction, Inst::kIdIdiv, kRax);
    case Op::DivU: return emitWideArithmetic(instruction, Inst::kIdDiv, kRax);
    case Op::Rem: return emitWideArithmetic(instruction, Inst::kIdIdiv, kRdx);
    case Op::RemU: return emitWideArithmetic(instruction, Inst::kIdDiv, kRdx);
    case Op::MulHighU: return emitWideArithmetic(instruction, Inst::kIdMul, kRdx);
    case Op::Shl: return emitShift(instruction, Inst::kIdShl);
    case Op::Shr: return emitShift(instruction, Inst::kIdSar);
    case Op::ShrU: return emitShift(instruction, Inst::kIdShr);
    case Op::RotateLeft: return emitShift(instruction, Inst::kIdRol);
    case Op::Neg: code_.neg(inPlace()); return;
    case Op::ByteSwap: code_.bswap(inPlace()); return;
    case Op::PopCount: return countBits(Inst::kIdPopcnt);
    case Op::LeadingZeros: return countBits(Inst::kIdLzcnt);
    case Op::TrailingZeros: return countBits(Inst::kIdTzcnt);
    default: fatal("operation {} in {} has no integer form", static_cast<int>(instruction->op), function_->name);
  }
}

// Combines the operand with a mask of its sign bit, or of all its other bits.
void Generator::emitSignOperation(ConstValue instruction, InstId operation, bool onSign) {
  const x86::Xmm reg = xmmFor(registers_.defineFrom(instruction, instruction->operands[0]));
  const u64 sign = u64{1} << (8 * ir::sizeOf(instruction->type) - 1);
  code_.mov(kScratch, onSign ? sign : sign - 1);
  code_.movq(kScratchXmm, kScratch);
  code_.emit(operation, reg, kScratchXmm);
}

void Generator::emitFloatArithmetic(ConstValue instruction) {
  const Type type = instruction->type;
  const auto operands = instruction->operands;
  auto binary = [&](InstId forF32, InstId forF64) {
    emitBinary(instruction, byPrecision(type, forF32, forF64), false);
  };
  auto inPlace = [&] { return xmmFor(registers_.defineFrom(instruction, operands[0])); };
  switch (instruction->op) {
    case Op::Add: return binary(Inst::kIdAddss, Inst::kIdAddsd);
    case Op::Sub: return binary(Inst::kIdSubss, Inst::kIdSubsd);
    case Op::Mul: return binary(Inst::kIdMulss, Inst::kIdMulsd);
    case Op::Div: return binary(Inst::kIdDivss, Inst::kIdDivsd);
    case Op::Neg: return emitSignOperation(instruction, Inst::kIdXorps, true);
    case Op::Abs: return emitSignOperation(instruction, Inst::kIdAndps, false);
    case Op::Sqrt: {
      const x86::Xmm reg = inPlace();
      code_.emit(byPrecision(type, Inst::kIdSqrtss, Inst::kIdSqrtsd), reg, reg);
      return;
    }
    case Op::Round: {
      // `Rounding` is in the order of the hardware's modes.
      const x86::Xmm reg = inPlace();
      code_.emit(byPrecision(type, Inst::kIdRoundss, Inst::kIdRoundsd), reg, reg, Imm(instruction->imm));
      return;
    }
    case Op::FusedMulAdd: {
      const x86::Xmm factor = registers_.useXmm(operands[1]);
      const x86::Xmm addend = registers_.useXmm(operands[2]);
      code_.emit(byPrecision(type, Inst::kIdVfmadd213ss, Inst::kIdVfmadd213sd), inPlace(), factor, addend);
      return;
    }
    default: fatal("operation {} in {} has no floating-point form", static_cast<int>(instruction->op), function_->name);
  }
}

CondCode Generator::compareIntegers(Condition condition, ConstValue left, ConstValue right) {
  CondCode code = kIntegerConditions[static_cast<u8>(condition)];
  if (left->isConst() && !right->isConst()) {
    std::swap(left, right);
    code = x86::reverseCond(code);
  }
  const Operand source = registers_.useAny(right);
  const Operand first = source.isMem() ? registers_.useGp(left) : registers_.useRegisterOrHome(left);
  if (first.isReg() && right->isConst() && right->imm == 0) {
    code_.emit(Inst::kIdTest, first, first);
  } else {
    code_.emit(Inst::kIdCmp, first, source);
  }
  return code;
}

// After `ucomis`, unordered operands look like "below". So the ordered forms test for "above", the others for "below".
CondCode Generator::compareFloats(Condition condition, ConstValue left, ConstValue right) {
  const Type type = left->type;
  x86::Xmm first = registers_.useXmm(left);
  x86::Xmm second = registers_.useXmm(right);
  if (condition == Condition::Eq || condition == Condition::Ne) {
    code_.movaps(kScratchXmm, first);
    code_.emit(byPrecision(type, Inst::kIdCmpss, Inst::kIdCmpsd), kScratchXmm, second, Imm(x86::CmpImm::kEQ));
    code_.movd(kScratch.r32(), kScratchXmm);
    code_.test(kScratch.r32(), kScratch.r32());
    return condition == Condition::Eq ? CondCode::kNZ : CondCode::kZ;
  }

  const bool isOrdered = condition <= Condition::Ge;
  const bool isLess = condition <= Condition::Le || condition == Condition::LtU || condition == Condition::LeU;
  const bool isStrict = static_cast<u8>(condition) % 2 == static_cast<u8>(Condition::Lt) % 2;
  if (isLess == isOrdered) std::swap(first, second);
  code_.emit(byPrecision(type, Inst::kIdUcomiss, Inst::kIdUcomisd), first, second);
  if (isOrdered) return isStrict ? CondCode::kA : CondCode::kAE;
  return isStrict ? CondCode::kB : CondCode::kBE;
}

CondCode Generator::testOverflow(ConstValue test) {
  using ir::Overflow;
  const auto kind = static_cast<Overflow>(test->imm);
  if (kind == Overflow::MulU) {
    emitWideArithmetic(test, Inst::kIdMul, kNoRegister);
    return CondCode::kO;
  }
  const InstId operation = kind <= Overflow::AddU   ? Inst::kIdAdd
                           : kind <= Overflow::SubU ? Inst::kIdSub
                                                    : Inst::kIdImul;
  const Operand right = registers_.useAny(test->operands[1]);
  registers_.load(kR11, test->operands[0]);
  code_.emit(operation, gpFor(test->operands[0]->type, kR11), right);
  return kind == Overflow::AddU || kind == Overflow::SubU ? CondCode::kC : CondCode::kO;
}

// The result says when a Compare or an Overflows holds.
CondCode Generator::setFlags(ConstValue test) {
  if (test->op == Op::Overflows) return testOverflow(test);
  ConstValue left = test->operands[0];
  if (ir::isFloat(left->type)) return compareFloats(test->condition, left, test->operands[1]);
  return compareIntegers(test->condition, left, test->operands[1]);
}

CondCode Generator::testNonzero(ConstValue value) {
  if (value == fused_) {
    const CondCode holds = setFlags(value);
    registers_.releaseOperands(std::exchange(fused_, nullptr));
    return holds;
  }
  const x86::Gp reg = registers_.useGp(value);
  code_.test(reg, reg);
  return CondCode::kNZ;
}

void Generator::emitTest(ConstValue test) {
  const CondCode holds = setFlags(test);
  const x86::Gpd reg = x86::gpd(registers_.define(test));
  code_.set(holds, reg.r8());
  code_.movzx(reg, reg.r8());
}

void Generator::emitSelect(ConstValue select) {
  const CondCode holds = testNonzero(select->operands[0]);
  const Operand then = registers_.useRegisterOrHome(select->operands[1]);
  const x86::Gp reg = gpFor(select->type, registers_.defineFrom(select, select->operands[2]));
  code_.emit(Inst::cmovccFromCond(holds), reg, then);
}

}  // namespace hearth::baseline
