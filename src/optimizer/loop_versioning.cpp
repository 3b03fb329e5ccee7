// Takes checks out of innermost loops, so that they can be vectorized while exceptions stay exact.
//
// The loop is copied. The copy stays as it is, and runs whenever a guard fails, so it is the one that throws. In the
// original, each branch whose outcome guards can promise becomes unconditional: a check on invariants or on an
// induction variable, or a branch on invariants that nearly always goes one way.
//
// Checks and loads depend on one another: `a.b[i]` checks `a`, loads `b`, checks that, loads a length, and checks `i`.
// So one walk in the order of execution both decides branches and moves invariant loads out, behind the guards that
// make them safe. It repeats until nothing changes, because the exit that bounds `i` is usually met last.
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "optimizer/loop_guards.h"
#include "optimizer/loop_survey.h"
#include "optimizer/passes.h"
#include "optimizer/unit.h"

namespace hearth::optimizer {
namespace {

constexpr u64 kMinBias = 30;         // how much more often a branch must go one way to count as decided
constexpr u64 kMaxHeaderBytes = 64;  // lengths and bounds lie this near to the start of an object

bool onlyThrows(const llvm::BasicBlock* block) {
  constexpr int kMaxBlocks = 4;
  for (int count = 0; block != nullptr && count < kMaxBlocks; count++, block = block->getUniqueSuccessor()) {
    const llvm::Instruction* last = block->getTerminator();
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(last);
    if (llvm::isa<llvm::UnreachableInst>(last) || (invoke != nullptr && invoke->doesNotReturn())) return true;
  }
  return false;
}

llvm::BranchInst* undecidedBranchOf(llvm::BasicBlock* block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
  const bool isOpen =
      branch != nullptr && branch->isConditional() && !llvm::isa<llvm::Constant>(branch->getCondition());
  return isOpen ? branch : nullptr;
}

// Null if control may go on in more than one way.
llvm::BasicBlock* decidedSuccessorOf(llvm::BasicBlock* block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
  if (branch == nullptr) return nullptr;
  if (branch->isUnconditional()) return branch->getSuccessor(0);
  const auto* condition = llvm::dyn_cast<llvm::ConstantInt>(branch->getCondition());
  return condition != nullptr ? branch->getSuccessor(condition->isOne() ? 0 : 1) : nullptr;
}

// For a branch that leaves the loop one way, the outcome that stays.
std::optional<bool> stayingOutcome(const llvm::Loop& loop, const llvm::BranchInst& branch) {
  const bool staysIfTrue = loop.contains(branch.getSuccessor(0));
  return staysIfTrue != loop.contains(branch.getSuccessor(1)) ? std::optional(staysIfTrue) : std::nullopt;
}

bool isCheck(const llvm::Loop& loop, const llvm::BranchInst& branch) {
  const std::optional<bool> staying = stayingOutcome(loop, branch);
  return staying && onlyThrows(branch.getSuccessor(*staying ? 1 : 0));
}

std::optional<bool> usualOutcome(const llvm::BranchInst& branch) {
  u64 ifTrue = 0;
  u64 ifFalse = 0;
  if (!llvm::extractBranchWeights(branch, ifTrue, ifFalse)) return std::nullopt;
  if (std::max(ifTrue, ifFalse) <= kMinBias * std::min(ifTrue, ifFalse)) return std::nullopt;
  return ifTrue > ifFalse;
}

// Calls `visit` with each use of a condition that must have `outcome` for the one that `whole` uses to have it.
void forEachPart(const llvm::Loop& loop, llvm::Use& whole, bool outcome, llvm::function_ref<void(llvm::Use&)> visit) {
  using namespace llvm::PatternMatch;
  llvm::Value* condition = whole.get();
  const bool isCompound = outcome ? match(condition, m_LogicalAnd()) : match(condition, m_LogicalOr());
  if (!isCompound || !condition->hasOneUse() || loop.isLoopInvariant(condition)) return visit(whole);
  auto* compound = llvm::cast<llvm::Instruction>(condition);
  const bool isSelectOfOr = llvm::isa<llvm::SelectInst>(compound) && !outcome;
  forEachPart(loop, compound->getOperandUse(0), outcome, visit);
  forEachPart(loop, compound->getOperandUse(isSelectOfOr ? 2 : 1), outcome, visit);
}

bool feedsAddress(const llvm::Value& value, int depth = 3) {
  return llvm::any_of(value.users(), [&](const llvm::User* user) {
    return llvm::isa<llvm::GetElementPtrInst>(user) ||
           (depth > 0 && llvm::isa<llvm::BinaryOperator>(user) && feedsAddress(*user, depth - 1));
  });
}

class Specializer {
 public:
  Specializer(llvm::Loop& loop, llvm::BasicBlock* fallback, const FunctionFacts& facts)
      : loop_(loop), facts_(facts), guards_(loop, fallback, facts) {
    llvm::LoopBlocksRPO order(&loop);
    order.perform(&facts.loops);
    blocks_.assign(order.begin(), order.end());
  }

