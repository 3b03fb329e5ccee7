// Exception handling. Each clause is a region, and its handler is ordinary code that the region's landing leads to. A
// finally exists once: whoever enters it says in a slot where to go on, and its end switches on that.
#include <utility>

#include "compiler/import/method_importer.h"
#include "compiler/import/objects.h"
#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "runtime/code_thread_state.h"
#include "runtime/monitor.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using ir::Type;
using ir::Value;

ir::Block* newBlockIn(Emitter& emitter, u32 region) {
  ir::Block* block = emitter.newBlock();
  block->region = region;
  return block;
}

Value loadDestination(Emitter& emitter) {
  return emitter.load(Type::I64, {emitter.threadLocal(&codeThreadState.landing.destination)});
}

}  // namespace

void MethodImporter::addRegion(const Region& region) {
  ir::Function& function = emitter_.function();
  function.regions.push_back(region);
  function.landings.push_back(nullptr);
  emitter_.dispatchBlocks.push_back(newBlockIn(emitter_, kNone));
  emitter_.dispatchBlocks.back()->cold = true;
}

void MethodImporter::declareRegions() {
  firstRegion_ = static_cast<u32>(emitter_.function().regions.size());
  for (u32 index = 0; index < body_.clauses.size(); index++) {
    const ExceptionClause& clause = body_.clauses[index];
    Region region{.parent = regionAt(clause.tryOffset, index + 1), .clause = index};
    if (clause.kind == ClauseKind::Filter) region.kind = RegionKind::Filter;
    if (clause.kind == ClauseKind::Catch) {
      region.kind = RegionKind::Catch;
      region.catchType = emitter_.view.resolveType(*body_.scope, clause.catchToken).asMethodTable();
      if (region.catchType == nullptr) il::refuse("a clause catches a pointer type");
    }
    addRegion(region);
  }
}

u32 MethodImporter::regionAt(u32 offset, u32 firstClause) const {
  if (emitter_.request.kind == CodeKind::Filter) return kNone;
  const u32 clause = layout_.tryAround(offset, firstClause);
  return clause == kNone ? outerRegion_ : firstRegion_ + clause;
}

// `handle` emits the way into the region's own handler. Any other that the unwinder chose is a parent's.
void MethodImporter::emitLanding(u32 region, const std::function<void()>& handle) {
  ir::Block* resumeAt = emitter_.block();
  ir::Function& function = emitter_.function();
  ir::Block* dispatch = emitter_.dispatchBlocks[region];
  emitter_.setBlock(dispatch);
  function.landings[region] = emitter_.newBlock();
  ir::Block* own = emitter_.newBlock();
  if (const u32 parent = function.regions[region].parent; parent == kNone) {
    emitter_.jump(own);
  } else {
    Value chosen = emitter_.load(Type::I32, {emitter_.threadLocal(&codeThreadState.landing.region)});
    Value isOwn = emitter_.compare(ir::Condition::Eq, chosen, emitter_.constant(Type::I32, region));
    emitter_.branch(isOwn, own, emitter_.dispatchBlocks[parent]);
  }
  emitter_.setBlock(function.landings[region]);
  emitter_.jump(dispatch);
  emitter_.setBlock(own);
  handle();
  emitter_.setBlock(resumeAt);
}

Operand MethodImporter::takeException() {
  const ir::Address slot{emitter_.threadLocal(&codeThreadState.landing.exception)};
  Value exception = emitter_.load(Type::Ptr, slot);
  exception->flags |= ir::kNonNull;
  emitter_.store(Type::Ptr, slot, emitter_.null());
  return Operand::reference(exception);
}

void MethodImporter::protectWithMonitor() {
  const Operand object = method_->isStatic() ? materialize(emitter_, typeObjectOf(method_->owner())) : loadVariable(0);
  if (object.kind != Kind::Reference) il::refuse("an instance method of a value type is synchronized");
  monitor_ = emitter_.temporary(Shape::reference());
  emitter_.storeValue(Shape::reference(), monitor_, object);
  emitter_.checkNotNull(object);
  emitter_.call(HEARTH_ROUTINE(monitorEnter), Type::Void, {object.value()});

  outerRegion_ = static_cast<u32>(emitter_.function().regions.size());
  addRegion({});
  emitLanding(outerRegion_, [&] {
    Value exception = takeException().value();
    Value destination = loadDestination(emitter_);
    emitter_.call(HEARTH_ROUTINE(monitorExit), Type::Void, {emitter_.loadScalar(Type::Ptr, monitor_)});
    emitter_.callAndEndPath(routines::kResumeUnwind, {exception, destination});
  });
}

