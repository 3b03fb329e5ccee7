// `musttail` demands that caller and callee have one signature, so tail calls are plain `tail` calls, which the code
// generator turns into jumps if nothing but their return follows. optimizer/machine_passes.cpp checks that it did.
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {

bool isolateTailCalls(Unit& unit, Analyses& /*analyses*/) {
  llvm::SmallVector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(unit.function())) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->isTailCall() && unit.placeOf(call->getDebugLoc()).isTailCall) calls.push_back(call);
  }
  for (llvm::CallInst* call : calls) {
    llvm::BasicBlock* block = call->getParent();
    llvm::changeToUnreachable(call->getNextNode());
    block->getTerminator()->eraseFromParent();
    llvm::ReturnInst::Create(unit.context(), call->getType()->isVoidTy() ? nullptr : call, block);
  }
  if (calls.empty()) return false;
  llvm::removeUnreachableBlocks(unit.function());
  return true;
}

}  // namespace hearth::optimizer
