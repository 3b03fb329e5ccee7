// The collector may stop a thread at any instruction, and keeps an object only if some register or stack word points
// into it. But LLVM rearranges address arithmetic freely: it turns `a[i - k]` into `(a - k)[i]`, and then forgets `a`.
//
// So each address has an anchor, a pointer that the program itself held and that is known to point into the object.
// Unless every way of summing the address stays inside the object, a fake use keeps the anchor alive until after the
// access. In a loop that does not change the anchor, that use goes on one exit: a value that is live there is live
// throughout the loop, and the register allocator is free to leave it on the stack.
//
// This runs after the middle end, whose vectorizer a fake use would stop, and before loop strength reduction and
// instruction selection, which cannot remove one.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "optimizer/heap_operations.h"
#include "optimizer/passes.h"
#include "types/object.h"

namespace hearth::optimizer {
namespace {

// Whether the code generator can split the index only into parts that are not negative.
bool hasNoNegativePart(llvm::Value* index) {
  using namespace llvm::PatternMatch;
  llvm::Value* inner = nullptr;
  if (match(index, m_NonNegative())) return true;
  if (match(index, m_Shl(m_Value(inner), m_ConstantInt())) || match(index, m_Mul(m_Value(inner), m_NonNegative()))) {
    return hasNoNegativePart(inner);
  }
  if (match(index, m_Add(m_Value(inner), m_NonNegative()))) return hasNoNegativePart(inner);
  if (match(index, m_ZExt(m_Value(inner)))) {
    return !match(inner, m_NSWAdd(m_Value(), m_Value())) && !match(inner, m_NSWSub(m_Value(), m_Value()));
  }
  return match(index, m_And(m_Value(), m_NonNegative())) || match(index, m_LShr(m_Value(), m_ConstantInt()));
}

// An address, taken apart into the pointer that it starts from and the nature of what is added.
struct Derivation {
  llvm::Value* root = nullptr;
  u32 steps = 0;
  bool isConstant = true;
  bool onlyAscends = true;
  bool isInBounds = true;

  explicit Derivation(llvm::Value* address) {
    while (llvm::Value* source = sourceOf(address)) address = source;
    root = address;
  }

  // Given that the root and the address point into one object, whether every partial sum does.
  bool staysInside() const { return onlyAscends || (isConstant && steps == 1); }

 private:
  llvm::Value* sourceOf(llvm::Value* address) {
    if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(address)) {
      using namespace llvm::PatternMatch;
      const llvm::APInt* bytes = nullptr;
      const bool isWithinAnyObject =
          match(step, m_PtrAdd(m_Value(), m_APInt(bytes))) && bytes->ule(Object::kMinimumSize - Object::kHeaderSize);
      steps++;
      isConstant &= step->hasAllConstantIndices();
      onlyAscends &= llvm::all_of(step->indices(), hasNoNegativePart);
      isInBounds &= step->isInBounds() || isWithinAnyObject;
      return step->getPointerOperand();
    }
    if (llvm::isa<llvm::FreezeInst, llvm::ExtractElementInst>(address)) {
      llvm::Value* source = llvm::cast<llvm::Instruction>(address)->getOperand(0);
      return !source->getType()->isVectorTy() || llvm::isa<llvm::GetElementPtrInst>(source) ? source : nullptr;
    }
    return address->getType()->isVectorTy() ? llvm::getSplatValue(address) : nullptr;
  }
};

bool isMerge(const llvm::Value* value) { return llvm::isa<llvm::PHINode, llvm::SelectInst>(value); }

llvm::iterator_range<llvm::Use*> alternativesOf(llvm::Instruction* merge) {
  return llvm::drop_begin(merge->operands(), llvm::isa<llvm::SelectInst>(merge) ? 1 : 0);
}

class Anchors {
 public:
  llvm::Value* of(llvm::Value* root) {
    if (!isMerge(root)) return root;
    if (const auto known = anchors_.find(root); known != anchors_.end()) return known->second;

    auto* merge = llvm::cast<llvm::Instruction>(root);
    Origins origins;
    origins.collect(merge);
    if (origins.areExact) return anchors_[root] = root;
    if (origins.roots.size() == 1) return anchors_[root] = *origins.roots.begin();
    return mergeAnchors(merge);
  }

 private:
  // All that flows into a phi or select.
  struct Origins {
    llvm::SmallPtrSet<llvm::Value*, 8> merges;
    llvm::SmallPtrSet<llvm::Value*, 8> roots;
    bool areExact = true;  // each points into its object, and is no induction variable that LLVM may yet rewrite

    void collect(llvm::Instruction* merge) {
      if (!merges.insert(merge).second) return;
      for (llvm::Value* alternative : alternativesOf(merge)) {
        const Derivation derivation(alternative);
        if (isMerge(derivation.root)) {
          areExact &= derivation.steps == 0;
          collect(llvm::cast<llvm::Instruction>(derivation.root));
        } else {
          areExact &= derivation.isInBounds && derivation.onlyAscends;
          roots.insert(derivation.root);
        }
      }
    }
  };