// A handler is read only if some code that it protects is.
void MethodImporter::enterClauses(u32 offset) {
  for (u32 index = layout_.tryAround(offset); index != kNone; index = layout_.tryAround(offset, index + 1)) {
    const ExceptionClause& clause = body_.clauses[index];
    ClauseState& state = clauses_[index];
    if (offset == clause.tryOffset && !stack_.empty()) il::refuse("a protected region is entered with a stack");
    if (std::exchange(state.isEntered, true)) continue;
    state.exception = emitter_.temporary(Shape::reference());
    emitLanding(firstRegion_ + index, [&] {
      Operand exception = takeException();
      emitter_.storeValue(Shape::reference(), state.exception, exception);
      if (il::isCleanup(clause)) {
        state.destination = emitter_.temporary(Shape::scalar(Type::I64));
        state.continuation = emitter_.temporary(Shape::scalar(Type::I32));
        emitter_.storeScalar(Type::I64, state.destination, loadDestination(emitter_));
        emitter_.storeScalar(Type::I32, state.continuation, emitter_.int32(-1));
        exception = {};
      }
      reach(clause.handlerOffset).add(emitter_, exception);
    });
  }
}

void MethodImporter::importLeave(const il::Instruction& instruction) {
  const auto target = static_cast<u32>(instruction.operand);
  stack_.clear();
  for (u32 index = 0; index < clauses_.size(); index++) {
    const ExceptionClause& clause = body_.clauses[index];
    ClauseState& state = clauses_[index];
    if (!il::isCleanup(clause) && il::handlerContains(clause, instruction.offset) &&
        !il::handlerContains(clause, target)) {
      // The frame may live long, and would keep the exception alive.
      emitter_.zeroValue(Shape::reference(), state.exception);
    }
    if (clause.kind != ClauseKind::Finally || !il::tryContains(clause, instruction.offset) ||
        il::tryContains(clause, target)) {
      continue;
    }
    emitter_.storeScalar(Type::I32, state.continuation, emitter_.constant(Type::I32, std::ssize(state.continuations)));
    state.continuations.push_back(newBlockIn(emitter_, kNone));
    emitter_.jump(reach(clause.handlerOffset).target(emitter_));
    emitter_.setBlock(state.continuations.back());
  }
  goTo(target);
}

void MethodImporter::importEndFinally(u32 offset) {
  const u32 index = layout_.handlerAround(offset);
  if (index == kNone || !il::isCleanup(body_.clauses[index])) il::refuse("endfinally outside a finally or fault");
  ClauseState& state = clauses_[index];
  if (state.end == nullptr) state.end = newBlockIn(emitter_, regionAt(body_.clauses[index].handlerOffset));
  emitter_.jump(state.end);
  emitter_.detach();
}

void MethodImporter::finishCleanups() {
  for (ClauseState& state : clauses_) {
    if (state.end == nullptr) continue;
    emitter_.setBlock(state.end);
    state.continuations.push_back(emitter_.newColdBlock());
    emitter_.switchOn(emitter_.loadScalar(Type::I32, state.continuation), state.continuations);
    emitter_.setBlock(state.continuations.back());
    Value exception = emitter_.loadScalar(Type::Ptr, state.exception);
    emitter_.callAndEndPath(routines::kResumeUnwind, {exception, emitter_.loadScalar(Type::I64, state.destination)});
  }
}

void MethodImporter::importRethrow(u32 offset) {
  u32 index = layout_.handlerAround(offset);
  while (index != kNone && il::isCleanup(body_.clauses[index])) {
    index = layout_.handlerAround(body_.clauses[index].tryOffset);
  }
  if (index == kNone || !il::handlerContains(body_.clauses[index], offset)) il::refuse("rethrow outside a catch");
  emitter_.callAndEndPath(routines::kRethrow, {emitter_.loadScalar(Type::Ptr, clauses_[index].exception)});
}

void MethodImporter::importFilter(u32 clause) {
  Value exception = emitter_.parameter(Type::Ptr);
  Value frame = emitter_.parameter(Type::Ptr);
  emitter_.function().results = {Type::I32};
  for (Variable& variable : variables_) variable.isShared = true;
  placeVariables(frame);
  push(Operand::reference(exception));
  importFrom(layout_.blockAt(body_.clauses[clause].filterOffset));
}

void MethodImporter::importEndFilter(u32 offset) {
  if (emitter_.request.kind != CodeKind::Filter || !il::filterContains(body_.clauses[emitter_.request.part], offset)) {
    il::refuse("endfilter outside a filter");
  }
  const Value verdict = emitter_.scalarAs(Type::I32, pop());
  emitter_.ret({&verdict, 1});
  emitter_.detach();
}

}  // namespace hearth
