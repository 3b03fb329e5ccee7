// Small rewrites where LLVM's own judgement suits managed kernels badly.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "optimizer/loop_survey.h"
#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

constexpr size_t kMaxTinyLoopInstructions = 12;
constexpr unsigned kMinTripsToUnroll = 24;
constexpr unsigned kUnrollCount = 4;

// Whether the branch does nothing but choose between the two integers that it compares.
bool choosesExtreme(const llvm::BranchInst& branch) {
  const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(branch.getCondition());
  if (comparison == nullptr || comparison->isEquality()) return false;
  auto skipIfEmpty = [](const llvm::BasicBlock* block) {
    return block->size() == 1 && block->getSingleSuccessor() != nullptr ? block->getSingleSuccessor() : block;
  };
  const llvm::BasicBlock* join = skipIfEmpty(branch.getSuccessor(0));
  if (join != skipIfEmpty(branch.getSuccessor(1)) || !llvm::hasSingleElement(join->phis())) return false;
  return llvm::all_of(join->phis().begin()->incoming_values(), [&](const llvm::Value* value) {
    return llvm::is_contained(comparison->operand_values(), value);
  });
}

size_t costOf(const llvm::Loop& loop) {
  size_t cost = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    cost += llvm::count_if(*block, [](const llvm::Instruction& instruction) {
      return !llvm::isa<llvm::PHINode, llvm::GetElementPtrInst, llvm::CastInst, llvm::BranchInst>(instruction);
    });
  }
  return cost;
}

llvm::Value* saturate(llvm::IRBuilderBase& builder, llvm::Value* reals, llvm::Type* integers) {
  const unsigned bits = integers->getScalarSizeInBits();
  auto bound = [&](double sign) { return llvm::ConstantFP::get(reals->getType(), std::ldexp(sign, bits - 1)); };
  llvm::Value* ordered = builder.CreateSelect(builder.CreateFCmpORD(reals, reals), reals, bound(0));
  llvm::Value* raised = builder.CreateSelect(builder.CreateFCmpOGT(ordered, bound(-1)), ordered, bound(-1));
  return builder.CreateSelect(builder.CreateFCmpOGE(reals, bound(1)),
                              llvm::ConstantInt::get(integers, llvm::APInt::getSignedMaxValue(bits)),
                              builder.CreateFPToSI(raised, integers));
}

}  // namespace

// A running maximum rarely changes, so its branch looks too predictable to become a select, and the loop stays scalar.
bool unbiasExtremes(Unit& unit, Analyses& /*analyses*/) {
  bool changed = false;
  for (llvm::BasicBlock& block : unit.function()) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch == nullptr || !branch->hasMetadata(llvm::LLVMContext::MD_prof) || !choosesExtreme(*branch)) continue;
    branch->setMetadata(llvm::LLVMContext::MD_prof, nullptr);
    changed = true;
  }
  return changed;
}

// A processor takes one branch in a cycle, which is the limit for a loop of a few instructions. Longer loops gain
// nothing from unrolling that would pay for compiling them.
bool chooseLoopsToUnroll(Unit& unit, Analyses& analyses) {
  bool changed = false;
  for (llvm::Loop* loop : analyses.getResult<llvm::LoopAnalysis>(unit.function()).getLoopsInPreorder()) {
    if (!loop->isInnermost() || llvm::getBooleanLoopAttribute(loop, "llvm.loop.isvectorized")) continue;
    if (costOf(*loop) > kMaxTinyLoopInstructions) continue;
    if (iterationsPerEntry(*loop, analyses.getResult<llvm::BlockFrequencyAnalysis>(unit.function())) <
        kMinTripsToUnroll) {
      continue;
    }
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", kUnrollCount);
    changed = true;
  }
  return changed;
}

// The code generator would convert each lane by itself.
bool expandVectorConversions(Unit& unit, Analyses& /*analyses*/) {
  bool changed = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(unit.function()))) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::fptosi_sat) continue;
    if (!call->getType()->isVectorTy() || call->getType()->getScalarSizeInBits() != 32) continue;
    llvm::IRBuilder<> builder(&instruction);
    instruction.replaceAllUsesWith(saturate(builder, call->getArgOperand(0), call->getType()));
    instruction.eraseFromParent();
    changed = true;
  }
  return changed;
}

}  // namespace hearth::optimizer
