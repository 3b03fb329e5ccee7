// Counting, and on-stack replacement.
//
// Baseline code with loops keeps its variables in one block of its frame. When a loop has optimized code, the header
// calls it with the address of that block. That code covers just the loop. It copies the variables to its own frame,
// runs until control leaves the loop, writes back what is live, and returns the number of the block at which the
// baseline code resumes. So each loop is compiled with a profile of its own, and none twice for being followed.
//
// A variable stays in the baseline frame if something may hold its address, or if a filter uses it.
#include <algorithm>

#include "compiler/il/liveness.h"
#include "compiler/import/method_importer.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;

bool usesOnlyContents(const ir::Instruction& user, size_t operand) {
  switch (user.op) {
    case Op::Load:
    case Op::Store:
    case Op::Offset:
    case Op::Fill:
    case Op::NullCheck: return operand == 0;
    case Op::Copy: return true;
    default: return false;
  }
}

u32 offsetInRoot(const ir::Function& function, u32 site) {
  while (function.sites[site].caller != kNone) site = function.sites[site].caller;
  return function.sites[site].ilOffset;
}

// The slots whose address code before `ilEnd` may keep or pass on.
std::vector<bool> escapingSlots(const ir::Function& function, u32 ilEnd) {
  std::vector<bool> escapes(function.slots.size());
  for (const ir::Block* block : function.blocks) {
    for (Value user : block->instructions) {
      for (size_t index = 0; index < user->operands.size(); index++) {
        Value address = user->operands[index];
        while (address->op == Op::Offset) address = address->operands[0];
        if (address->op != Op::SlotAddress || usesOnlyContents(*user, index)) continue;
        if (user->site == kNone || offsetInRoot(function, user->site) < ilEnd) escapes[address->imm] = true;
      }
    }
  }
  return escapes;
}

}  // namespace

ir::Address MethodImporter::inProfile(const void* member) {
  const i64 offset = static_cast<const u8*>(member) - reinterpret_cast<const u8*>(profile_);
  return {emitter_.symbol({SymbolKind::Profile, profile_}), offset};
}

Value MethodImporter::increment(const u32& counter) {
  const ir::Address address = inProfile(&counter);
  Value count = emitter_.binary(Op::Add, emitter_.load(Type::I32, address), emitter_.int32(1));
  emitter_.store(Type::I32, address, count);
  return count;
}

void MethodImporter::startCounting() {
  const TieringHooks& hooks = *emitter_.request.hooks;
  profile_ = MethodProfile::create(method_, layout_, hooks.callLimit, hooks.loopLimit);
  isCounting_ = true;
  Value calls = increment(profile_->calls);
  Value limit = emitter_.load(Type::I32, inProfile(&profile_->callLimit));
  emitter_.unless(emitter_.compare(Condition::LtU, calls, limit),
                  [&] { emitter_.call(hooks.onHotMethod, Type::Void, {inProfile(profile_).base}); });
}

// A handler's state is not in the shared frame, so control changes tier only outside of handlers.
bool MethodImporter::canResumeAt(u32 index) const {
  return blocks_[index].startsEmpty && layout_.handlerAround(layout_.blocks[index].start) == kNone;
}

void MethodImporter::countBlock(u32 index) {
  const il::Block& block = layout_.blocks[index];
  Value count = increment(profile_->blockCounts[index]);
  if (!block.isLoopHeader) return;
  LoopProfile& loop = profile_->loops[block.loop];
  loop.canBeEntered = canResumeAt(index);

  ir::Block* body = emitter_.newBlock();
  ir::Block* ask = emitter_.newColdBlock();
  Value limit = emitter_.load(Type::I32, inProfile(&loop.limit));
  emitter_.branch(emitter_.compare(Condition::LtU, count, limit), body, ask);
  emitter_.setBlock(ask);
  Value code = emitter_.call(emitter_.request.hooks->onHotLoop, Type::Ptr,
                             {inProfile(profile_).base, emitter_.constant(Type::I32, block.loop)});
  if (loop.canBeEntered) {
    // The optimized code has the method's handlers, so an exception that comes out of it has passed them.
    ir::Block* enter = emitter_.newBlock();
    enter->region = outerRegion_;
    emitter_.branch(emitter_.compare(Condition::Ne, code, emitter_.null()), enter, body);
    emitter_.setBlock(enter);
    resumption_.add(emitter_, Operand::number(emitter_.emit(Op::CallAddress, Type::I32, {code, sharedFrame_})));
  } else {
    emitter_.jump(body);
  }
  emitter_.setBlock(body);
}