  void run() {
    do {
      changed_ = false;
      dropDeadBlocks();
      walk();
    } while (changed_);
    if (removedCheck_) widenIndexes();
    guards_.finish();
  }

 private:
  void dropDeadBlocks() {
    llvm::SmallPtrSet<llvm::BasicBlock*, 32> live = {loop_.getHeader()};
    writers_.clear();
    for (llvm::BasicBlock* block : blocks_) {
      if (!live.contains(block)) continue;
      if (llvm::BasicBlock* next = decidedSuccessorOf(block)) {
        live.insert(next);
      } else {
        live.insert_range(llvm::successors(block));
      }
      for (llvm::Instruction& instruction : *block) {
        if (instruction.mayWriteToMemory()) writers_.push_back(&instruction);
      }
    }
    llvm::erase_if(blocks_, [&](llvm::BasicBlock* block) { return !live.contains(block); });
  }

  void walk() {
    bool mayHaveLeft = false;  // in the first iteration, before this point
    bool splitsOnIndex = false;
    llvm::BasicBlock* forced = nullptr;
    eligible_.clear();
    for (llvm::BasicBlock* block : blocks_) {
      const bool isOnEveryPath = block == forced || facts_.dominators.dominates(block, loop_.getLoopLatch());
      // A check under `if (i > 0)` would fail the guards in the very iterations that the condition keeps from it.
      if (isOnEveryPath || !splitsOnIndex) eligible_.insert(block);

      for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
        if (instruction.isTerminator() || tryToHoist(instruction, isOnEveryPath && !mayHaveLeft)) continue;
        mayHaveLeft |= !llvm::isGuaranteedToTransferExecutionToSuccessor(&instruction);
      }
      if (llvm::BranchInst* branch = undecidedBranchOf(block)) decide(*branch, isOnEveryPath);

      llvm::BasicBlock* next = decidedSuccessorOf(block);
      if (isOnEveryPath) forced = next;
      if (next != nullptr) continue;
      if (loop_.isLoopExiting(block)) {
        mayHaveLeft |= !passedAtFirst_.contains(block);
      } else {
        splitsOnIndex |= dependsOnIndex(block->getTerminator()->getOperand(0));
      }
    }
  }

  bool dependsOnIndex(llvm::Value* condition) {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(condition);
    if (instruction == nullptr || !loop_.contains(instruction)) return false;
    if (condition->getType()->isIntegerTy(1)) {
      return !llvm::isa<llvm::PHINode>(condition) &&
             llvm::any_of(instruction->operands(), [&](llvm::Value* operand) { return dependsOnIndex(operand); });
    }
    return guards_.isInduction(condition);
  }