  // A twin of the phi or select that chooses among the anchors instead.
  llvm::Value* mergeAnchors(llvm::Instruction* merge) {
    if (merge->getType()->isVectorTy()) return anchors_[merge] = merge;
    llvm::Instruction* twin = merge->clone();
    twin->insertBefore(merge->getIterator());
    anchors_[merge] = twin;
    anchors_[twin] = twin;
    for (llvm::Use& alternative : alternativesOf(twin)) alternative.set(of(Derivation(alternative).root));

    auto* phi = llvm::dyn_cast<llvm::PHINode>(twin);
    if (llvm::Value* only = phi != nullptr ? phi->hasConstantValue() : nullptr) {
      anchors_.erase(twin);
      twin->replaceAllUsesWith(only);
      twin->eraseFromParent();
    }
    return anchors_[merge];
  }

  std::map<llvm::Value*, llvm::WeakTrackingVH> anchors_;
};

// Whether the instruction uses the operand as an address, and has finished with it when the next instruction starts.
bool isAccess(const llvm::Use& use) {
  const llvm::User* user = use.getUser();
  if (llvm::isa<llvm::StoreInst>(user)) return use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex();
  return llvm::isa<llvm::LoadInst, llvm::IntrinsicInst>(user) || heapOperationOf(user) == HeapOperation::WriteBarrier;
}

class BaseKeeper {
 public:
  BaseKeeper(llvm::LoopInfo& loops, llvm::DominatorTree& dominators) : loops_(loops), dominators_(dominators) {}

  bool run(llvm::Function& function) {
    llvm::SmallVector<llvm::Use*> uses;
    for (llvm::BasicBlock& block : function) {
      if (!dominators_.isReachableFromEntry(&block)) continue;
      // Backwards, so that the last access of a block comes first and its fake use serves the others.
      for (llvm::Instruction& instruction : llvm::reverse(block)) {
        if (isMerge(&instruction) || llvm::isa<llvm::GetElementPtrInst, llvm::ICmpInst, llvm::PtrToIntInst,
                                               llvm::FreezeInst, llvm::ExtractElementInst>(instruction)) {
          continue;
        }
        for (llvm::Use& use : instruction.operands()) {
          if (use->getType()->isPtrOrPtrVectorTy() && llvm::isa<llvm::Instruction>(use)) uses.push_back(&use);
        }
      }
    }
    for (llvm::Use* use : uses) protect(*use);
    return changed_;
  }

 private:
  void protect(llvm::Use& use) {
    auto* user = llvm::cast<llvm::Instruction>(use.getUser());
    const Derivation derivation(use.get());
    llvm::Value* anchor = anchors_.of(derivation.root);
    if (llvm::isa<llvm::Constant, llvm::AllocaInst>(anchor)) return;

    llvm::Loop* outermost = nullptr;
    for (llvm::Loop* loop = loops_.getLoopFor(user->getParent()); loop != nullptr && loop->isLoopInvariant(anchor);
         loop = loop->getParentLoop()) {
      outermost = loop;
    }
    const bool mayBeStrengthReduced = outermost != nullptr && !derivation.isConstant;
    if (anchor == derivation.root && derivation.staysInside() && !mayBeStrengthReduced) return;

    if (outermost != nullptr) {
      if (kept_.insert({outermost, anchor}).second) keepBefore(pointThatFollows(*outermost, anchor), anchor);
    } else if (!isAccess(use)) {
      // The address is handed on, and takes over from the anchor once it is complete.
      keepBefore(user, use.get());
      keepBefore(user, anchor);
    } else if (kept_.insert({user->getParent(), anchor}).second) {
      keepBefore(user->getNextNode(), anchor);
    }
  }

  llvm::Instruction* pointThatFollows(const llvm::Loop& loop, llvm::Value* anchor) const {
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getExitBlocks(exits);
    for (llvm::BasicBlock* exit : exits) {
      llvm::Instruction* start = &*exit->getFirstInsertionPt();
      if (dominators_.dominates(anchor, start)) return start;
    }
    return &*loop.getHeader()->getFirstInsertionPt();
  }

  void keepBefore(llvm::Instruction* position, llvm::Value* pointer) {
    llvm::IRBuilder<>(position).CreateIntrinsic(llvm::Intrinsic::fake_use, {}, pointer);
    changed_ = true;
  }

  llvm::LoopInfo& loops_;
  llvm::DominatorTree& dominators_;
  Anchors anchors_;
  llvm::DenseSet<std::pair<const void*, llvm::Value*>> kept_;  // a loop or a block, and an anchor
  bool changed_ = false;
};

}  // namespace

bool keepBasePointers(Unit& unit, Analyses& analyses) {
  llvm::Function& function = unit.function();
  return BaseKeeper(analyses.getResult<llvm::LoopAnalysis>(function),
                    analyses.getResult<llvm::DominatorTreeAnalysis>(function))
      .run(function);
}

}  // namespace hearth::optimizer
