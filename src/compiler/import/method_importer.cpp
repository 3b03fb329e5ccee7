#include "compiler/import/method_importer.h"

#include <algorithm>
#include <utility>

#include "compiler/import/objects.h"
#include "compiler/import/statics.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "runtime/monitor.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

// A smaller local is zeroed even if the method does not ask, so that the optimizer sees no undefined value.
constexpr u32 kMaxAlwaysZeroedSize = 32;
// A smaller struct argument is copied into the frame, where its fields can become registers.
constexpr u32 kMaxCopiedArgumentSize = 64;
// What a loop is taken to multiply frequencies by, where there is no profile.
constexpr double kAssumedTripCount = 8;
// Enough for small callees to be inlined.
constexpr double kUntriedPathFrequency = 0.02;

}  // namespace

FrameScope::FrameScope(Emitter& emitter, MethodDesc* method)
    : emitter_(emitter),
      frame_{method, emitter.frame, emitter.frame != nullptr ? emitter.frame->depth + 1 : 0},
      callerSite_(emitter.site()),
      callerFrequency_(emitter.frequency) {
  emitter.frame = &frame_;
  moveTo(0);
}

FrameScope::~FrameScope() {
  emitter_.frame = frame_.caller;
  emitter_.setSite(callerSite_);
  emitter_.frequency = callerFrequency_;
}

void FrameScope::moveTo(u32 ilOffset) {
  std::vector<Site>& sites = emitter_.function().sites;
  emitter_.setSite(static_cast<u32>(sites.size()));
  sites.push_back({frame_.method, ilOffset, isInlined() ? callerSite_ : kNone});
}

MethodImporter::MethodImporter(Emitter& emitter, MethodDesc* method, const il::Layout& layout)
    : emitter_(emitter),
      method_(method),
      layout_(layout),
      body_(layout.body),
      scope_(emitter, method),
      shapes_(CallShapes::within(method)),
      isColdCall_(emitter.block()->cold),
      blocks_(layout.blocks.size()),
      clauses_(body_.clauses.size()),
      outerRegion_(emitter.block()->region) {
  if (emitter.isOptimizing()) profile_ = MethodProfile::of(method);
  if (profile_ != nullptr && profile_->calls == 0) profile_ = nullptr;
  declareVariables();
}

void MethodImporter::importMethod(std::span<const Operand> arguments) {
  const bool isCallback = shapes_.convention == Convention::Native;
  mayTailCall_ = !isCallback && !method_->isSynchronized();
  if (isCallback) {
    transitionRecord_ = emitter_.frameSlot(routines::kTransitionRecordSize, sizeof(void*)).base;
    emitter_.call(routines::kEnterManaged, Type::Void, {transitionRecord_});
  }
  const bool hasLoopEntries = emitter_.request.hooks != nullptr && !layout_.loops.empty();
  for (size_t index = 0; index < variables_.size(); index++) {
    variables_[index].isShared = hasLoopEntries || layout_.variables[index].isUsedInFilter;
  }
  placeVariables(hasLoopEntries || layout_.hasFilters ? emitter_.frameSlot(sharedFrameSize_, 16).base : nullptr);
  bindArguments(arguments);
  if (emitter_.request.hooks != nullptr) startCounting();

  // Which modules the code needs is known once it has been read.
  ir::Block* prologue = emitter_.block();
  ir::Block* start = emitter_.newBlock();
  emitter_.setBlock(start);
  emitEntryTrigger(emitter_, method_);
  if (method_->isSynchronized()) protectWithMonitor();
  importFrom(0);
  if (isCounting_) finishResumption();

  emitter_.setBlock(prologue);
  scope_.moveTo(0);
  emitModuleTriggers(emitter_);
  emitter_.jump(start);
}

Operand MethodImporter::importInlined(std::span<const Operand> arguments, bool isTail) {
  mayTailCall_ = isTail;
  returns_ = Join(emitter_);
  placeVariables(nullptr);
  bindArguments(arguments);
  emitEntryTrigger(emitter_, method_);
  importFrom(0);
  return returns_.finish(emitter_, shapes_.result);
}

// The layout of the shared frame follows from the method alone, so every compilation finds the same one.
void MethodImporter::declareVariables() {
  auto share = [&](const Shape& shape) {
    const u32 offset = alignUp(sharedFrameSize_, std::min(shape.alignment, 16U));
    sharedFrameSize_ = offset + shape.size;
    return offset;
  };
  variables_.resize(layout_.variables.size());
  for (size_t index = 0; index < variables_.size(); index++) {
    Variable& variable = variables_[index];
    if (index < layout_.argumentCount) {
      variable.shape = shapes_.parameters[index];
    } else {
      const LocalVariable& local = body_.locals[index - layout_.argumentCount];
      variable.shape = Shape::of(local.type);
      variable.isPinned = local.isPinned;
      if (variable.shape.kind == Kind::Void) il::refuse("a local of type void");
    }
    variable.sharedOffset = share(variable.shape);
  }
  sharedResultOffset_ = share(shapes_.result);
  sharedFrameSize_ = alignUp(sharedFrameSize_ + 1, sizeof(void*));
}