void MethodImporter::finishResumption() {
  if (!resumption_.isReached()) return;
  Value resumeAt = resumption_.close(emitter_, false)[0].value();
  emitter_.block()->region = outerRegion_;
  ir::Block* returned = emitter_.newBlock();
  std::vector<ir::Block*> targets(blocks_.size() + 1, returned);
  for (u32 index = 0; index < blocks_.size(); index++) {
    if (canResumeAt(index)) targets[index] = blocks_[index].join.target(emitter_);
  }
  emitter_.switchOn(resumeAt, targets);
  emitter_.setBlock(returned);
  const Place result = inSharedFrame(sharedResultOffset_);
  returnFromRoot(shapes_.result.kind == Kind::Void ? Operand() : emitter_.loadValue(shapes_.result, result));
}

// Taking an address mostly serves a call that keeps nothing, which shows once the call is inlined. So the whole method
// is imported on trial, to see which addresses get away before or during the loop.
std::vector<bool> MethodImporter::exposedVariables(const il::Loop& loop) const {
  std::vector<bool> exposed(variables_.size());
  if (std::ranges::none_of(layout_.variables, &il::VariableUse::isAddressTaken)) return exposed;
  const il::Loop* outermost = &loop;
  while (outermost->parent != kNone) outermost = &layout_.loops[outermost->parent];

  const ImportRequest request{.method = method_, .tier = Tier::Optimized};
  ir::Function function;
  Emitter emitter(function, request, emitter_.view);
  const std::vector<Operand> arguments = emitReceiveArguments(emitter, shapes_);
  MethodImporter trial(emitter, method_, layout_);
  trial.importMethod(arguments);
  emitter.finish();
  const std::vector<bool> escapes = escapingSlots(function, outermost->end);
  for (size_t index = 0; index < exposed.size(); index++) {
    const Value home = trial.variables_[index].home.base;
    exposed[index] = layout_.variables[index].isAddressTaken && (home->op != Op::SlotAddress || escapes[home->imm]);
  }
  return exposed;
}

void MethodImporter::importLoop(u32 loop) {
  enteredLoop_ = &layout_.loops[loop];
  live_ = il::liveVariables(layout_);
  Value frame = emitter_.parameter(Type::Ptr);
  frame->flags |= ir::kNonNull;
  emitter_.function().results = {Type::I32};

  const std::vector<bool> exposed = exposedVariables(*enteredLoop_);
  for (size_t index = 0; index < variables_.size(); index++) {
    variables_[index].isShared = exposed[index] || layout_.variables[index].isUsedInFilter;
  }
  placeVariables(frame);
  for (size_t index = 0; index < variables_.size(); index++) {
    Variable& variable = variables_[index];
    if (variable.isShared) continue;
    const Place shared = inSharedFrame(variable.sharedOffset);
    const Operand value = emitter_.loadValue(variable.shape, shared);
    const bool mayChange = layout_.variables[index].mayChange();
    if (!mayChange && value.kind != Kind::Struct) {
      variable.fixed = value;
      continue;
    }
    emitter_.storeValue(variable.shape, variable.home, value);
    // The old value would keep its objects alive for as long as the loop runs.
    if (mayChange && variable.shape.holdsPointers() && !variable.isPinned) emitter_.zeroValue(variable.shape, shared);
  }
  importFrom(enteredLoop_->header);
}

bool MethodImporter::tryExitLoop(u32 index) {
  const il::Block& block = layout_.blocks[index];
  if ((enteredLoop_->contains(block.start) && !block.returns) || !canResumeAt(index)) return false;
  if (index == enteredLoop_->header) return false;
  for (size_t number = 0; number < variables_.size(); number++) {
    const Variable& variable = variables_[number];
    if (variable.isShared || !layout_.variables[number].mayChange()) continue;
    if (!live_[index][number] && !variable.isPinned) continue;
    const Place shared = inSharedFrame(variable.sharedOffset);
    emitter_.storeValue(variable.shape, shared, emitter_.loadValue(variable.shape, variable.home));
  }
  emitter_.block()->region = kNone;
  emitter_.block()->cold = false;
  exitLoop(index);
  return true;
}

// kNone says that the method has returned, with its result in the shared frame.
void MethodImporter::exitLoop(u32 resumption) {
  const Value result = emitter_.constant(Type::I32, resumption);
  emitter_.ret({&result, 1});
}

}  // namespace hearth
