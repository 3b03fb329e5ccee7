#include "optimizer/loop_guards.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "support/integers.h"

namespace hearth::optimizer {
namespace {

using llvm::ICmpInst;

constexpr u64 kIterationLimit = u64{1} << 31;
constexpr u32 kGuardWeight = 500;  // against 1 for failing

ICmpInst::Predicate predicateFor(const ICmpInst& comparison, bool outcome) {
  return outcome ? comparison.getPredicate() : comparison.getInversePredicate();
}

}  // namespace

LoopGuards::LoopGuards(llvm::Loop& loop, llvm::BasicBlock* fallback, const FunctionFacts& facts)
    : loop_(loop), fallback_(fallback), facts_(facts), builder_(fallback->getContext()) {}

LoopGuards::Evolution::Evolution(llvm::Function& function, const FunctionFacts& facts)
    : scalars(function, facts.library, facts.assumptions, facts.dominators, facts.loops), expander(scalars, "guard") {}

LoopGuards::Evolution& LoopGuards::evolution() {
  return evolution_ ? *evolution_ : evolution_.emplace(*fallback_->getParent(), facts_);
}

void LoopGuards::hoist(llvm::Instruction& instruction) {
  evolution_.reset();
  instruction.moveBefore(position()->getIterator());
}

bool LoopGuards::isInduction(llvm::Value* value) {
  return scalars().isSCEVable(value->getType()) &&
         scalars().hasComputableLoopEvolution(scalars().getSCEV(value), &loop_);
}

llvm::IRBuilder<>& LoopGuards::builder() {
  builder_.SetInsertPoint(position());
  return builder_;
}

void LoopGuards::require(llvm::Value* condition, bool outcome) {
  pending_.insert(outcome ? condition : builder().CreateNot(condition));
}

void LoopGuards::flush() {
  if (pending_.empty()) return;
  llvm::Value* all = builder().CreateAnd(pending_.getArrayRef());
  pending_.clear();
  llvm::BasicBlock* guard = loop_.getLoopPreheader();
  llvm::BasicBlock* rest = llvm::SplitBlock(guard, guard->getTerminator(), &facts_.dominators, &facts_.loops);
  guard->getTerminator()->eraseFromParent();
  llvm::MDNode* weights = llvm::MDBuilder(guard->getContext()).createBranchWeights(kGuardWeight, 1);
  llvm::IRBuilder<>(guard).CreateCondBr(all, rest, fallback_, weights);
}

bool LoopGuards::isInvariant(const llvm::SCEV* value) {
  return scalars().isLoopInvariant(value, &loop_) && evolution().expander.isSafeToExpandAt(value, position());
}

bool LoopGuards::isLinear(const llvm::SCEV* value) {
  llvm::Type* type = value->getType();
  if (!type->isIntegerTy(32) && !type->isIntegerTy(64)) return false;
  if (isInvariant(value)) return true;

  if (const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(value)) {
    if (recurrence->getLoop() != &loop_ || !recurrence->isAffine()) return false;
    const llvm::SCEV* step = recurrence->getOperand(1);
    return isInvariant(recurrence->getStart()) && isInvariant(step) &&
           scalars().getSignedRange(step).getMinSignedBits() <= 32;
  }
  if (llvm::isa<llvm::SCEVZeroExtendExpr, llvm::SCEVSignExtendExpr>(value)) return isLinear(value->operands()[0]);
  if (llvm::isa<llvm::SCEVAddExpr>(value) && type->isIntegerTy(64)) {
    auto varies = [&](const llvm::SCEV* term) { return !isInvariant(term); };
    return llvm::count_if(value->operands(), varies) == 1 && isLinear(*llvm::find_if(value->operands(), varies));
  }
  return false;
}

llvm::Value* LoopGuards::expand(const llvm::SCEV* value, bool isSigned) {
  llvm::Value* expanded = evolution().expander.expandCodeFor(value, value->getType(), position());
  return builder().CreateIntCast(expanded, builder_.getInt64Ty(), isSigned);
}

void LoopGuards::requireFits(llvm::Value* value, llvm::Type* type, bool isSigned) {
  llvm::Value* roundTrip = builder().CreateIntCast(builder().CreateTrunc(value, type), value->getType(), isSigned);
  require(builder_.CreateICmpEQ(roundTrip, value));
}

// A constant term is added in 64 bits, so that LLVM sees how far `a[i + k]` is from `a[i + k + 1]`.
llvm::Value* LoopGuards::expandStart(const llvm::SCEV* start, bool isSigned) {
  if (!start->getType()->isIntegerTy(32) || llvm::isa<llvm::SCEVConstant>(start)) return expand(start, isSigned);
  const auto* term =
      llvm::isa<llvm::SCEVAddExpr>(start) ? llvm::dyn_cast<llvm::SCEVConstant>(start->operands()[0]) : nullptr;
  llvm::Value* first = expand(term != nullptr ? scalars().getMinusSCEV(start, term) : start, true);
  if (term != nullptr) first = builder_.CreateNSWAdd(first, builder_.getInt64(term->getAPInt().getSExtValue()));
  requireFits(first, start->getType(), isSigned);
  return first;
}

LoopGuards::Line LoopGuards::lineOf(const llvm::SCEV* value, bool isSigned, llvm::Value* lastIteration) {
  const auto key = std::tuple(value, isSigned, lastIteration);
  auto& lines = evolution().lines;
  if (const auto known = lines.find(key); known != lines.end()) return known->second;
  return lines[key] = makeLine(value, isSigned, lastIteration);
}

// A 32-bit value is extended as `isSigned` says. A 64-bit one is exact only modulo 2^64.
LoopGuards::Line LoopGuards::makeLine(const llvm::SCEV* value, bool isSigned, llvm::Value* lastIteration) {
  if (isInvariant(value)) {
    llvm::Value* constant = expand(value, isSigned);
    return {constant, builder_.getInt64(0), constant};
  }
  if (const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(value)) {
    llvm::Value* first = expandStart(recurrence->getStart(), isSigned);
    llvm::Value* step = expand(recurrence->getOperand(1), true);
    llvm::Value* last = builder_.CreateAdd(first, builder_.CreateMul(step, lastIteration));
    if (value->getType()->isIntegerTy(32)) requireFits(last, value->getType(), isSigned);
    return {first, step, last};
  }
  if (!llvm::isa<llvm::SCEVAddExpr>(value)) {
    return lineOf(value->operands()[0], llvm::isa<llvm::SCEVSignExtendExpr>(value), lastIteration);
  }
  Line sum = lineOf(value->operands()[0], isSigned, lastIteration);
  for (const llvm::SCEV* operand : value->operands().drop_front()) {
    const Line term = lineOf(operand, isSigned, lastIteration);
    sum = {builder().CreateAdd(sum.first, term.first), builder_.CreateAdd(sum.step, term.step),
           builder_.CreateAdd(sum.last, term.last)};
  }
  return sum;
}

// For the loops that LLVM cannot count because their variable might wrap, such as `for (; i <= n; i += 4)`. With a
// step that is no constant, the division would cost more than the checks of a short loop.
llvm::Value* LoopGuards::countPasses(ICmpInst& comparison, bool outcome) {
  llvm::Type* type = comparison.getOperand(0)->getType();
  if (!type->isIntegerTy(32) || comparison.isEquality()) return nullptr;
  ICmpInst::Predicate predicate = predicateFor(comparison, outcome);
  const llvm::SCEV* variable = scalars().getSCEV(comparison.getOperand(0));
  const llvm::SCEV* bound = scalars().getSCEV(comparison.getOperand(1));
  if (isInvariant(variable)) {
    std::swap(variable, bound);
    predicate = ICmpInst::getSwappedPredicate(predicate);
  }
  const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(variable);
  if (recurrence == nullptr || isInvariant(variable) || !isLinear(variable) || !isInvariant(bound)) return nullptr;
  const auto* constantStep = llvm::dyn_cast<llvm::SCEVConstant>(recurrence->getOperand(1));
  const i64 step = constantStep != nullptr ? constantStep->getAPInt().getSExtValue() : 0;
  const bool ascends = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
  if (ascends ? step <= 0 : step >= 0) return nullptr;

  const bool isSigned = ICmpInst::isSigned(predicate);
  llvm::Value* first = expand(recurrence->getStart(), isSigned);
  llvm::Value* limit = expand(bound, isSigned);
  llvm::Value* distance = ascends ? builder_.CreateSub(limit, first) : builder_.CreateSub(first, limit);
  const i64 stride = std::abs(step);
  const i64 rounding = ICmpInst::isStrictPredicate(predicate) ? stride - 1 : stride;
  llvm::Value* span = builder_.CreateBinaryIntrinsic(
      llvm::Intrinsic::smax, builder_.CreateAdd(distance, builder_.getInt64(rounding)), builder_.getInt64(0));
  llvm::Value* passes = builder_.CreateUDiv(span, builder_.getInt64(stride));
  requireFits(builder_.CreateAdd(first, builder_.CreateMul(passes, builder_.getInt64(step))), type, isSigned);
  return passes;
}

bool LoopGuards::countExit(llvm::BasicBlock* block, ICmpInst& comparison, bool outcome) {
  CountedExit exit = {block, nullptr, nullptr, outcome};
  const llvm::SCEV* known = scalars().getExitCount(&loop_, block);
  const bool decidesAlone = block->getTerminator()->getOperand(0) == &comparison;
  if (decidesAlone && !llvm::isa<llvm::SCEVCouldNotCompute>(known) && isInvariant(known)) {
    exit.passes = expand(known, false);
  } else {
    exit.passes = countPasses(comparison, outcome);
    exit.comparison = &comparison;
  }
  if (exit.passes == nullptr) return false;

  require(builder().CreateICmpULT(exit.passes, builder_.getInt64(kIterationLimit)));
  if (block != loop_.getLoopLatch()) require(builder_.CreateIsNotNull(exit.passes));
  exits_.push_back(exit);
  return true;
}

// No later iteration reaches `block`.
llvm::Value* LoopGuards::lastIterationOf(llvm::BasicBlock* block) {
  auto precedes = [&](const CountedExit& exit) { return facts_.dominators.properlyDominates(exit.block, block); };
  const auto preceding = llvm::map_range(exits_, precedes);
  llvm::Value*& last = lastIterations_[{preceding.begin(), preceding.end()}];
  if (last != nullptr) return last;
  for (const CountedExit& exit : exits_) {
    llvm::Value* bound = precedes(exit) ? builder().CreateSub(exit.passes, builder_.getInt64(1)) : exit.passes;
    last = last == nullptr ? bound : builder().CreateBinaryIntrinsic(llvm::Intrinsic::umin, last, bound);
  }
  return last;
}

// Offsets do not lead from an object to null.
bool LoopGuards::requireNonNull(ICmpInst& comparison, bool outcome) {
  const bool testsForNull = llvm::isa<llvm::ConstantPointerNull>(comparison.getOperand(1));
  if (!testsForNull || predicateFor(comparison, outcome) != ICmpInst::ICMP_NE) return false;
  const llvm::SCEV* base = scalars().getPointerBase(scalars().getSCEV(comparison.getOperand(0)));
  if (!isInvariant(base)) return false;
  llvm::Value* pointer = evolution().expander.expandCodeFor(base, base->getType(), position());
  require(builder().CreateIsNotNull(pointer));
  return true;
}

bool LoopGuards::requireThroughout(llvm::BasicBlock* block, ICmpInst& comparison, bool outcome) {
  if (comparison.getOperand(0)->getType()->isPointerTy()) return requireNonNull(comparison, outcome);
  const llvm::SCEV* operands[] = {scalars().getSCEV(comparison.getOperand(0)),
                                  scalars().getSCEV(comparison.getOperand(1))};
  if (exits_.empty() || !isLinear(operands[0]) || !isLinear(operands[1])) return false;

  const ICmpInst::Predicate predicate = predicateFor(comparison, outcome);
  auto exactLine = [&](const llvm::SCEV* operand) {
    const Line line = lineOf(operand, ICmpInst::isSigned(predicate), lastIterationOf(block));
    if (operand->getType()->isIntegerTy(64) && !isInvariant(operand)) {
      require(builder().CreateIsNotNeg(builder().CreateOr(line.first, line.last)));
    }
    return line;
  };
  const Line left = exactLine(operands[0]);
  const Line right = exactLine(operands[1]);
  auto atBothEnds = [&](ICmpInst::Predicate order) {
    llvm::Value* atFirst = builder().CreateICmp(order, left.first, right.first);
    return builder_.CreateAnd(atFirst, builder_.CreateICmp(order, left.last, right.last));
  };
  if (predicate == ICmpInst::ICMP_NE) {
    llvm::Value* below = atBothEnds(ICmpInst::ICMP_ULT);
    require(builder_.CreateOr(below, atBothEnds(ICmpInst::ICMP_UGT)));
  } else {
    require(atBothEnds(predicate));
  }
  return true;
}

llvm::Value* LoopGuards::iteration() {
  if (iteration_ != nullptr) return iteration_;
  llvm::BasicBlock* latch = loop_.getLoopLatch();
  llvm::IRBuilder<> inLoop(loop_.getHeader(), loop_.getHeader()->begin());
  iteration_ = inLoop.CreatePHI(inLoop.getInt64Ty(), 2, "iteration");
  inLoop.SetInsertPoint(latch->getTerminator());
  iteration_->addIncoming(inLoop.getInt64(0), loop_.getLoopPreheader());
  iteration_->addIncoming(inLoop.CreateAdd(iteration_, inLoop.getInt64(1), "", true, true), latch);
  return iteration_;
}

void LoopGuards::widen(llvm::CastInst& extension) {
  if (exits_.empty() || !extension.getSrcTy()->isIntegerTy(32) || !extension.getDestTy()->isIntegerTy(64)) return;
  const llvm::SCEV* index = scalars().getSCEV(extension.getOperand(0));
  if (isInvariant(index) || !isLinear(index)) return;

  const Line line = lineOf(index, llvm::isa<llvm::SExtInst>(extension), lastIterationOf(extension.getParent()));
  llvm::IRBuilder<> inLoop(&extension);
  extension.replaceAllUsesWith(inLoop.CreateNSWAdd(line.first, inLoop.CreateNSWMul(iteration(), line.step)));
}

void LoopGuards::finish() {
  flush();
  evolution_.reset();
  for (const CountedExit& exit : exits_) {
    if (exit.comparison == nullptr) continue;
    const ICmpInst::Predicate predicate = exit.outcome ? ICmpInst::ICMP_NE : ICmpInst::ICMP_EQ;
    llvm::Value* number = iteration();
    llvm::IRBuilder<> inLoop(exit.comparison);
    exit.comparison->replaceAllUsesWith(inLoop.CreateICmp(predicate, number, exit.passes));
  }
}

}  // namespace hearth::optimizer