void MethodImporter::placeVariables(Value sharedFrame) {
  sharedFrame_ = sharedFrame;
  for (size_t index = 0; index < variables_.size(); index++) {
    Variable& variable = variables_[index];
    // On dotnet every variable has a word, which code may read whole through its address.
    const bool isWidened = layout_.variables[index].isAddressTaken && variable.shape.size < sizeof(u64);
    variable.home = variable.isShared ? inSharedFrame(variable.sharedOffset)
                                      : emitter_.temporary(isWidened ? Shape::scalar(Type::I64) : variable.shape);
    // The collector must find a pinned reference in the frame for as long as the local holds it.
    if (variable.isPinned) variable.home.flags = ir::kVolatile;
  }
  if (layout_.hasFilters && emitter_.request.kind != CodeKind::Filter) {
    Place pointer = emitter_.temporary(Shape::scalar(Type::Ptr));
    pointer.flags = ir::kVolatile;
    emitter_.storeScalar(Type::Ptr, pointer, sharedFrame);
    emitter_.function().filterFrameSlot = static_cast<u32>(pointer.base->imm);
  }
}

Place MethodImporter::inSharedFrame(u32 offset) const {
  return {.base = sharedFrame_, .offset = offset, .area = Place::Area::Frame};
}

void MethodImporter::bindArguments(std::span<const Operand> arguments) {
  for (size_t index = 0; index < arguments.size(); index++) {
    Variable& variable = variables_[index];
    const Operand& argument = arguments[index];
    const bool isOwnStruct = argument.kind == Kind::Struct && !argument.isBorrowed;
    const bool isInOwnSlot = isOwnStruct && argument.place.base->op == Op::SlotAddress;
    if (isOwnStruct && !variable.isShared && (isInOwnSlot || variable.shape.size > kMaxCopiedArgumentSize)) {
      variable.home = argument.place;
    } else if ((emitter_.isOptimizing() || scope_.isInlined()) && argument.kind != Kind::Struct && !variable.isShared &&
               !layout_.variables[index].mayChange()) {
      variable.fixed = argument.kind == Kind::Reference ? emitter_.coerce(variable.shape, argument) : argument;
    } else {
      emitter_.storeValue(variable.shape, variable.home, argument);
    }
  }
  // The baseline back end zeroes its whole frame.
  if (!emitter_.isOptimizing()) return;
  for (size_t index = arguments.size(); index < variables_.size(); index++) {
    const Shape& shape = variables_[index].shape;
    if (body_.initLocals || shape.size <= kMaxAlwaysZeroedSize || shape.holdsPointers()) {
      emitter_.zeroValue(shape, variables_[index].home);
    }
  }
}

Operand MethodImporter::loadVariable(u32 index) {
  const Variable& variable = variables_[index];
  if (variable.fixed.kind != Kind::Void) return variable.fixed;
  Place home = variable.home;
  home.flags = 0;
  Operand value = emitter_.loadValue(variable.shape, home);
  if (variable.assigned.kind == Kind::Reference && variable.assigned.isExact) {
    value = Operand::reference(value.value(), variable.assigned.type, true);
  }
  return value;
}

void MethodImporter::storeVariable(u32 index, const Operand& value) {
  Variable& variable = variables_[index];
  const il::VariableUse& use = layout_.variables[index];
  emitter_.storeValue(variable.shape, variable.home, value);
  if (index >= layout_.argumentCount && use.stores == 1 && !use.isAddressTaken &&
      variable.shape.kind == Kind::Reference) {
    variable.assigned = value;
  }
}

void MethodImporter::importFrom(u32 block) {
  if (emitter_.request.kind != CodeKind::Filter) declareRegions();
  if (emitter_.isOptimizing() && !scope_.isInlined()) findPeakFrequency();
  goTo(layout_.blocks[block].start);
  while (!queue_.empty()) {
    const u32 next = queue_.top();
    queue_.pop();
    const u32 valuesBefore = emitter_.function().valueCount;
    importBlock(next);
    if (isCounting_) profile_->blockSizes[next] = std::min(emitter_.function().valueCount - valuesBefore, 255U);
  }
  finishCleanups();
}

