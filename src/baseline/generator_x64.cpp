#include "baseline/generator_x64.h"

#include <memory>

#include "baseline/baseline.h"
#include "gc/barrier.h"
#include "runtime/allocation.h"
#include "runtime/boundary.h"

namespace hearth::baseline {

using ir::Op;
using x86::CondCode;

CompiledCode compile(const ir::Function& function) {
  thread_local const auto generator = std::make_unique<Generator>();
  return generator->compile(function);
}

CompiledCode Generator::compile(const ir::Function& function) {
  function_ = &function;
  fused_ = nullptr;
  parameters_ = {};
  throwStubs_.clear();
  code_.reset();
  registers_.reset();
  planFrame();
  values_.analyze(function);
  layOutBlocks();

  for (size_t index = 0; index < layout_.size(); index++) {
    nextBlock_ = index + 1 < layout_.size() ? layout_[index + 1] : nullptr;
    emitBlock(*layout_[index]);
  }
  emitThrowStubs();

  CompiledCode result;
  result.method = function.method;
  result.kind = function.kind;
  result.sites = function.sites;
  result.regions = function.regions;
  if (function.filterFrameSlot != kNone) result.filterFrameOffset = frame_.offsetOfSlot(function.filterFrameSlot);
  code_.beginPrologue();
  emitPrologue();
  code_.finish(result);
  return result;
}

void Generator::layOutBlocks() {
  const std::span<ir::Block* const> blocks = function_->blocks;
  layout_.assign(1, blocks.front());
  for (const bool cold : {false, true}) {
    for (const ir::Block* block : blocks.subspan(1)) {
      if (block->cold == cold) layout_.push_back(block);
    }
  }
  labels_.resize(blocks.size());
  for (Label& label : std::span(labels_).subspan(1)) label = code_.newLabel();
}

// Also steers each argument towards the register in which it will be passed.
void Generator::countUses(const ir::Block& block) {
  for (ConstValue instruction : block.instructions) {
    if (!values_[instruction].needed) continue;
    for (ConstValue operand : instruction->operands) values_[operand].usesLeft++;
    if (!ir::isCall(instruction->op) && instruction->op != Op::WriteBarrier) continue;
    if (instruction->op == Op::CallMethod) values_[instruction->operands[0]].hint = kR10;
    ArgumentRegisters registers;
    for (ConstValue argument : argumentsOf(instruction)) values_[argument].hint = registers.next(argument->type);
    if (instruction->has(ir::kTail)) break;
  }
}

bool Generator::fusesInto(ConstValue instruction, ConstValue next) {
  const ValueState& state = values_[instruction];
  if (state.shared || state.usesLeft != 1 || next->operands.empty() || next->operands[0] != instruction) return false;
  if (!values_[next].needed) return false;
  if (instruction->op == Op::Offset) return next->op == Op::Load || next->op == Op::Store;
  return next->op == Op::Branch || next->op == Op::ThrowIf || next->op == Op::Select;
}

void Generator::emitBlock(const ir::Block& block) {
  block_ = &block;
  if (block.id != 0) code_.bind(labels_[block.id]);
  registers_.beginBlock(block);
  countUses(block);

  const auto& instructions = block.instructions;
  for (size_t index = 0; index + 1 < instructions.size(); index++) {
    ConstValue instruction = instructions[index];
    if (!values_[instruction].needed) continue;
    const Op op = instruction->op;
    const bool mayFuse = op == Op::Offset || op == Op::Compare || op == Op::Overflows;
    if (mayFuse && fusesInto(instruction, instructions[index + 1])) {
      fused_ = instruction;
      continue;
    }
    emitInstruction(instruction);
    if (ir::isCall(op) && instruction->has(ir::kTail)) return;
  }
  emitTerminator(instructions.back());
}

// The cases that return have finished the instruction themselves.
void Generator::emitInstruction(ConstValue instruction) {
  switch (instruction->op) {
    case Op::Param: emitParameter(instruction); break;
    case Op::Offset: emitOffset(instruction); break;
    case Op::Load: emitLoad(instruction); break;
    case Op::Store: emitStore(instruction); break;
    case Op::Copy: return emitCopy(instruction);
    case Op::Fill: return emitFill(instruction);
    case Op::StackAlloc: emitStackAlloc(instruction); break;
    case Op::CompareExchange:
    case Op::Exchange:
    case Op::FetchAdd: emitAtomic(instruction); break;
    case Op::Fence:
      if (instruction->imm != 0) code_.lock().or_(x86::dword_ptr(x86::rsp), 0);
      break;
    case Op::KeepAlive: break;
    case Op::WriteBarrier: return emitRuntimeCall(instruction, HEARTH_ROUTINE(gc::writeBarrier));
    case Op::NewObject: return emitRuntimeCall(instruction, HEARTH_ROUTINE(newObject));
    case Op::NewArray: return emitRuntimeCall(instruction, HEARTH_ROUTINE(newArray));
    case Op::Compare:
    case Op::Overflows: emitTest(instruction); break;
    case Op::Select: emitSelect(instruction); break;
    case Op::Vector: emitVector(instruction); break;
    case Op::NullCheck:
    case Op::BoundsCheck:
    case Op::ThrowIf: emitCheck(instruction); break;
    case Op::CallMethod:
    case Op::CallAddress:
    case Op::CallRoutine: return emitCall(instruction, instruction->symbol);
    case Op::SecondResult:
      registers_.defineIn(instruction, secondResultRegister(instruction->operands[0]->type, instruction->type));
      break;
    default:
      if (instruction->op >= Op::SignExtend) {
        emitConversion(instruction);
      } else if (ir::isFloat(instruction->type)) {
        emitFloatArithmetic(instruction);
      } else {
        emitArithmetic(instruction);
      }
      break;
  }
  if (fused_ != nullptr) registers_.releaseOperands(std::exchange(fused_, nullptr));
  registers_.finish(instruction);
}

void Generator::enterRange(u32 site, u32 region) {
  code_.enterRange(site, region, region == kNone ? Label() : labels_[function_->landings[region]->id]);
}

void Generator::emitCheck(ConstValue check) {
  ConstValue first = check->operands[0];
  CondCode fails{};
  if (check->op == Op::BoundsCheck) {
    fails = compareIntegers(ir::Condition::GeU, first, check->operands[1]);
  } else {
    fails = testNonzero(first);
    if (check->op == Op::NullCheck) fails = x86::negateCond(fails);
  }

  auto isSame = [&](const ThrowStub& stub) {
    return *stub.routine == *check->symbol && stub.site == check->site && stub.region == block_->region;
  };
  if (throwStubs_.empty() || !isSame(throwStubs_.back())) {
    throwStubs_.push_back({code_.newLabel(), check->symbol, check->site, block_->region});
  }
  code_.j(fails, throwStubs_.back().label);
}

void Generator::emitThrowStubs() {
  for (const ThrowStub& stub : throwStubs_) {
    code_.bind(stub.label);
    enterRange(stub.site, stub.region);
    code_.callSymbol(*stub.routine);
  }
  // Keeps the last return address inside the code.
  if (!throwStubs_.empty()) code_.int3();
}

void Generator::jumpTo(const ir::Block* target) {
  if (target != nextBlock_) code_.jmp(labels_[target->id]);
}

void Generator::emitTerminator(ConstValue terminator) {
  switch (terminator->op) {
    case Op::Jump:
      registers_.clearDeadReferences();
      jumpTo(block_->targets[0]);
      break;
    case Op::Branch: emitBranch(terminator); break;
    case Op::Switch: emitSwitch(terminator); break;
    case Op::Return: emitReturn(terminator); break;
    case Op::Unreachable: code_.ud2(); break;
    default: fatal("block {} of {} has no terminator", block_->id, function_->name);
  }
}

void Generator::emitBranch(ConstValue branch) {
  CondCode condition = testNonzero(branch->operands[0]);
  registers_.finish(branch);
  registers_.clearDeadReferences();

  const ir::Block* then = block_->targets[0];
  const ir::Block* otherwise = block_->targets[1];
  if (then == nextBlock_ || (otherwise != nextBlock_ && otherwise->cold)) {
    std::swap(then, otherwise);
    condition = x86::negateCond(condition);
  }
  code_.j(condition, labels_[then->id]);
  jumpTo(otherwise);
}

void Generator::emitSwitch(ConstValue instruction) {
  registers_.load(kRax, instruction->operands[0]);
  registers_.finish(instruction);
  registers_.clearDeadReferences();

  const std::span<ir::Block* const> targets = block_->targets;
  const auto cases = targets.first(targets.size() - 1);
  if (cases.empty()) return jumpTo(targets.back());
  const Label table = code_.newJumpTable();
  for (const ir::Block* target : cases) code_.addJumpTarget(labels_[target->id]);

  code_.mov(x86::eax, x86::eax);
  code_.cmp(x86::eax, cases.size());
  code_.jae(labels_[targets.back()->id]);
  code_.lea(kScratch, x86::ptr(table));
  code_.movsxd(x86::rax, x86::dword_ptr(kScratch, x86::rax, 2));
  code_.add(x86::rax, kScratch);
  code_.jmp(x86::rax);
}

}  // namespace hearth::baseline
