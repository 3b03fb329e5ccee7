// Vector operations, 16 bytes at a time, from homes to homes. A result never shares its home with an operand.
#include <array>
#include <bit>

#include "baseline/generator_x64.h"
#include "baseline/machine_x64.h"
#include "baseline/vector_routine.h"
#include "runtime/boundary.h"

namespace hearth::baseline {
namespace {

using ir::Lane;
using ir::Type;
using ir::VectorOp;
using ir::VectorOperation;

// An instruction for each `Lane`; zero where SSE4.2 has none.
using ByLane = std::array<InstId, 10>;

constexpr ByLane bySize(InstId of8, InstId of16, InstId of32, InstId of64, InstId ofF32 = 0, InstId ofF64 = 0) {
  return {of8, of8, of16, of16, of32, of32, of64, of64, ofF32, ofF64};
}
constexpr ByLane ofFloats(InstId ofF32, InstId ofF64) { return bySize(0, 0, 0, 0, ofF32, ofF64); }
constexpr ByLane ofAll(InstId any) { return bySize(any, any, any, any, any, any); }

constexpr ByLane instructionsFor(VectorOp op) {
  using enum Inst::Id;
  switch (op) {
    case VectorOp::Insert: return bySize(kIdPinsrb, kIdPinsrw, kIdPinsrd, kIdPinsrq);
    case VectorOp::And: return ofAll(kIdAndps);
    case VectorOp::AndNot: return ofAll(kIdAndnps);
    case VectorOp::Or: return ofAll(kIdOrps);
    case VectorOp::Xor: return ofAll(kIdXorps);
    case VectorOp::ShiftLeft: return bySize(0, kIdPsllw, kIdPslld, kIdPsllq);
    case VectorOp::ShiftRight: return {0, 0, kIdPsraw, kIdPsrlw, kIdPsrad, kIdPsrld, 0, kIdPsrlq};
    case VectorOp::Add: return bySize(kIdPaddb, kIdPaddw, kIdPaddd, kIdPaddq, kIdAddps, kIdAddpd);
    case VectorOp::Sub: return bySize(kIdPsubb, kIdPsubw, kIdPsubd, kIdPsubq, kIdSubps, kIdSubpd);
    case VectorOp::Mul: return bySize(0, kIdPmullw, kIdPmulld, 0, kIdMulps, kIdMulpd);
    case VectorOp::Div: return ofFloats(kIdDivps, kIdDivpd);
    case VectorOp::AddSaturate: return {kIdPaddsb, kIdPaddusb, kIdPaddsw, kIdPaddusw};
    case VectorOp::SubSaturate: return {kIdPsubsb, kIdPsubusb, kIdPsubsw, kIdPsubusw};
    case VectorOp::Min:
      return {kIdPminsb, kIdPminub, kIdPminsw, kIdPminuw, kIdPminsd, kIdPminud, 0, 0, kIdMinps, kIdMinpd};
    case VectorOp::Max:
      return {kIdPmaxsb, kIdPmaxub, kIdPmaxsw, kIdPmaxuw, kIdPmaxsd, kIdPmaxud, 0, 0, kIdMaxps, kIdMaxpd};
    case VectorOp::Abs: return bySize(kIdPabsb, kIdPabsw, kIdPabsd, 0);
    case VectorOp::Sqrt: return ofFloats(kIdSqrtps, kIdSqrtpd);
    case VectorOp::Round: return ofFloats(kIdRoundps, kIdRoundpd);
    case VectorOp::FusedMulAdd: return ofFloats(kIdVfmadd213ps, kIdVfmadd213pd);
    case VectorOp::Equal: return bySize(kIdPcmpeqb, kIdPcmpeqw, kIdPcmpeqd, kIdPcmpeqq, kIdCmpps, kIdCmppd);
    case VectorOp::Greater:
    case VectorOp::GreaterOrEqual: return bySize(kIdPcmpgtb, kIdPcmpgtw, kIdPcmpgtd, kIdPcmpgtq, kIdCmpps, kIdCmppd);
    case VectorOp::SignMask:
      return bySize(kIdPmovmskb, kIdPmovmskb, kIdMovmskps, kIdMovmskpd, kIdMovmskps, kIdMovmskpd);
    case VectorOp::Narrow: return bySize(0, kIdPackuswb, kIdPackusdw, 0);
    case VectorOp::Widen:
      return {kIdPmovsxbw, kIdPmovzxbw, kIdPmovsxwd, kIdPmovzxwd, kIdPmovsxdq, kIdPmovzxdq, 0, 0, kIdCvtps2pd};
    case VectorOp::IntToFloat: return {0, 0, 0, 0, kIdCvtdq2ps};
    case VectorOp::FloatToIntNative: return {0, 0, 0, 0, kIdCvttps2dq};
    default: return {};
  }
}

constexpr InstId instructionFor(VectorOp op, Lane lane) { return instructionsFor(op)[static_cast<u8>(lane)]; }

constexpr i32 kPart = 16;

i32 bytesOf(ConstValue vector) { return static_cast<i32>(ir::sizeOf(vector->type)); }

// A word with a 1 in each lane.
constexpr u64 onesIn(Lane lane) { return ~u64{0} / (~u64{0} >> (64 - 8 * ir::sizeOf(lane))); }

}  // namespace

void Generator::repeatWord(const x86::Xmm& to, u64 word) {
  if (word == 0) {
    code_.xorps(to, to);
    return;
  }
  code_.mov(kScratch, word);
  code_.movq(to, kScratch);
  code_.punpcklqdq(to, to);
}

Place Generator::placeOfLane(i32 home, Lane lane, ConstValue index) {
  const u32 size = ir::sizeOf(lane);
  if (index->isConst()) return {inFrame(home + static_cast<i32>(index->imm * size))};
  const x86::Gp wide = registers_.temporary();
  code_.emit(Inst::kIdMov, wide.r32(), registers_.useRegisterOrHome(index));
  return {x86::ptr(x86::rbp, wide, static_cast<u32>(std::countr_zero(size)), home)};
}

void Generator::emitVector(ConstValue instruction) {
  const auto operation = VectorOperation::decode(instruction->imm);
  if (!emitInlineVector(instruction, operation)) emitVectorRoutine(instruction, operation.lane);
}

bool Generator::emitInlineVector(ConstValue instruction, VectorOperation operation) {
  const auto operands = instruction->operands;
  const Lane lane = operation.lane;
  auto copyToResult = [&](i32 to, ConstValue source, i32 from, u32 bytes) {
    const i32 home = registers_.useVector(source);
    copyBytes({inFrame(registers_.defineVector(instruction) + to)}, {inFrame(home + from)}, bytes, kPart);
  };

  switch (operation.op) {
    case VectorOp::Machine:
      enterRangeOf(instruction);
      emitMachineInstruction(code_, registers_, instruction);
      return true;
    case VectorOp::Build: emitBuild(instruction, lane); return true;
    case VectorOp::Broadcast: emitBroadcast(instruction, lane); return true;
    case VectorOp::Extract:
      loadScalar(instruction, ir::memoryTypeOf(lane),
                 placeOfLane(registers_.useVector(operands[0]), lane, operands[1]));
      return true;
    case VectorOp::Insert: emitInsert(instruction, lane); return true;
    case VectorOp::Half: copyToResult(0, operands[0], kPart * operation.detail, kPart); return true;
    case VectorOp::Join:
      copyToResult(0, operands[0], 0, kPart);
      copyToResult(kPart, operands[1], 0, kPart);
      return true;
    case VectorOp::Shuffle:
      if (instruction->type != Type::V128 || ir::sizeOf(lane) != 1) return false;
      emitByteShuffle(instruction);
      return true;
    case VectorOp::ShiftLeft:
    case VectorOp::ShiftRight: return emitVectorShift(instruction, operation);
    case VectorOp::SignMask: emitSignMask(instruction, lane); return true;
    case VectorOp::Widen: emitWiden(instruction, operation); return true;
    case VectorOp::Narrow:
      if (ir::isFloat(lane)) return false;
      emitNarrow(instruction, lane);
      return true;
    case VectorOp::Greater:
    case VectorOp::GreaterOrEqual:
      if (ir::isFloat(lane)) return emitLanewise(instruction, operation);
      emitIntegerOrder(instruction, operation);
      return true;
    default: return emitLanewise(instruction, operation);
  }
}

// An operation that is one instruction for each part.
bool Generator::emitLanewise(ConstValue instruction, VectorOperation operation) {
  const VectorOp op = operation.op;
  const InstId code = instructionFor(op, operation.lane);
  if (code == 0) return false;

  std::array<i32, 3> homes{};
  const size_t count = instruction->operands.size();
  for (size_t index = 0; index < count; index++) homes[index] = registers_.useVector(instruction->operands[index]);
  const i32 result = registers_.defineVector(instruction);

  Operand immediate;
  if (op == VectorOp::Round) immediate = Imm(operation.detail);
  if (op == VectorOp::Equal && ir::isFloat(operation.lane)) immediate = Imm(x86::CmpImm::kEQ);
  if (op == VectorOp::Greater) immediate = Imm(x86::CmpImm::kLT);
  if (op == VectorOp::GreaterOrEqual) immediate = Imm(x86::CmpImm::kLE);
  if (op == VectorOp::AndNot || op == VectorOp::Greater || op == VectorOp::GreaterOrEqual)
    std::swap(homes[0], homes[1]);

  for (i32 part = 0; part < bytesOf(instruction); part += kPart) {
    const x86::Mem last = inFrame(homes[count - 1] + part);
    if (count >= 2) code_.movaps(kScratchXmm, inFrame(homes[0] + part));
    if (count == 3) {
      code_.movaps(kScratchXmm2, inFrame(homes[1] + part));
      code_.emit(code, kScratchXmm, kScratchXmm2, last);
    } else {
      code_.emit(code, kScratchXmm, last, immediate);
    }
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
  return true;
}

// Bytes shift as words, if a constant mask can clear the bits that cross from one byte to the next.
bool Generator::emitVectorShift(ConstValue instruction, VectorOperation operation) {
  const bool isLeft = operation.op == VectorOp::ShiftLeft;
  const bool shiftsAsWords =
      ir::sizeOf(operation.lane) == 1 && instruction->operands[1]->isConst() && (isLeft || operation.lane == Lane::U8);
  const InstId code = instructionFor(operation.op, shiftsAsWords ? Lane::U16 : operation.lane);
  if (code == 0) return false;
  const i32 source = registers_.useVector(instruction->operands[0]);
  const i32 result = registers_.defineVector(instruction);
  Operand count = registers_.useAny(instruction->operands[1]);
  if (!count.isImm()) {
    code_.emit(Inst::kIdMovd, kScratchXmm2, count);
    count = kScratchXmm2;
  } else if (shiftsAsWords) {
    const i64 bits = instruction->operands[1]->imm;
    repeatWord(kScratchXmm2, static_cast<u8>(isLeft ? 0xFF << bits : 0xFF >> bits) * onesIn(Lane::U8));
  }
  for (i32 part = 0; part < bytesOf(instruction); part += kPart) {
    code_.movaps(kScratchXmm, inFrame(source + part));
    code_.emit(code, kScratchXmm, count);
    if (shiftsAsWords) code_.pand(kScratchXmm, kScratchXmm2);
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
  return true;
}

// The hardware has only a signed "greater". Flipping the top bits makes it unsigned, and a >= b is !(b > a).
void Generator::emitIntegerOrder(ConstValue instruction, VectorOperation operation) {
  const bool orEqual = operation.op == VectorOp::GreaterOrEqual;
  const bool isUnsigned = ir::isUnsigned(operation.lane);
  const i32 left = registers_.useVector(instruction->operands[orEqual ? 1 : 0]);
  const i32 right = registers_.useVector(instruction->operands[orEqual ? 0 : 1]);
  const i32 result = registers_.defineVector(instruction);
  if (isUnsigned) repeatWord(kScratchXmm3, onesIn(operation.lane) << (8 * ir::sizeOf(operation.lane) - 1));
  for (i32 part = 0; part < bytesOf(instruction); part += kPart) {
    code_.movaps(kScratchXmm, inFrame(left + part));
    code_.movaps(kScratchXmm2, inFrame(right + part));
    if (isUnsigned) {
      code_.pxor(kScratchXmm, kScratchXmm3);
      code_.pxor(kScratchXmm2, kScratchXmm3);
    }
    code_.emit(instructionFor(operation.op, operation.lane), kScratchXmm, kScratchXmm2);
    if (orEqual) {
      code_.pcmpeqd(kScratchXmm2, kScratchXmm2);
      code_.pxor(kScratchXmm, kScratchXmm2);
    }
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
}

// Into the first scratch register. Going through the home would make the next load of the vector wait for the store.
void Generator::insertLane(Lane lane, u32 index, ConstValue scalar) {
  if (lane == Lane::F32) {
    code_.insertps(kScratchXmm, registers_.useXmm(scalar), index << 4);
  } else if (lane == Lane::F64) {
    code_.emit(index == 0 ? Inst::kIdMovsd : Inst::kIdUnpcklpd, kScratchXmm, registers_.useXmm(scalar));
  } else {
    code_.emit(instructionFor(VectorOp::Insert, lane), kScratchXmm, registers_.useGp(scalar), Imm(index));
  }
}

void Generator::emitInsert(ConstValue instruction, Lane lane) {
  ConstValue index = instruction->operands[1];
  ConstValue scalar = instruction->operands[2];
  const u32 perPart = ir::laneCount(Type::V128, lane);
  const i32 source = registers_.useVector(instruction->operands[0]);
  const i32 result = registers_.defineVector(instruction);
  for (i32 part = 0; part < bytesOf(instruction); part += kPart) {
    code_.movaps(kScratchXmm, inFrame(source + part));
    if (index->isConst() && index->imm / perPart == part / kPart) insertLane(lane, index->imm % perPart, scalar);
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
  if (!index->isConst()) storeScalar(ir::memoryTypeOf(lane), placeOfLane(result, lane, index), scalar);
}

void Generator::emitBuild(ConstValue instruction, Lane lane) {
  const u32 perPart = ir::laneCount(Type::V128, lane);
  const i32 result = registers_.defineVector(instruction);
  for (i32 part = 0; part < bytesOf(instruction); part += kPart) {
    code_.xorps(kScratchXmm, kScratchXmm);
    for (u32 index = 0; index < perPart; index++) {
      insertLane(lane, index, instruction->operands[(part / kPart * perPart) + index]);
      registers_.unlock();
    }
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
}

void Generator::emitBroadcast(ConstValue instruction, Lane lane) {
  ConstValue scalar = instruction->operands[0];
  const u32 size = ir::sizeOf(lane);
  if (scalar->isConst()) {
    repeatWord(kScratchXmm, (static_cast<u64>(scalar->imm) & ~u64{0} >> (64 - 8 * size)) * onesIn(lane));
  } else {
    if (ir::isFloat(lane)) {
      code_.movaps(kScratchXmm, registers_.useXmm(scalar));
    } else {
      code_.movq(kScratchXmm, registers_.useGp(scalar).r64());
    }
    if (size == 1) code_.punpcklbw(kScratchXmm, kScratchXmm);
    if (size <= 2) code_.punpcklwd(kScratchXmm, kScratchXmm);
    code_.pshufd(kScratchXmm, kScratchXmm, size == 8 ? x86::shuffleImm(1, 0, 1, 0) : 0);
  }
  const i32 result = registers_.defineVector(instruction);
  for (i32 part = 0; part < bytesOf(instruction); part += kPart) code_.movaps(inFrame(result + part), kScratchXmm);
}

void Generator::emitSignMask(ConstValue instruction, Lane lane) {
  ConstValue vector = instruction->operands[0];
  const i32 source = registers_.useVector(vector);
  const x86::Gpd result = x86::gpd(registers_.define(instruction));
  for (i32 part = 0; part < bytesOf(vector); part += kPart) {
    code_.movaps(kScratchXmm, inFrame(source + part));
    if (ir::sizeOf(lane) == 2) {
      code_.xorps(kScratchXmm2, kScratchXmm2);
      code_.packsswb(kScratchXmm, kScratchXmm2);
    }
    code_.emit(instructionFor(VectorOp::SignMask, lane), part == 0 ? result : kScratch.r32(), kScratchXmm);
  }
  if (vector->type == Type::V256) {
    code_.shl(kScratch.r32(), ir::laneCount(Type::V128, lane));
    code_.or_(result, kScratch.r32());
  }
}

void Generator::emitWiden(ConstValue instruction, VectorOperation operation) {
  const i32 source = registers_.useVector(instruction->operands[0]) + operation.detail * bytesOf(instruction) / 2;
  const i32 result = registers_.defineVector(instruction);
  for (i32 part = 0; part < bytesOf(instruction); part += kPart) {
    code_.emit(instructionFor(VectorOp::Widen, operation.lane), kScratchXmm, inFrame(source + part / 2, 8));
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
}

// Each part of the result packs two neighbouring parts of the operands. The packing instructions saturate, so the
// upper half of each lane is cleared first.
void Generator::emitNarrow(ConstValue instruction, Lane lane) {
  const i32 lower = registers_.useVector(instruction->operands[0]);
  const i32 upper = registers_.useVector(instruction->operands[1]);
  const i32 result = registers_.defineVector(instruction);
  const i32 bytes = bytesOf(instruction);
  auto source = [&](i32 offset) { return inFrame(offset < bytes ? lower + offset : upper + offset - bytes); };

  const u32 size = ir::sizeOf(lane);
  if (size < 8) repeatWord(kScratchXmm3, onesIn(lane) * ((u64{1} << 4 * size) - 1));
  for (i32 part = 0; part < bytes; part += kPart) {
    code_.movaps(kScratchXmm, source(2 * part));
    code_.movaps(kScratchXmm2, source(2 * part + kPart));
    if (size < 8) {
      code_.pand(kScratchXmm, kScratchXmm3);
      code_.pand(kScratchXmm2, kScratchXmm3);
      code_.emit(instructionFor(VectorOp::Narrow, lane), kScratchXmm, kScratchXmm2);
    } else {
      code_.shufps(kScratchXmm, kScratchXmm2, x86::shuffleImm(2, 0, 2, 0));
    }
    code_.movaps(inFrame(result + part), kScratchXmm);
  }
}

// `pshufb` gives zero where an index has its top bit set, and adding 0x70 with saturation sets it from 16 on.
void Generator::emitByteShuffle(ConstValue instruction) {
  const i32 source = registers_.useVector(instruction->operands[0]);
  const i32 indices = registers_.useVector(instruction->operands[1]);
  repeatWord(kScratchXmm2, 0x70 * onesIn(Lane::U8));
  code_.paddusb(kScratchXmm2, inFrame(indices));
  code_.movaps(kScratchXmm, inFrame(source));
  code_.pshufb(kScratchXmm, kScratchXmm2);
  code_.movaps(inFrame(registers_.defineVector(instruction)), kScratchXmm);
}

void Generator::emitVectorRoutine(ConstValue instruction, Lane lane) {
  const auto operands = instruction->operands;
  const bool givesScalar = !ir::isVector(instruction->type);
  registers_.vacate();
  const i32 result = givesScalar ? registers_.temporaryHome(Type::I64) : registers_.defineVector(instruction);
  code_.lea(x86::rdi, inFrame(result));
  code_.lea(x86::rsi, inFrame(registers_.useVector(operands[0])));
  if (operands.size() == 2 && ir::isVector(operands[1]->type)) {
    code_.lea(x86::rdx, inFrame(registers_.useVector(operands[1])));
  } else if (operands.size() == 2) {
    registers_.load(kRcx, operands[1]);
  }
  code_.mov(x86::r8, instruction->imm);
  code_.mov(x86::r9d, bytesOf(operands[0]));
  enterRangeOf(instruction);
  code_.callSymbol(Symbol::of(HEARTH_ROUTINE(computeVector)));
  if (givesScalar) loadScalar(instruction, ir::memoryTypeOf(lane), {inFrame(result)});
}

}  // namespace hearth::baseline