void MethodImporter::importBlock(u32 index) {
  const il::Block& block = layout_.blocks[index];
  enterBlock(index);
  if (enteredLoop_ != nullptr && tryExitLoop(index)) return;
  if (emitter_.request.kind != CodeKind::Filter) enterClauses(block.start);
  if (isCounting_) countBlock(index);

  for (u32 offset = block.start; offset < block.end;) {
    // A site serves a whole statement, since that is all that line numbers tell apart.
    if (stack_.empty() && offset != block.start) scope_.moveTo(offset);
    il::Instruction instruction = il::decode(body_.il, offset);
    prefixes_ = {};
    while (importPrefix(instruction)) {
      if (instruction.next == block.end) il::refuse("a branch goes between a prefix and its instruction");
      instruction = il::decode(body_.il, instruction.next);
    }
    importInstruction(instruction);
    if (emitter_.isPathEnded()) return;
    offset = instruction.next;
  }
  goTo(block.end);
}

void MethodImporter::enterBlock(u32 index) {
  const il::Block& block = layout_.blocks[index];
  BlockState& state = blocks_[index];
  current_ = index;
  scope_.moveTo(block.start);
  stack_ = state.join.close(emitter_, mayBeReachedLater(index));
  state.isImported = true;
  state.startsEmpty = stack_.empty();
  emitter_.frequency = scope_.callerFrequency() * frequencyOf(index);
  emitter_.block()->region = regionAt(block.start);
  emitter_.block()->cold = isColdCall_ || emitter_.frequency == 0;
}

bool MethodImporter::mayBeReachedLater(u32 index) const {
  for (u32 loop = layout_.blocks[index].loop; loop != kNone; loop = layout_.loops[loop].parent) {
    if (!blocks_[layout_.loops[loop].header].isImported) return true;
  }
  return false;
}

double MethodImporter::frequencyOf(u32 index) const {
  const il::Block& block = layout_.blocks[index];
  const bool throws = body_.il[block.last] == static_cast<u8>(il::Opcode::Throw);
  if (emitter_.isOptimizing() && profile_ != nullptr) {
    const double count = profile_->blockCounts[index];
    // A loop that has not run yet may still run long, and nothing would compile it again.
    const bool isInUntriedLoop = block.loop != kNone && profile_->blockCounts[layout_.loops[block.loop].header] == 0;
    if (isInUntriedLoop) return 1;
    // Likewise a loop may take other paths in a later phase of the program.
    if (count == 0 && block.loop != kNone && !throws) return kUntriedPathFrequency;
    if (enteredLoop_ == nullptr) return count / profile_->calls;
    return kAssumedTripCount * count / profile_->blockCounts[enteredLoop_->header];
  }
  if (throws) return 0;
  return block.loop != kNone ? kAssumedTripCount : 1;
}

void MethodImporter::findPeakFrequency() {
  for (u32 index = 0; index < blocks_.size(); index++) {
    if (enteredLoop_ != nullptr && !enteredLoop_->contains(layout_.blocks[index].start)) continue;
    emitter_.peakFrequency = std::max(emitter_.peakFrequency, frequencyOf(index));
  }
}

// Blocks are counted, not edges. An edge's count is exact if it, or its alternative, is the only way into a block.
u32 MethodImporter::edgeWeight(u32 target, u32 other) const {
  if (!emitter_.isOptimizing() || profile_ == nullptr) return 0;
  const u32 total = profile_->blockCounts[current_];
  auto countAt = [&](u32 offset) { return std::min(total, profile_->blockCounts[layout_.blockAt(offset)]); };
  auto hasOneWayIn = [&](u32 offset) { return layout_.blocks[layout_.blockAt(offset)].predecessors == 1; };
  return !hasOneWayIn(target) && hasOneWayIn(other) ? total - countAt(other) : countAt(target);
}

Join& MethodImporter::reach(u32 offset) {
  const u32 index = layout_.blockAt(offset);
  if (index == kNone) il::refuse("control falls off the end of the code");
  if (!std::exchange(blocks_[index].isQueued, true)) queue_.push(index);
  return blocks_[index].join;
}

void MethodImporter::goTo(u32 offset) {
  settleStack();
  if (emitter_.isPathEnded()) return;
  reach(offset).add(emitter_, stack_);
  emitter_.detach();
}

// The stack is settled.
ir::Block* MethodImporter::edgeTo(u32 offset) {
  if (stack_.empty()) return reach(offset).target(emitter_);
  ir::Block* from = emitter_.block();
  ir::Block* edge = emitter_.newBlock();
  emitter_.setBlock(edge);
  reach(offset).add(emitter_, stack_);
  emitter_.setBlock(from);
  return edge;
}

