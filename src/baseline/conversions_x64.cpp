// Conversions between scalars. The upper half of a register that holds an I32 is arbitrary.
#include <bit>

#include "baseline/generator_x64.h"

namespace hearth::baseline {

using ir::Op;
using ir::Type;

void Generator::emitConversion(ConstValue instruction) {
  ConstValue operand = instruction->operands[0];
  auto inPlace = [&] { return x86::gpq(registers_.defineFrom(instruction, operand)); };
  switch (instruction->op) {
    case Op::SignExtend: {
      const x86::Gpq reg = inPlace();
      code_.movsxd(reg, reg.r32());
      return;
    }
    case Op::ZeroExtend:
    case Op::Truncate: {
      const x86::Gpq reg = inPlace();
      code_.mov(reg.r32(), reg.r32());
      return;
    }
    case Op::Narrow: {
      const x86::Gpq reg = inPlace();
      return extend(reg, instruction->memory, reg);
    }
    case Op::FloatResize: {
      const x86::Xmm reg = xmmFor(registers_.defineFrom(instruction, operand));
      if (instruction->type == operand->type) return;
      code_.emit(byPrecision(operand->type, Inst::kIdCvtss2sd, Inst::kIdCvtsd2ss), reg, reg);
      return;
    }
    case Op::IntToFloat:
    case Op::UIntToFloat: return emitIntToFloat(instruction);
    case Op::FloatToInt: return emitFloatToInt(instruction);
    case Op::FloatToUInt: return emitFloatToUInt(instruction);
    case Op::Bitcast: return emitBitcast(instruction);
    default: fatal("operation {} in {} is out of place", static_cast<int>(instruction->op), function_->name);
  }
}

void Generator::emitBitcast(ConstValue instruction) {
  ConstValue operand = instruction->operands[0];
  const InstId move = ir::sizeOf(operand->type) == 4 ? Inst::kIdMovd : Inst::kIdMovq;
  if (ir::isFloat(operand->type)) {
    const x86::Xmm source = registers_.useXmm(operand);
    code_.emit(move, gpFor(instruction->type, registers_.define(instruction)), source);
  } else if (ir::isFloat(instruction->type)) {
    const x86::Gp source = registers_.useGp(operand);
    code_.emit(move, xmmFor(registers_.define(instruction)), source);
  } else {
    registers_.defineFrom(instruction, operand);
  }
}

void Generator::emitIntToFloat(ConstValue instruction) {
  ConstValue operand = instruction->operands[0];
  const InstId convert = byPrecision(instruction->type, Inst::kIdCvtsi2ss, Inst::kIdCvtsi2sd);
  const x86::Gp source = registers_.useGp(operand);
  const x86::Xmm result = xmmFor(registers_.define(instruction));
  code_.xorps(result, result);
  if (instruction->op == Op::IntToFloat) {
    code_.emit(convert, result, source);
    return;
  }
  if (operand->type == Type::I32) {
    code_.mov(kScratch.r32(), source);
    code_.emit(convert, result, kScratch);
    return;
  }

  // From 2^63 on, convert half the number and double it. Its lowest bit is kept, so that it rounds as the whole would.
  const Label done = code_.newLabel();
  code_.emit(convert, result, source);
  code_.test(source, source);
  code_.short_().jns(done);
  code_.mov(kScratch.r32(), source.r32());
  code_.and_(kScratch.r32(), 1);
  code_.add(kScratch.r32(), kScratch.r32());
  code_.or_(kScratch, source);
  code_.shr(kScratch, 1);
  code_.emit(convert, result, kScratch);
  code_.emit(byPrecision(instruction->type, Inst::kIdAddss, Inst::kIdAddsd), result, result);
  code_.bind(done);
}

// The hardware answers with the lowest integer whenever the number does not fit.
void Generator::emitFloatToInt(ConstValue instruction) {
  const Type from = instruction->operands[0]->type;
  const x86::Xmm source = registers_.useXmm(instruction->operands[0]);
  const x86::Gp result = gpFor(instruction->type, registers_.define(instruction));
  const Label notANumber = code_.newLabel();
  const Label done = code_.newLabel();
  code_.emit(byPrecision(from, Inst::kIdCvttss2si, Inst::kIdCvttsd2si), result, source);
  code_.cmp(result, 1);
  code_.short_().jno(done);
  code_.xorps(kScratchXmm, kScratchXmm);
  code_.emit(byPrecision(from, Inst::kIdUcomiss, Inst::kIdUcomisd), source, kScratchXmm);
  code_.short_().jp(notANumber);
  code_.short_().jb(done);
  code_.not_(result);
  code_.short_().jmp(done);
  code_.bind(notANumber);
  code_.xor_(result.r32(), result.r32());
  code_.bind(done);
}

void Generator::emitFloatToUInt(ConstValue instruction) {
  const Type from = instruction->operands[0]->type;
  const InstId convert = byPrecision(from, Inst::kIdCvttss2si, Inst::kIdCvttsd2si);
  const x86::Xmm source = registers_.useXmm(instruction->operands[0]);
  const x86::Gpq result = x86::gpq(registers_.define(instruction));

  // `max` turns negative numbers and NaN into zero.
  code_.movaps(kScratchXmm, source);
  code_.xorps(kScratchXmm2, kScratchXmm2);
  code_.emit(byPrecision(from, Inst::kIdMaxss, Inst::kIdMaxsd), kScratchXmm, kScratchXmm2);
  code_.emit(convert, result, kScratchXmm);
  if (instruction->type == Type::I32) {
    code_.mov(kScratch.r32(), -1);
    code_.cmp(result, kScratch);
    code_.cmova(result, kScratch);
    return;
  }

  // From 2^63 on, convert what exceeds it. If that sets the top bit again, the number is too large.
  const Label done = code_.newLabel();
  code_.test(result, result);
  code_.short_().jns(done);
  code_.mov(kScratch, from == Type::F32 ? std::bit_cast<u32>(0x1p63F) : std::bit_cast<u64>(0x1p63));
  code_.movq(kScratchXmm2, kScratch);
  code_.emit(byPrecision(from, Inst::kIdSubss, Inst::kIdSubsd), kScratchXmm, kScratchXmm2);
  code_.emit(convert, result, kScratchXmm);
  code_.btc(result, 63);
  code_.sbb(kScratch, kScratch);
  code_.or_(result, kScratch);
  code_.bind(done);
}

}  // namespace hearth::baseline
