#include "compiler/import/inliner.h"

#include <algorithm>

#include "compiler/import/method_importer.h"
#include "compiler/import/objects.h"
#include "compiler/import/statics.h"
#include "runtime/code_provider.h"
#include "types/load_context.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

// Sizes are bytes of IL.
constexpr u32 kAccessorSize = 16;  // no larger than the call
constexpr u32 kSmallSize = 32;
// Enough for a factory and its constructor. Once per call is too rare to pay for itself, but it lets what the callee
// allocates stay in the frame.
constexpr u32 kFactorySize = 64;
constexpr u32 kMaxLoopingSize = 120;  // a call is a small part of the cost of a loop
constexpr u32 kMaxHotSize = 400;
constexpr u32 kMaxSize = 1000;
constexpr u32 kMaxDepth = 14;

constexpr u32 kMaxFunctionValues = 20000;

bool canInline(const Emitter& emitter, MethodDesc* callee) {
  if (callee->kind() != MethodKind::Il || !callee->hasBody()) return false;
  if (callee->ilSize() > (emitter.isOptimizing() ? kMaxSize : kAccessorSize)) return false;
  if (emitter.frame->depth >= kMaxDepth || emitter.function().valueCount > kMaxFunctionValues) return false;
  if (callee->isSynchronized() || callee->requiresSecurityObject() || callee->isNoOptimization()) return false;
  // The comparison is of definitions, which also stops a method that recurses on ever larger types.
  u32 recursions = 0;
  for (const InlineFrame* frame = emitter.frame; frame != nullptr; frame = frame->caller) {
    // A small method is unrolled into itself, which halves its calls each time.
    if (frame->method == callee && (callee->ilSize() > kFactorySize || !emitter.isOptimizing())) return false;
    recursions += frame->method->token() == callee->token() && frame->method->module() == callee->module() ? 1 : 0;
  }
  return recursions < 3 && !nativeBindings->covers(callee) && isModuleReady(emitter, callee->module());
}

// Code that never ran gets no inlining of its own, and so counts for less.
u32 effectiveSize(MethodDesc* callee, const il::Layout& layout) {
  const MethodProfile* profile = MethodProfile::of(callee);
  u32 size = 0;
  for (size_t index = 0; index < layout.blocks.size(); index++) {
    const u32 bytes = layout.blocks[index].end - layout.blocks[index].start;
    size += profile != nullptr && profile->blockCounts[index] == 0 ? bytes / 3 : bytes;
  }
  return size;
}

u32 allowedSize(const Emitter& emitter, const MethodDesc* callee, const il::Layout& layout) {
  if (!emitter.favorsSpeed()) return kAccessorSize;
  if (callee->isAggressiveInlining() && emitter.frequency >= 0.02) return kMaxSize;
  const double least = emitter.frequency >= 0.3 ? kFactorySize : kSmallSize;
  return static_cast<u32>(
      std::clamp<double>(emitter.spendable(), least, layout.loops.empty() ? kMaxHotSize : kMaxLoopingSize));
}

// Baseline code takes a callee that is cheaper to inline than to compile, and has nothing to record in a profile. One
// that allocates keeps its frame, since programs count on its return to let the object go.
bool isTrivial(const il::Layout& layout) {
  if (layout.blocks.size() > 1 || !layout.body.locals.empty()) return false;
  for (u32 offset = 0; offset < layout.body.il.size();) {
    const il::Instruction instruction = il::decode(layout.body.il, offset);
    const il::Opcode opcode = instruction.opcode;
    if (opcode == il::Opcode::Callvirt || opcode == il::Opcode::Tail || opcode == il::Opcode::Newobj) return false;
    offset = instruction.next;
  }
  return true;
}

// Takes back whatever an import emitted before it failed. Its blocks are dropped later, as nothing reaches them.
class Checkpoint {
 public:
  explicit Checkpoint(Emitter& emitter)
      : emitter_(emitter),
        block_(emitter.block()),
        length_(block_->instructions.size()),
        blockCount_(emitter.function().blocks.size()),
        modules_(emitter.modulesToInitialize.size()) {}

  [[nodiscard]] bool needsMoreModules() const { return emitter_.modulesToInitialize.size() != modules_; }

  [[nodiscard]] bool mayHaveThrown() const {
    auto mayThrow = [](ir::Value value) {
      const bool isCheck = value->op >= ir::Op::NullCheck && value->op <= ir::Op::ThrowIf;
      return isCheck || ir::isCall(value->op) || value->op == ir::Op::NewArray || value->has(ir::kMayFault);
    };
    return std::ranges::any_of(std::span(block_->instructions).subspan(length_), mayThrow) ||
           std::ranges::any_of(std::span(emitter_.function().blocks).subspan(blockCount_), [&](const ir::Block* block) {
             return std::ranges::any_of(block->instructions, mayThrow);
           });
  }

  void restore() {
    block_->instructions.resize(length_);
    block_->targets.clear();
    block_->weights.clear();
    emitter_.setBlock(block_);
    emitter_.modulesToInitialize.resize(modules_);
  }

 private:
  Emitter& emitter_;
  ir::Block* block_;
  size_t length_;
  size_t blockCount_;
  size_t modules_;
};

}  // namespace

InlineAttempt tryInline(Emitter& emitter, MethodDesc* callee, std::span<const Operand> arguments, bool isTail) {
  if (emitter.isPathEnded() || !canInline(emitter, callee)) return {};
  Checkpoint checkpoint(emitter);
  try {
    const NoAssemblyLoads noLoads;
    const MethodBody body = emitter.view.bodyOf(callee);
    const il::Layout layout(body, static_cast<u32>(arguments.size()));
    if (!emitter.isOptimizing() && !isTrivial(layout)) return {};
    if (!layout.canReturn) return {.result = std::nullopt, .neverReturns = true};
    // What a catch clause sees, and where a trace ends, depends on the method that the frame belongs to.
    if (callee->isNoInlining() || !std::ranges::all_of(body.clauses, il::isCleanup) || layout.needsOwnFrame ||
        effectiveSize(callee, layout) > allowedSize(emitter, callee, layout)) {
      return {};
    }
    const Operand result = MethodImporter(emitter, callee, layout).importInlined(arguments, isTail);
    if (!checkpoint.needsMoreModules()) return {.result = result};
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the call will report it, if it is ever made
  }
  checkpoint.restore();
  return {};
}

std::optional<Operand> tryConstructWithoutThrowing(Emitter& emitter, MethodDesc* constructor) {
  Checkpoint checkpoint(emitter);
  const Operand object = emitNewObject(emitter, constructor->owner());
  if (tryInline(emitter, constructor, {&object, 1}, false).result && !checkpoint.mayHaveThrown()) return object;
  checkpoint.restore();
  return std::nullopt;
}

}  // namespace hearth