void MethodImporter::importBranch(const il::Instruction& instruction, Value condition, bool isTakenIfTrue) {
  u32 ifTrue = static_cast<u32>(instruction.operand);
  u32 ifFalse = instruction.next;
  if (!isTakenIfTrue) std::swap(ifTrue, ifFalse);
  if (condition->isConst()) {
    goTo(condition->imm != 0 ? ifTrue : ifFalse);
    return;
  }
  settleStack();
  ir::Block* then = edgeTo(ifTrue);
  ir::Block* otherwise = edgeTo(ifFalse);
  emitter_.branch(condition, then, otherwise, edgeWeight(ifTrue, ifFalse), edgeWeight(ifFalse, ifTrue));
  emitter_.detach();
}

void MethodImporter::importSwitch(const il::Instruction& instruction) {
  const Operand selector = pop();
  if (!selector.isInteger()) il::refuse("a switch needs an integer");
  const u32 count = instruction.targetCount();
  Value index = selector.value();
  if (index->type == Type::I64) {
    Value isCase = emitter_.compare(ir::Condition::LtU, index, emitter_.int64(count));
    index = emitter_.select(isCase, emitter_.convert(Op::Truncate, Type::I32, index), emitter_.int32(-1));
  }
  auto offsetOf = [&](u32 choice) {
    return choice < count ? static_cast<u32>(instruction.target(choice)) : instruction.next;
  };
  if (index->isConst()) {
    goTo(offsetOf(static_cast<u32>(index->imm)));
    return;
  }
  settleStack();
  std::vector<ir::Block*> targets;
  targets.reserve(count + 1);
  for (u32 choice = 0; choice <= count; choice++) targets.push_back(edgeTo(offsetOf(choice)));
  emitter_.switchOn(index, targets);
  if (emitter_.isOptimizing() && profile_ != nullptr) {
    for (u32 choice = 0; choice <= count; choice++) {
      emitter_.block()->weights.push_back(edgeWeight(offsetOf(choice), offsetOf(choice)));
    }
  }
  emitter_.detach();
}

void MethodImporter::importReturn() {
  const u32 offset = layout_.blocks[current_].start;
  if (layout_.tryAround(offset) != kNone || layout_.handlerAround(offset) != kNone) {
    il::refuse("ret inside a protected region or a handler");
  }
  const Operand result = shapes_.result.kind == Kind::Void ? Operand() : emitter_.coerce(shapes_.result, pop());
  if (!stack_.empty()) il::refuse("values are left on the stack at ret");
  returnValue(result);
}

void MethodImporter::returnValue(const Operand& result) {
  if (scope_.isInlined()) {
    returns_.add(emitter_, result);
  } else if (enteredLoop_ != nullptr) {
    if (result.kind != Kind::Void) {
      emitter_.storeValue(shapes_.result, inSharedFrame(sharedResultOffset_), result);
    }
    exitLoop(kNone);
  } else {
    returnFromRoot(result);
  }
  emitter_.detach();
}

void MethodImporter::returnFromRoot(const Operand& result) {
  const std::vector<Value> words = emitResultWords(emitter_, shapes_.result, result);
  if (monitor_.base != nullptr) {
    ir::Block* outside = emitter_.newBlock();
    outside->region = kNone;
    emitter_.jump(outside);
    emitter_.setBlock(outside);
    emitter_.call(HEARTH_ROUTINE(monitorExit), Type::Void, {emitter_.loadScalar(Type::Ptr, monitor_)});
  }
  if (transitionRecord_ != nullptr) emitter_.call(routines::kLeaveManaged, Type::Void, {transitionRecord_});
  emitter_.ret(words);
}

void MethodImporter::push(const Operand& operand) {
  if (operand.kind != Kind::Void) stack_.push_back(operand);
}

Operand MethodImporter::popPending() {
  if (stack_.empty()) il::refuse("the stack underflows");
  const Operand top = stack_.back();
  stack_.pop_back();
  return top;
}

Operand MethodImporter::pop() { return materialize(emitter_, popPending()); }

// The call may write anywhere, so what stays on the stack is copied first.
std::vector<Operand> MethodImporter::popArguments(size_t count, size_t spare) {
  if (stack_.size() < count) il::refuse("a call has too few arguments");
  std::vector<Operand> arguments(spare);
  arguments.insert(arguments.end(), stack_.end() - static_cast<i64>(count), stack_.end());
  stack_.resize(stack_.size() - count);
  ownStack();
  return arguments;
}

// Before anything that may write memory.
void MethodImporter::ownStack() {
  for (Operand& operand : stack_) {
    if (operand.isBorrowed) operand = emitter_.owned(operand);
  }
}

// Before the end of a block.
void MethodImporter::settleStack() {
  for (Operand& operand : stack_) operand = emitter_.owned(materialize(emitter_, operand));
}

}  // namespace hearth