  bool tryToHoist(llvm::Instruction& instruction, bool isSureToRun) {
    if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction) || instruction.isEHPad() ||
        instruction.mayHaveSideEffects() || !loop_.hasLoopInvariantOperands(&instruction)) {
      return false;
    }
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr ? !isUnchanging(*load) : instruction.mayReadFromMemory()) return false;

    const bool isHarmless = llvm::isSafeToSpeculativelyExecute(&instruction);
    if (!isHarmless && !isSureToRun && (load == nullptr || !readsLengthOfObject(*load))) return false;
    if (!isHarmless) guards_.flush();
    if (!isSureToRun) instruction.setMetadata(llvm::LLVMContext::MD_noundef, nullptr);
    guards_.hoist(instruction);
    changed_ = true;
    return true;
  }

  bool isUnchanging(const llvm::LoadInst& load) {
    if (load.hasMetadata(llvm::LLVMContext::MD_invariant_load)) return true;
    const llvm::MemoryLocation location = llvm::MemoryLocation::get(&load);
    return llvm::none_of(writers_, [&](const llvm::Instruction* writer) {
      return llvm::isModSet(facts_.aliases.getModRefInfo(writer, location));
    });
  }

  // Such a load is safe even where the program would not get to it. If the object is of another type than the program
  // would have made sure of, the result is a meaningless number, and only guards see it.
  bool readsLengthOfObject(const llvm::LoadInst& load) {
    if (!load.hasMetadata(llvm::LLVMContext::MD_invariant_load) || !load.getType()->isIntegerTy(32)) return false;
    llvm::APInt offset(64, 0);
    const llvm::Value* object =
        load.getPointerOperand()->stripAndAccumulateConstantOffsets(load.getDataLayout(), offset, true);
    if (offset.uge(kMaxHeaderBytes) || llvm::isa<llvm::IntToPtrInst, llvm::GetElementPtrInst>(object)) return false;
    const llvm::SimplifyQuery query(load.getDataLayout(), &facts_.dominators, nullptr, guards_.position());
    return nonNull_.contains(object) || llvm::isKnownNonZero(object, query);
  }

  void decide(llvm::BranchInst& branch, bool isOnEveryPath) {
    const std::optional<bool> staying = stayingOutcome(loop_, branch);
    const bool throws = isCheck(loop_, branch);
    const std::optional<bool> expected = staying ? staying : usualOutcome(branch);
    if (!expected) return;

    bool isDecided = true;
    forEachPart(loop_, branch.getOperandUse(0), *expected, [&](llvm::Use& part) {
      auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(part.get());
      if (part.get() == llvm::ConstantInt::getBool(branch.getContext(), *expected)) return;
      if (loop_.isLoopInvariant(part.get())) {
        requireInvariant(part.get(), *expected);
      } else if (throws && comparison != nullptr && eligible_.contains(branch.getParent()) &&
                 guards_.requireThroughout(branch.getParent(), *comparison, *expected)) {
        removedCheck_ = true;
      } else {
        isDecided = false;
        if (staying && !throws && isOnEveryPath && comparison != nullptr) countExit(branch, *comparison, *expected);
        return;
      }
      part.set(llvm::ConstantInt::getBool(branch.getContext(), *expected));
      changed_ = true;
    });
    if (isDecided) branch.setCondition(llvm::ConstantInt::getBool(branch.getContext(), *expected));
  }

  void requireInvariant(llvm::Value* condition, bool outcome) {
    using namespace llvm::PatternMatch;
    guards_.require(condition, outcome);
    llvm::Value* pointer = nullptr;
    const auto predicate = outcome ? llvm::ICmpInst::ICMP_NE : llvm::ICmpInst::ICMP_EQ;
    if (match(condition, m_SpecificICmp(predicate, m_Value(pointer), m_Zero()))) nonNull_.insert(pointer);
  }

  void countExit(llvm::BranchInst& branch, llvm::ICmpInst& comparison, bool staying) {
    llvm::BasicBlock* block = branch.getParent();
    // The comparison may be rewritten, which is right only for the iterations that reach this branch.
    if (counted_.contains(&comparison) || !comparison.hasOneUse()) return;
    if (!guards_.countExit(block, comparison, staying)) return;
    counted_.insert(&comparison);
    if (branch.getCondition() == &comparison) passedAtFirst_.insert(block);
    changed_ = true;
  }

  void widenIndexes() {
    for (llvm::BasicBlock* block : blocks_) {
      if (!eligible_.contains(block)) continue;
      for (llvm::Instruction& instruction : *block) {
        if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(instruction) && feedsAddress(instruction)) {
          guards_.widen(llvm::cast<llvm::CastInst>(instruction));
        }
      }
    }
  }

  llvm::Loop& loop_;
  const FunctionFacts& facts_;
  LoopGuards guards_;
  std::vector<llvm::BasicBlock*> blocks_;  // those that can still be reached, in reverse postorder
  std::vector<llvm::Instruction*> writers_;
  llvm::SmallPtrSet<llvm::BasicBlock*, 16> eligible_;
  llvm::SmallPtrSet<llvm::BasicBlock*, 2> passedAtFirst_;  // exits that the first iteration does not take
  llvm::SmallPtrSet<llvm::Value*, 2> counted_;
  llvm::SmallPtrSet<const llvm::Value*, 8> nonNull_;
  bool changed_ = false;
  bool removedCheck_ = false;
};

