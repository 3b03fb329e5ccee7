// Null checks are explicit branches in the middle end, which keeps them in order with all else and lets LLVM remove the
// redundant ones. Two kinds go back to the hardware, whose fault on a low address throws the same exception.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

constexpr u64 kUnmappedBytes = 4096;

// Whether the address was computed from another by more than a field's offset. Such an address is null only by accident
// of unsafe code, and a test of it in each iteration would keep a loop over a span from being vectorized.
bool isArithmetic(llvm::Value* address) {
  if (auto* cast = llvm::dyn_cast<llvm::IntToPtrInst>(address)) address = cast->getOperand(0);
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(address)) {
    return llvm::any_of(phi->incoming_values(), [&](llvm::Value* incoming) {
      return llvm::isa<llvm::BinaryOperator>(incoming) ||
             (llvm::isa<llvm::GetElementPtrInst>(incoming) && llvm::getUnderlyingObject(incoming) == phi);
    });
  }
  return llvm::isa<llvm::GetElementPtrInst, llvm::BinaryOperator>(address);
}

}  // namespace

bool relaxNullChecks(Unit& unit, Analyses& /*analyses*/) {
  bool changed = false;
  for (const NullTest& test : std::exchange(unit.nullTests(), {})) {
    auto* comparison = llvm::cast_or_null<llvm::ICmpInst>(test.comparison);
    if (comparison == nullptr) continue;

    llvm::APInt offset(64, 0);
    llvm::Value* base =
        comparison->getOperand(0)->stripAndAccumulateConstantOffsets(comparison->getDataLayout(), offset, true);
    if (base != comparison->getOperand(0) && offset.ult(kUnmappedBytes)) {
      comparison->setOperand(0, base);
      changed = true;
    }
    if (test.accessFollows && isArithmetic(comparison->getOperand(0))) {
      comparison->replaceAllUsesWith(llvm::ConstantInt::getFalse(unit.context()));
      changed = true;
    }
  }
  return changed;
}

// Only outside regions, where the thrower is a call and no invoke: nothing in this frame runs after the fault.
bool markImplicitNullChecks(Unit& unit, Analyses& /*analyses*/) {
  using namespace llvm::PatternMatch;
  for (llvm::BasicBlock& block : unit.function()) {
    llvm::CmpPredicate predicate;
    llvm::Value* pointer = nullptr;
    llvm::BasicBlock* ifTrue = nullptr;
    llvm::BasicBlock* ifFalse = nullptr;
    if (!match(block.getTerminator(), m_Br(m_ICmp(predicate, m_Value(pointer), m_Zero()), ifTrue, ifFalse))) continue;
    if (!pointer->getType()->isPointerTy() || !llvm::ICmpInst::isEquality(predicate)) continue;

    const llvm::Instruction& ifNull = (predicate == llvm::ICmpInst::ICMP_EQ ? ifTrue : ifFalse)->front();
    if (llvm::isa<llvm::CallInst>(ifNull) && unit.calls(ifNull, unit.environment().throwNullReference)) {
      block.getTerminator()->setMetadata(llvm::LLVMContext::MD_make_implicit, llvm::MDNode::get(unit.context(), {}));
    }
  }
  return false;
}

}  // namespace hearth::optimizer
