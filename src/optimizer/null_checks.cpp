// Null checks are explicit branches in the middle end, which keeps them in order with all else and lets LLVM remove the
// redundant ones. Two kinds go back to the hardware, whose fault on a low address throws the same exception.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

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

bool isNear(const llvm::Value* address, const llvm::Value* pointer, const llvm::DataLayout& layout) {
  llvm::APInt offset(64, 0);
  return address->stripAndAccumulateConstantOffsets(layout, offset, true) == pointer && offset.ult(kUnmappedBytes / 2);
}

// The access that would fault if `pointer` were null, if that is the first that the block does with any effect.
llvm::Instruction* firstAccess(llvm::BasicBlock& block, const llvm::Value* pointer) {
  for (llvm::Instruction& instruction : block) {
    if (const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction)) {
      if (isNear(address, pointer, block.getDataLayout())) return &instruction;
      if (llvm::getUnderlyingObject(address) == llvm::getUnderlyingObject(pointer)) return nullptr;
    }
    if (instruction.mayHaveSideEffects() || llvm::isa<llvm::CallBase>(instruction)) return nullptr;
  }
  return nullptr;
}

// Keeps the code generator from dropping the access, or moving it past another. The fence behind it carries the site,
// since the access loses its own when it is folded into the instruction that uses it.
void pin(llvm::Instruction& access, const llvm::DebugLoc& location) {
  auto fenceBefore = [](llvm::Instruction* position) {
    return llvm::IRBuilder<>(position).CreateFence(llvm::AtomicOrdering::SequentiallyConsistent,
                                                   llvm::SyncScope::SingleThread);
  };
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&access)) {
    load->setVolatile(true);
  } else {
    llvm::cast<llvm::StoreInst>(access).setVolatile(true);
  }
  fenceBefore(&access)->setDebugLoc({});
  fenceBefore(access.getNextNode())->setDebugLoc(location);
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

// The thrower must be a call and no invoke: then nothing in this frame runs after the fault.
bool makeNullChecksImplicit(Unit& unit, Analyses& /*analyses*/) {
  using namespace llvm::PatternMatch;
  bool changed = false;
  for (llvm::BasicBlock& block : unit.function()) {
    llvm::CmpPredicate predicate;
    llvm::Value* pointer = nullptr;
    llvm::BasicBlock* ifNull = nullptr;
    llvm::BasicBlock* otherwise = nullptr;
    llvm::Instruction* branch = block.getTerminator();
    if (!match(branch, m_Br(m_ICmp(predicate, m_Value(pointer), m_Zero()), ifNull, otherwise))) continue;
    if (!pointer->getType()->isPointerTy() || !llvm::ICmpInst::isEquality(predicate)) continue;
    if (predicate == llvm::ICmpInst::ICMP_NE) std::swap(ifNull, otherwise);

    const llvm::Instruction& thrower = ifNull->front();
    if (!llvm::isa<llvm::CallInst>(thrower) || !unit.calls(thrower, unit.environment().throwNullReference)) continue;
    llvm::Instruction* access =
        otherwise->getSinglePredecessor() != nullptr ? firstAccess(*otherwise, pointer) : nullptr;
    if (access == nullptr) continue;

    pin(*access, thrower.getDebugLoc());
    llvm::Value* comparison = branch->getOperand(0);
    branch->eraseFromParent();
    llvm::BranchInst::Create(otherwise, &block);
    llvm::RecursivelyDeleteTriviallyDeadInstructions(comparison);
    changed = true;
  }
  if (changed) llvm::removeUnreachableBlocks(unit.function());
  return changed;
}

}  // namespace hearth::optimizer