// Neither vectorizing nor unrolling it would repay the time that they take.
void leaveAsItIs(llvm::Loop& loop) {
  llvm::addStringMetadataToLoop(&loop, "llvm.loop.isvectorized", 1);
  loop.setLoopAlreadyUnrolled();
}

// Returns the preheader of the copy, which a branch that is never taken leads to.
llvm::BasicBlock* copyLoop(llvm::Loop& loop, const FunctionFacts& facts) {
  llvm::BasicBlock* fork = loop.getLoopPreheader();
  llvm::BasicBlock* preheader = llvm::SplitBlock(fork, fork->getTerminator(), &facts.dominators, &facts.loops);
  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);

  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  llvm::Loop* copy =
      llvm::cloneLoopWithPreheader(preheader, fork, &loop, copies, ".checked", &facts.loops, &facts.dominators, blocks);
  llvm::remapInstructionsInBlocks(blocks, copies);
  for (llvm::BasicBlock* exit : exits) {
    for (llvm::PHINode& phi : exit->phis()) {
      for (unsigned index = 0, count = phi.getNumIncomingValues(); index < count; index++) {
        if (!loop.contains(phi.getIncomingBlock(index))) continue;
        llvm::Value* copied = copies.lookup(phi.getIncomingValue(index));
        phi.addIncoming(copied != nullptr ? copied : phi.getIncomingValue(index),
                        llvm::cast<llvm::BasicBlock>(copies[phi.getIncomingBlock(index)]));
      }
    }
  }
  auto* fallback = llvm::cast<llvm::BasicBlock>(copies[preheader]);
  fork->getTerminator()->eraseFromParent();
  llvm::BranchInst::Create(preheader, fallback, llvm::ConstantInt::getTrue(fork->getContext()), fork);
  facts.dominators.recalculate(*fork->getParent());
  leaveAsItIs(*copy);
  return fallback;
}

bool hasCheck(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [&](llvm::BasicBlock* block) {
    const llvm::BranchInst* branch = undecidedBranchOf(block);
    return branch != nullptr && isCheck(loop, *branch);
  });
}

}  // namespace

bool versionLoops(Unit& unit, Analyses& analyses) {
  llvm::Function& function = unit.function();
  const FunctionFacts facts = {
      analyses.getResult<llvm::LoopAnalysis>(function), analyses.getResult<llvm::DominatorTreeAnalysis>(function),
      analyses.getResult<llvm::AAManager>(function), analyses.getResult<llvm::TargetLibraryAnalysis>(function),
      analyses.getResult<llvm::AssumptionAnalysis>(function)};
  const llvm::BlockFrequencyInfo& frequencies = analyses.getResult<llvm::BlockFrequencyAnalysis>(function);

  llvm::SmallVector<llvm::Loop*> chosen;
  for (llvm::Loop* loop : facts.loops.getLoopsInPreorder()) {
    if (!loop->isInnermost() || !loop->isLoopSimplifyForm()) continue;
    if (kindOf(*loop, frequencies) != LoopKind::Kernel) {
      leaveAsItIs(*loop);
    } else if (hasCheck(*loop)) {
      chosen.push_back(loop);
    }
  }
  for (llvm::Loop* loop : chosen) {
    llvm::formLCSSA(*loop, facts.dominators, &facts.loops, nullptr);
    Specializer(*loop, copyLoop(*loop, facts), facts).run();
  }
  return !chosen.empty();
}

}  // namespace hearth::optimizer
