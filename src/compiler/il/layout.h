// What one pass over a method's IL tells: its blocks and loops, and how it uses its variables. Making a layout checks
// the instructions, the clauses and the edges between blocks, and raises InvalidProgram.
#pragma once

#include <span>
#include <vector>

#include "compiler/il/instruction.h"
#include "runtime/compiled_code.h"
#include "types/method_body.h"

namespace hearth::il {

struct Block {
  u32 start = 0;
  u32 end = 0;
  u32 last = 0;  // the offset of its last instruction
  u32 predecessors = 0;
  u32 loop = kNone;  // the innermost one
  bool isLoopHeader = false;
  bool returns = false;
};

// The code from the target of a backward branch to the last branch there. Loops are widened until they nest, so no
// path leads from behind an outermost loop back into it.
struct Loop {
  u32 header = 0;  // a block
  u32 start = 0;
  u32 end = 0;
  u32 parent = kNone;

  [[nodiscard]] bool contains(u32 offset) const { return offset >= start && offset < end; }
};

struct VariableUse {
  u32 stores = 0;
  bool isAddressTaken = false;
  bool isUsedInFilter = false;

  [[nodiscard]] bool mayChange() const { return stores != 0 || isAddressTaken; }
};

inline bool tryContains(const ExceptionClause& clause, u32 offset) {
  return offset - clause.tryOffset < clause.tryLength;
}
inline bool handlerContains(const ExceptionClause& clause, u32 offset) {
  return offset - clause.handlerOffset < clause.handlerLength;
}
inline bool filterContains(const ExceptionClause& clause, u32 offset) {
  return clause.kind == ClauseKind::Filter && offset >= clause.filterOffset && offset < clause.handlerOffset;
}
inline bool isCleanup(const ExceptionClause& clause) {
  return clause.kind == ClauseKind::Finally || clause.kind == ClauseKind::Fault;
}

class Layout {
 public:
  // `body` must outlive the layout. The arguments include `this`.
  Layout(const MethodBody& body, u32 argumentCount);

  [[nodiscard]] u32 blockAt(u32 offset) const { return blockAt_[offset]; }

  // The arguments come first, then the locals. kNone if the instruction names no variable that exists.
  [[nodiscard]] u32 variableOf(const Instruction& instruction) const;

  // The innermost clause whose handler or filter holds the offset, or kNone.
  [[nodiscard]] u32 handlerAround(u32 offset) const;

  // The first clause from `first` on that protects the offset, or kNone.
  [[nodiscard]] u32 tryAround(u32 offset, u32 first = 0) const;

  const MethodBody& body;
  const u32 argumentCount;
  std::vector<Block> blocks;
  std::vector<Loop> loops;  // outer ones first
  std::vector<VariableUse> variables;
  bool canReturn = false;
  bool hasFilters = false;
  bool needsOwnFrame = false;  // it uses `localloc`, `jmp` or `arglist`

 private:
  void markStart(i64 offset);
  void markClauses();
  void noteInstruction(const Instruction& instruction);
  void makeBlocks(std::span<const u32> instructionOffsets);
  void linkBlocks();
  void checkEdge(const Instruction& from, u32 to) const;
  void nestLoops();

  std::vector<u32> blockAt_;
};

}  // namespace hearth::il
