// LLVM folds 0/0 and its like to a positive NaN, where the processor, and so the baseline, may make a negative one.
// Folding first, on the processor, settles that for constants that only passed through locals and inlined calls. The
// sign of a NaN that a later pass folds is still LLVM's, which ECMA-335 allows.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/ir/folding.h"
#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

std::optional<ir::Op> arithmeticOf(const llvm::Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case llvm::Instruction::FAdd: return ir::Op::Add;
    case llvm::Instruction::FSub: return ir::Op::Sub;
    case llvm::Instruction::FMul: return ir::Op::Mul;
    case llvm::Instruction::FDiv: return ir::Op::Div;
    default: return std::nullopt;
  }
}

i64 bitsOf(const llvm::ConstantFP* constant) {
  return static_cast<i64>(constant->getValueAPF().bitcastToAPInt().getZExtValue());
}

llvm::Constant* fold(llvm::Instruction& instruction) {
  const std::optional<ir::Op> op = arithmeticOf(instruction);
  if (!op) {
    const bool converts = llvm::isa<llvm::CastInst, llvm::UnaryOperator>(instruction);
    return converts ? llvm::ConstantFoldInstruction(&instruction, instruction.getDataLayout()) : nullptr;
  }
  const auto* left = llvm::dyn_cast<llvm::ConstantFP>(instruction.getOperand(0));
  const auto* right = llvm::dyn_cast<llvm::ConstantFP>(instruction.getOperand(1));
  if (left == nullptr || right == nullptr) return nullptr;
  const llvm::Type* type = instruction.getType();
  const std::optional<i64> bits =
      ir::foldBinary(*op, type->isFloatTy() ? ir::Type::F32 : ir::Type::F64, bitsOf(left), bitsOf(right));
  if (!bits) return nullptr;
  const llvm::APInt pattern(type->getScalarSizeInBits(), static_cast<u64>(*bits));
  return llvm::ConstantFP::get(instruction.getContext(), llvm::APFloat(type->getFltSemantics(), pattern));
}

}  // namespace

bool foldFloatConstants(Unit& unit, Analyses& /*analyses*/) {
  bool changed = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(unit.function()))) {
    llvm::Constant* folded = instruction.getType()->isFloatingPointTy() ? fold(instruction) : nullptr;
    if (folded == nullptr) continue;
    instruction.replaceAllUsesWith(folded);
    instruction.eraseFromParent();
    changed = true;
  }
  return changed;
}

}  // namespace hearth::optimizer
