// The frame, parameters, calls and returns.
#include <algorithm>
#include <array>

#include "baseline/generator_x64.h"

namespace hearth::baseline {
namespace {

using ir::Op;
using ir::Type;

constexpr x86::Gpq kCalleeSaved[] = {x86::rbx, x86::r12, x86::r13, x86::r14, x86::r15};
constexpr u32 kSavedBytes = 48;  // a multiple of 16
constexpr u32 kPageBytes = 4096;
constexpr u32 kZeroingStride = 64;
constexpr u32 kMaxUnrolledZeroing = 192;

u32 savedBytes(const ir::Function& function) { return function.regions.empty() ? 0 : kSavedBytes; }

}  // namespace

void Generator::planFrame() {
  frame_.reset(*function_, savedBytes(*function_));
  u32 words = 0;
  for (const ir::Block* block : function_->blocks) {
    for (ConstValue instruction : block->instructions) {
      if (!ir::isCall(instruction->op) || instruction->operands.size() <= 6) continue;
      ArgumentRegisters registers;
      for (ConstValue argument : argumentsOf(instruction)) registers.next(argument->type);
      words = std::max(words, registers.stackWords());
    }
  }
  outgoingBytes_ = alignUp(words * 8, 16);
}

// Zeroing from the top down also touches the pages of a large frame in order, so it cannot skip the guard page.
void Generator::emitPrologue() {
  code_.push(x86::rbp);
  code_.mov(x86::rbp, x86::rsp);
  const u32 saved = savedBytes(*function_);
  if (saved != 0) {
    for (const x86::Gpq& reg : kCalleeSaved) code_.push(reg);
    code_.push(0);
  }

  const u32 bytes = alignUp(frame_.size(), 16) - saved + outgoingBytes_;
  if (bytes == 0) return;
  auto grow = [&](u32 step) {
    code_.sub(x86::rsp, step);
    for (i32 offset = static_cast<i32>(step) - 16; offset >= 0; offset -= 16) {
      code_.movaps(x86::ptr(x86::rsp, offset), kScratchXmm);
    }
  };
  code_.xorps(kScratchXmm, kScratchXmm);
  if (bytes <= kMaxUnrolledZeroing) return grow(bytes);

  const Label again = code_.newLabel();
  code_.mov(kScratch.r32(), bytes / kZeroingStride);
  code_.bind(again);
  grow(kZeroingStride);
  code_.dec(kScratch.r32());
  code_.jnz(again);
  if (bytes % kZeroingStride != 0) grow(bytes % kZeroingStride);
}

void Generator::emitEpilogue() {
  if (savedBytes(*function_) != 0) {
    i32 offset = 0;
    for (const x86::Gpq& reg : kCalleeSaved) code_.mov(reg, inFrame(offset -= 8));
  }
  code_.leave();
}

void Generator::emitParameter(ConstValue parameter) {
  const Register reg = parameters_.next(parameter->type);
  if (reg != kNoRegister) return registers_.defineIn(parameter, reg);
  // Above the saved frame pointer and the return address.
  registers_.defineOnStack(parameter, static_cast<i32>(16 + 8 * (parameters_.stackWords() - 1)));
}

void Generator::emitCall(ConstValue call, const Symbol* routine) {
  auto stackWord = [](u32 index) { return x86::qword_ptr(x86::rsp, static_cast<i32>(8 * index)); };
  std::array<Move, 6 + 8 + 1> moves;
  size_t moveCount = 0;
  ArgumentRegisters placed;
  for (ConstValue argument : argumentsOf(call)) {
    if (const Register reg = placed.next(argument->type); reg != kNoRegister) {
      moves[moveCount++] = {reg, argument};
    } else {
      registers_.load(kR11, argument);
      code_.mov(stackWord(placed.stackWords() - 1), kScratch);
    }
  }
  const bool isIndirect = call->op == Op::CallMethod || call->op == Op::CallAddress;
  if (isIndirect) moves[moveCount++] = {kR10, call->operands[0]};
  registers_.passOperands(call, std::span(moves).first(moveCount));

  Operand target = x86::qword_ptr(x86::r10);
  if (call->op == Op::CallAddress) {
    target = x86::r10;
    // A variadic C function wants to know.
    if (placed.floats() != 0) code_.mov(x86::eax, placed.floats());
  }

  if (ir::isCall(call->op) && call->has(ir::kTail)) {
    if (!isIndirect) {
      code_.read(Inst::kIdLea, kScratch, {x86::ptr(x86::rip), routine});
      target = kScratch;
    }
    emitEpilogue();
    code_.emit(Inst::kIdJmp, target);
    return;
  }

  registers_.clearDeadReferences();
  enterRangeOf(call);
  if (isIndirect) {
    code_.emit(Inst::kIdCall, target);
  } else {
    code_.callSymbol(*routine);
  }

  // References that were passed on the stack would be roots until the next such call.
  if (placed.stackWords() != 0) {
    ArgumentRegisters again;
    for (ConstValue argument : argumentsOf(call)) {
      const bool isOnStack = again.next(argument->type) == kNoRegister;
      if (isOnStack && argument->type == Type::Ptr) code_.mov(stackWord(again.stackWords() - 1), 0);
    }
  }
  if (call->type != Type::Void) registers_.defineIn(call, firstResultRegister(call->type));
  registers_.finishResult(call);
}

void Generator::emitRuntimeCall(ConstValue instruction, const Routine& routine) {
  const Symbol symbol = Symbol::of(routine);
  emitCall(instruction, &symbol);
}

void Generator::emitReturn(ConstValue instruction) {
  const auto results = instruction->operands;
  std::array<Move, 2> moves;
  if (!results.empty()) moves[0] = {firstResultRegister(results[0]->type), results[0]};
  if (results.size() == 2) moves[1] = {secondResultRegister(results[0]->type, results[1]->type), results[1]};
  registers_.passOperands(instruction, std::span(moves).first(results.size()));
  emitEpilogue();
  code_.ret();
}

// Moves rsp a page at a time. The area for stack arguments moves with it, and stays below the new memory.
void Generator::emitStackAlloc(ConstValue instruction) {
  const x86::Gpq reg = x86::gpq(registers_.defineFrom(instruction, instruction->operands[0]));
  const Label again = code_.newLabel();
  const Label lastPage = code_.newLabel();
  enterRangeOf(instruction);
  code_.bind(again);
  code_.cmp(reg, kPageBytes);
  code_.short_().jb(lastPage);
  code_.sub(x86::rsp, kPageBytes);
  code_.test(x86::ptr(x86::rsp), reg);
  code_.sub(reg, kPageBytes);
  code_.jmp(again);
  code_.bind(lastPage);
  code_.add(reg, 15);
  code_.and_(reg, -16);
  code_.sub(x86::rsp, reg);
  code_.test(x86::ptr(x86::rsp), reg);
  code_.lea(reg, x86::ptr(x86::rsp, static_cast<i32>(outgoingBytes_)));
}

}  // namespace hearth::baseline
