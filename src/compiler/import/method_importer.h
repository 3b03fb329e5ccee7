// Reads the IL of one method: the root of a compilation, or a callee that is inlined.
//
// Blocks are read in the order of their offsets, and only once an edge has reached them. A branch on a constant adds
// one edge, so dead code is never read and nothing that it names is loaded.
//
// The class is spread over files by job: method_importer.cpp has variables, blocks and returns; instructions.cpp the
// other instructions; handlers.cpp exception handling; and loop_entries.cpp counting and on-stack replacement.
#pragma once

#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "compiler/il/layout.h"
#include "compiler/import/call_sequence.h"
#include "compiler/import/calls.h"
#include "compiler/import/join.h"

namespace hearth {

// Makes a method the current one for as long as it lives.
class FrameScope {
 public:
  FrameScope(Emitter& emitter, MethodDesc* method);
  ~FrameScope();
  FrameScope(const FrameScope&) = delete;
  FrameScope& operator=(const FrameScope&) = delete;

  void moveTo(u32 ilOffset);
  [[nodiscard]] double callerFrequency() const { return callerFrequency_; }
  [[nodiscard]] bool isInlined() const { return frame_.caller != nullptr; }

 private:
  Emitter& emitter_;
  InlineFrame frame_;
  u32 callerSite_;
  double callerFrequency_;
};

class MethodImporter {
 public:
  MethodImporter(Emitter& emitter, MethodDesc* method, const il::Layout& layout);

  // One of these is called, once.
  void importMethod(std::span<const Operand> arguments);
  Operand importInlined(std::span<const Operand> arguments, bool isTail);
  void importLoop(u32 loop);
  void importFilter(u32 clause);

  // What baseline code counts into, or null.
  [[nodiscard]] MethodProfile* countedProfile() const { return isCounting_ ? profile_ : nullptr; }

 private:
  struct Variable {
    Shape shape;
    Place home;
    Operand fixed;     // its value, if it never changes and has no home
    Operand assigned;  // what its only assignment stored
    u32 sharedOffset = 0;
    bool isPinned = false;
    bool isShared = false;
  };

  struct BlockState {
    Join join;
    bool isQueued = false;
    bool isImported = false;
    bool startsEmpty = false;
  };

  struct ClauseState {
    bool isEntered = false;
    Place exception;
    Place destination;                      // of the unwinder, while a cleanup runs
    Place continuation;                     // an index into `continuations`; any other value goes on unwinding
    std::vector<ir::Block*> continuations;  // where each `leave` goes on after the finally
    ir::Block* end = nullptr;               // what `endfinally` jumps to
  };

  struct Prefixes {
    bool isVolatile = false;
    bool isTail = false;
    bool isReadOnly = false;
    TypeHandle constrained;
  };

  // method_importer.cpp
  void declareVariables();
  void placeVariables(ir::Value sharedFrame);
  [[nodiscard]] Place inSharedFrame(u32 offset) const;
  void bindArguments(std::span<const Operand> arguments);
  Operand loadVariable(u32 index);
  void storeVariable(u32 index, const Operand& value);
  void importFrom(u32 block);
  void importBlock(u32 index);
  void enterBlock(u32 index);
  [[nodiscard]] bool mayBeReachedLater(u32 index) const;
  [[nodiscard]] double frequencyOf(u32 index) const;
  void findPeakFrequency();
  [[nodiscard]] u32 edgeWeight(u32 target, u32 other) const;
  Join& reach(u32 offset);
  void goTo(u32 offset);
  ir::Block* edgeTo(u32 offset);
  void importBranch(const il::Instruction& instruction, ir::Value condition, bool isTakenIfTrue);
  void importSwitch(const il::Instruction& instruction);
  void importReturn();
  void returnValue(const Operand& result);
  void returnFromRoot(const Operand& result);
  void push(const Operand& operand);
  Operand popPending();
  Operand pop();
  std::vector<Operand> popArguments(size_t count, size_t spare = 0);
  void ownStack();
  void settleStack();

  // instructions.cpp
  void importInstruction(const il::Instruction& instruction);
  bool importPrefix(const il::Instruction& instruction);
  bool importFlow(const il::Instruction& instruction);
  bool importArithmetic(const il::Instruction& instruction);
  bool importIndirection(const il::Instruction& instruction);
  bool importElementAccess(const il::Instruction& instruction);
  bool importObjectInstruction(const il::Instruction& instruction);
  bool importStackInstruction(const il::Instruction& instruction);
  void importFieldAccess(const il::Instruction& instruction);
  void importCall(const il::Instruction& instruction);
  void importIndirectCall(const il::Instruction& instruction);
  void importToken(const il::Instruction& instruction);
  void importLocalAllocation();
  void importTypedReference(const il::Instruction& instruction);
  TypeHandle resolveType(const il::Instruction& instruction);
  MethodDesc* resolveMethod(const il::Instruction& instruction);
  template <typename Target>
  void checkAccessTo(Target target);
  [[nodiscard]] CallHints hintsFor(const il::Instruction& instruction) const;
  [[nodiscard]] Place withPrefixes(Place place) const;

  // handlers.cpp
  void declareRegions();
  void addRegion(const Region& region);
  void protectWithMonitor();
  [[nodiscard]] u32 regionAt(u32 offset, u32 firstClause = 0) const;
  void enterClauses(u32 offset);
  void emitLanding(u32 region, const std::function<void()>& handle);
  Operand takeException();
  void importLeave(const il::Instruction& instruction);
  void importEndFinally(u32 offset);
  void importEndFilter(u32 offset);
  void importRethrow(u32 offset);
  void finishCleanups();

  // loop_entries.cpp
  void startCounting();
  void countBlock(u32 index);
  ir::Value increment(const u32& counter);
  ir::Address inProfile(const void* member);
  [[nodiscard]] bool canResumeAt(u32 index) const;
  void finishResumption();
  [[nodiscard]] std::vector<bool> exposedVariables(const il::Loop& loop) const;
  bool tryExitLoop(u32 index);
  void exitLoop(u32 resumption);

  Emitter& emitter_;
  MethodDesc* method_;
  const il::Layout& layout_;
  const MethodBody& body_;
  FrameScope scope_;
  CallShapes shapes_;
  MethodProfile* profile_ = nullptr;
  bool isCounting_ = false;
  bool mayTailCall_ = false;
  bool isColdCall_ = false;

  std::vector<Variable> variables_;
  ir::Value sharedFrame_ = nullptr;  // what filters and loop entries see of the baseline frame
  u32 sharedFrameSize_ = 0;
  u32 sharedResultOffset_ = 0;

  std::vector<BlockState> blocks_;
  std::priority_queue<u32, std::vector<u32>, std::greater<>> queue_;
  u32 current_ = 0;
  std::vector<Operand> stack_;
  Prefixes prefixes_;
  Join returns_;

  std::vector<ClauseState> clauses_;
  u32 outerRegion_ = kNone;  // around the whole method
  u32 firstRegion_ = 0;      // that of clause 0
  Place monitor_;            // of a synchronized method
  ir::Value transitionRecord_ = nullptr;

  const il::Loop* enteredLoop_ = nullptr;
  std::vector<std::vector<bool>> live_;
  Join resumption_;
};

}  // namespace hearth
