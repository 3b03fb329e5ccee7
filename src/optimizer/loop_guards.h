// The tests that run before the fast copy of a loop, and prove for all its iterations what it no longer checks.
//
// Iterations are numbered from 0. Each counted exit bounds the number of the last one. A value that changes by the
// same step in each iteration, and does not wrap between the first and the last, satisfies a comparison in all of them
// if it does at both ends. The guards compute those ends exactly, in 64 bits: the count is below 2^31, and steps have
// 32 bits.
#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <map>
#include <optional>
#include <tuple>

namespace hearth::optimizer {

struct FunctionFacts {
  llvm::LoopInfo& loops;
  llvm::DominatorTree& dominators;
  llvm::AAResults& aliases;
  llvm::TargetLibraryInfo& library;
  llvm::AssumptionCache& assumptions;
};

class LoopGuards {
 public:
  // A guard that fails goes to `fallback`.
  LoopGuards(llvm::Loop& loop, llvm::BasicBlock* fallback, const FunctionFacts& facts);

  // Behind all guards that have been flushed.
  llvm::Instruction* position() const { return loop_.getLoopPreheader()->getTerminator(); }

  // Moves an instruction of the loop to that position.
  void hoist(llvm::Instruction& instruction);
  bool isInduction(llvm::Value* value);

  void require(llvm::Value* condition, bool outcome = true);
  // Branches on what has been required since the last time.
  void flush();

  // The next two say whether they could add guards to that effect.

  // `comparison` is tested in every iteration, in `block`, and the loop is left unless it has `outcome`. On success,
  // it is sure to have that outcome in the first iteration, unless `block` is the latch.
  bool countExit(llvm::BasicBlock* block, llvm::ICmpInst& comparison, bool outcome);
  bool requireThroughout(llvm::BasicBlock* block, llvm::ICmpInst& comparison, bool outcome);

  // Replaces the extension of a 32-bit index by a 64-bit induction variable, which the vectorizer understands, if it
  // can.
  void widen(llvm::CastInst& extension);

  // Rewrites the exits whose count LLVM could not find, so that it can. Call it last.
  void finish();

 private:
  struct CountedExit {
    llvm::BasicBlock* block;
    llvm::Value* passes;         // how often the loop goes on from there
    llvm::ICmpInst* comparison;  // null if LLVM knows the count
    bool outcome;
  };

  // A value as a function of the iteration, in 64 bits.
  struct Line {
    llvm::Value* first;
    llvm::Value* step;
    llvm::Value* last;
  };

  // Scalar evolution never revises an expression that it has built, so it is begun afresh when operands become
  // invariant.
  struct Evolution {
    Evolution(llvm::Function& function, const FunctionFacts& facts);

    llvm::ScalarEvolution scalars;
    llvm::SCEVExpander expander;
    std::map<std::tuple<const llvm::SCEV*, bool, llvm::Value*>, Line> lines;
  };

  Evolution& evolution();
  llvm::ScalarEvolution& scalars() { return evolution().scalars; }
  bool isInvariant(const llvm::SCEV* value);
  bool isLinear(const llvm::SCEV* value);
  llvm::Value* expand(const llvm::SCEV* value, bool isSigned);
  llvm::Value* expandStart(const llvm::SCEV* start, bool isSigned);
  void requireFits(llvm::Value* value, llvm::Type* type, bool isSigned);
  Line lineOf(const llvm::SCEV* value, bool isSigned, llvm::Value* lastIteration);
  Line makeLine(const llvm::SCEV* value, bool isSigned, llvm::Value* lastIteration);
  llvm::Value* countPasses(llvm::ICmpInst& comparison, bool outcome);
  llvm::Value* lastIterationOf(llvm::BasicBlock* block);
  bool requireNonNull(llvm::ICmpInst& comparison, bool outcome);
  llvm::Value* iteration();
  llvm::IRBuilder<>& builder();

  llvm::Loop& loop_;
  llvm::BasicBlock* fallback_;
  const FunctionFacts& facts_;
  std::optional<Evolution> evolution_;
  llvm::IRBuilder<> builder_;
  llvm::SmallSetVector<llvm::Value*, 16> pending_;
  llvm::SmallVector<CountedExit> exits_;
  std::map<std::vector<bool>, llvm::Value*> lastIterations_;  // by which of the exits come first
  llvm::PHINode* iteration_ = nullptr;
};

}  // namespace hearth::optimizer
