// Turns each instruction into machine code, in one pass.
//
// The frame, from rbp downwards: the callee-saved registers (only in a function with regions; the baseline itself uses
// none), slots and homes, memory from StackAlloc, and the stack arguments of calls. The prologue zeroes all of it.
//
// The code needs x86-64-v2, and more only for the operations that ir.h makes conditional. A V256 is handled as two
// halves in xmm registers, so the upper ymm halves stay clean, except within baseline/machine_x64.cpp.
#pragma once

#include <vector>

#include "baseline/code_writer_x64.h"
#include "baseline/convention_x64.h"
#include "baseline/registers_x64.h"
#include "compiler/ir/vector_ops.h"

namespace hearth::baseline {

// The single- or double-precision form of an instruction.
constexpr InstId byPrecision(ir::Type type, InstId forF32, InstId forF64) {
  return type == ir::Type::F32 ? forF32 : forF64;
}

// A thread keeps its generator, and with it the buffers.
class Generator {
 public:
  CompiledCode compile(const ir::Function& function);

 private:
  struct ThrowStub {
    Label label;
    const Symbol* routine;
    u32 site;
    u32 region;
  };

  // generator_x64.cpp: blocks and control flow
  void layOutBlocks();
  void countUses(const ir::Block& block);
  void emitBlock(const ir::Block& block);
  [[nodiscard]] bool fusesInto(ConstValue instruction, ConstValue next);
  void emitInstruction(ConstValue instruction);
  void enterRange(u32 site, u32 region);
  void enterRangeOf(ConstValue instruction) { enterRange(instruction->site, block_->region); }
  void emitCheck(ConstValue check);
  void emitThrowStubs();
  void emitTerminator(ConstValue terminator);
  void emitBranch(ConstValue branch);
  void emitSwitch(ConstValue instruction);
  void jumpTo(const ir::Block* target);

  // calls_x64.cpp
  void planFrame();
  void emitPrologue();
  void emitEpilogue();
  void emitParameter(ConstValue parameter);
  void emitCall(ConstValue call, const Symbol* routine);
  void emitRuntimeCall(ConstValue instruction, const Routine& routine);
  void emitReturn(ConstValue instruction);
  void emitStackAlloc(ConstValue instruction);

  // memory_x64.cpp
  Place placeOf(ConstValue address, i64 offset);
  void emitOffset(ConstValue instruction);
  void loadScalar(ConstValue result, ir::Type memory, const Place& place);
  void storeScalar(ir::Type memory, const Place& place, ConstValue value);
  void copyBytes(const Place& to, const Place& from, u32 bytes, u32 widest);
  void emitLoad(ConstValue load);
  void emitStore(ConstValue store);
  void emitCopy(ConstValue instruction);
  void emitFill(ConstValue instruction);
  void emitAtomic(ConstValue instruction);
  void extend(const x86::Gp& to, ir::Type small, const x86::Gp& from);

  // arithmetic_x64.cpp
  void emitArithmetic(ConstValue instruction);
  void emitFloatArithmetic(ConstValue instruction);
  void emitBinary(ConstValue instruction, InstId operation, bool commutes);
  void emitShift(ConstValue instruction, InstId operation);
  void emitWideArithmetic(ConstValue instruction, InstId operation, Register result);
  void emitSignOperation(ConstValue instruction, InstId operation, bool onSign);
  x86::CondCode testNonzero(ConstValue value);
  x86::CondCode setFlags(ConstValue test);
  x86::CondCode compareIntegers(ir::Condition condition, ConstValue left, ConstValue right);
  x86::CondCode compareFloats(ir::Condition condition, ConstValue left, ConstValue right);
  x86::CondCode testOverflow(ConstValue test);
  void emitTest(ConstValue test);
  void emitSelect(ConstValue select);

  // conversions_x64.cpp
  void emitConversion(ConstValue instruction);
  void emitIntToFloat(ConstValue instruction);
  void emitFloatToInt(ConstValue instruction);
  void emitFloatToUInt(ConstValue instruction);
  void emitBitcast(ConstValue instruction);

  // vectors_x64.cpp
  void emitVector(ConstValue instruction);
  bool emitInlineVector(ConstValue instruction, ir::VectorOperation operation);
  bool emitLanewise(ConstValue instruction, ir::VectorOperation operation);
  bool emitVectorShift(ConstValue instruction, ir::VectorOperation operation);
  void emitIntegerOrder(ConstValue instruction, ir::VectorOperation operation);
  void insertLane(ir::Lane lane, u32 index, ConstValue scalar);
  void emitInsert(ConstValue instruction, ir::Lane lane);
  void emitBuild(ConstValue instruction, ir::Lane lane);
  void emitBroadcast(ConstValue instruction, ir::Lane lane);
  void emitSignMask(ConstValue instruction, ir::Lane lane);
  void emitWiden(ConstValue instruction, ir::VectorOperation operation);
  void emitNarrow(ConstValue instruction, ir::Lane lane);
  void emitByteShuffle(ConstValue instruction);
  void emitVectorRoutine(ConstValue instruction, ir::Lane lane);
  Place placeOfLane(i32 home, ir::Lane lane, ConstValue index);
  void repeatWord(const x86::Xmm& to, u64 word);

  CodeWriter code_;
  Frame frame_;
  Liveness values_{frame_};
  Registers registers_{code_, frame_, values_};

  const ir::Function* function_ = nullptr;
  const ir::Block* block_ = nullptr;
  const ir::Block* nextBlock_ = nullptr;
  // The previous instruction, if it was left for the current one to compute in its flags or its address.
  ConstValue fused_ = nullptr;
  ArgumentRegisters parameters_;
  u32 outgoingBytes_ = 0;
  std::vector<const ir::Block*> layout_;
  std::vector<Label> labels_;
  std::vector<ThrowStub> throwStubs_;
};

}  // namespace hearth::baseline
