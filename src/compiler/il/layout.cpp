#include "compiler/il/layout.h"

#include <algorithm>

namespace hearth::il {
namespace {

struct Range {
  u32 start;
  u32 end;

  bool operator==(const Range&) const = default;
  [[nodiscard]] bool holds(Range inner) const { return start <= inner.start && inner.end <= end; }
  [[nodiscard]] bool meets(Range other) const { return start < other.end && other.start < end; }
};

Range tryOf(const ExceptionClause& clause) { return {clause.tryOffset, clause.tryOffset + clause.tryLength}; }

// With the filter, which lies right before it.
Range handlerOf(const ExceptionClause& clause) {
  return {clause.kind == ClauseKind::Filter ? clause.filterOffset : clause.handlerOffset,
          clause.handlerOffset + clause.handlerLength};
}

bool liesIn(const ExceptionClause& clause, Range range) {
  return range.holds(tryOf(clause)) && range.holds(handlerOf(clause));
}

// Two clauses are apart, or protect the same code, or one lies whole in a part of the other. The table is searched in
// order, so a clause must precede those that protect it.
bool fitTogether(const ExceptionClause& earlier, const ExceptionClause& later) {
  if (liesIn(earlier, tryOf(later)) || liesIn(earlier, handlerOf(later)) || liesIn(later, handlerOf(earlier))) {
    return true;
  }
  return (tryOf(earlier) == tryOf(later) || !tryOf(earlier).meets(tryOf(later))) &&
         !handlerOf(earlier).meets(handlerOf(later)) && !tryOf(earlier).meets(handlerOf(later)) &&
         !handlerOf(earlier).meets(tryOf(later));
}

}  // namespace

Layout::Layout(const MethodBody& body, u32 argumentCount)
    : body(body),
      argumentCount(argumentCount),
      variables(argumentCount + body.locals.size()),
      blockAt_(body.il.size() + 1, kNone) {
  if (body.il.empty()) refuse("the method has no code");
  markStart(0);
  markClauses();
  std::vector<u32> instructionOffsets;
  instructionOffsets.reserve(body.il.size());
  for (u32 offset = 0; offset < body.il.size();) {
    const Instruction instruction = decode(body.il, offset);
    instructionOffsets.push_back(offset);
    noteInstruction(instruction);
    offset = instruction.next;
  }
  makeBlocks(instructionOffsets);
  linkBlocks();
  nestLoops();
}

u32 Layout::variableOf(const Instruction& instruction) const {
  if (instruction.opcode < Opcode::Ldarg || instruction.opcode > Opcode::Stloc) return kNone;
  const bool isLocal = instruction.opcode >= Opcode::Ldloc;
  const u32 index = static_cast<u32>(instruction.operand) + (isLocal ? argumentCount : 0);
  return index < (isLocal ? variables.size() : argumentCount) ? index : kNone;
}

u32 Layout::handlerAround(u32 offset) const {
  u32 innermost = kNone;
  for (u32 index = 0; index < body.clauses.size(); index++) {
    const Range handler = handlerOf(body.clauses[index]);
    if (handler.holds({offset, offset + 1}) &&
        (innermost == kNone || handlerOf(body.clauses[innermost]).holds(handler))) {
      innermost = index;
    }
  }
  return innermost;
}

u32 Layout::tryAround(u32 offset, u32 first) const {
  for (u32 index = first; index < body.clauses.size(); index++) {
    if (tryContains(body.clauses[index], offset)) return index;
  }
  return kNone;
}

// The end of the code counts as a start too, which no block gets.
void Layout::markStart(i64 offset) {
  if (offset < 0 || offset > std::ssize(body.il)) refuse("a branch or clause reaches outside the code");
  blockAt_[offset] = 0;
}

void Layout::markClauses() {
  for (const ExceptionClause& clause : body.clauses) {
    if (clause.tryLength == 0 || clause.handlerLength == 0) refuse("a clause is empty");
    markStart(clause.tryOffset);
    markStart(i64{clause.tryOffset} + clause.tryLength);
    markStart(clause.handlerOffset);
    markStart(i64{clause.handlerOffset} + clause.handlerLength);
    if (clause.kind == ClauseKind::Filter) {
      if (clause.filterOffset >= clause.handlerOffset) refuse("a filter does not precede its handler");
      markStart(clause.filterOffset);
      hasFilters = true;
    }
    if (tryOf(clause).meets(handlerOf(clause))) refuse("a handler overlaps the code that it protects");
    if (handlerOf(clause).start == 0) refuse("the code begins with a handler");
    for (const ExceptionClause* earlier = body.clauses.data(); earlier != &clause; earlier++) {
      if (!fitTogether(*earlier, clause)) refuse("clauses overlap, or an outer one precedes an inner one");
    }
  }
}

void Layout::noteInstruction(const Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  if (const u32 index = variableOf(instruction); index != kNone) {
    VariableUse& use = variables[index];
    use.stores += opcode == Starg || opcode == Stloc ? 1 : 0;
    use.isAddressTaken |= opcode == Ldarga || opcode == Ldloca;
    use.isUsedInFilter |= hasFilters && std::ranges::any_of(body.clauses, [&](const ExceptionClause& clause) {
                            return filterContains(clause, instruction.offset);
                          });
    return;
  }
  // A filter is not read until an exception reaches it.
  if (opcode == Localloc && handlerAround(instruction.offset) != kNone) refuse("localloc inside a handler or filter");
  canReturn |= opcode == Ret || opcode == Jmp;
  needsOwnFrame |= opcode == Localloc || opcode == Jmp || opcode == Arglist;
  const u32 targets = instruction.targetCount();
  for (u32 index = 0; index < targets; index++) markStart(instruction.target(index));
  if (targets != 0 || opcode == Switch || !instruction.fallsThrough()) markStart(instruction.next);
}

void Layout::makeBlocks(std::span<const u32> instructionOffsets) {
  const auto size = static_cast<u32>(body.il.size());
  blockAt_[size] = kNone;
  const auto starts = std::ranges::count(blockAt_, 0U);
  blocks.reserve(starts);
  for (const u32 offset : instructionOffsets) {
    if (blockAt_[offset] != kNone) {
      if (!blocks.empty()) blocks.back().end = offset;
      blockAt_[offset] = static_cast<u32>(blocks.size());
      blocks.push_back({.start = offset, .end = size});
    }
    blocks.back().last = offset;
  }
  if (std::ssize(blocks) != starts) refuse("a branch or clause points into an instruction");
}

void Layout::linkBlocks() {
  blocks[0].predecessors = 1;
  for (Block& block : blocks) {
    const Instruction last = decode(body.il, block.last);
    block.returns = last.opcode == Opcode::Ret || last.opcode == Opcode::Jmp;
    // Code that falls off the end is refused only if it can be reached.
    if (last.fallsThrough() && block.end < body.il.size()) {
      checkEdge(last, block.end);
      blocks[blockAt(block.end)].predecessors++;
    }
    for (u32 index = 0; index < last.targetCount(); index++) {
      const auto offset = static_cast<u32>(last.target(index));
      if (blockAt(offset) == kNone) refuse("a branch goes to the end of the code");
      checkEdge(last, offset);
      Block& target = blocks[blockAt(offset)];
      target.predecessors++;
      if (offset > block.start) continue;
      if (!target.isLoopHeader) {
        target.isLoopHeader = true;
        target.loop = static_cast<u32>(loops.size());
        loops.push_back({.header = blockAt(offset), .start = offset});
      }
      loops[target.loop].end = block.end;
    }
  }
}

void Layout::checkEdge(const Instruction& from, u32 to) const {
  for (const ExceptionClause& clause : body.clauses) {
    const bool wasInHandler = handlerContains(clause, from.offset);
    const bool isInHandler = handlerContains(clause, to);
    if (filterContains(clause, from.offset) != filterContains(clause, to)) refuse("a branch crosses a filter's edge");
    if (isInHandler && !wasInHandler) refuse("a branch enters a handler");
    if (wasInHandler && !isInHandler && (isCleanup(clause) || from.opcode != Opcode::Leave)) {
      refuse("a branch leaves a handler");
    }
    if (from.opcode != Opcode::Leave && tryContains(clause, from.offset) && !tryContains(clause, to)) {
      refuse("a branch leaves a protected region");
    }
    // A catch may resume anywhere in the code that it protects.
    auto resumes = [&](const ExceptionClause& other) {
      return tryOf(other) == tryOf(clause) && handlerContains(other, from.offset);
    };
    if (to != clause.tryOffset && tryContains(clause, to) && !tryContains(clause, from.offset) &&
        std::ranges::none_of(body.clauses, resumes)) {
      refuse("a branch enters the middle of a protected region");
    }
  }
}

void Layout::nestLoops() {
  if (loops.empty()) return;
  std::ranges::sort(loops, {}, &Loop::start);
  std::vector<u32> open;
  for (auto index = static_cast<u32>(loops.size()); index-- > 0;) {
    while (!open.empty() && loops[open.back()].start < loops[index].end) {
      loops[index].end = std::max(loops[index].end, loops[open.back()].end);
      loops[open.back()].parent = index;
      open.pop_back();
    }
    open.push_back(index);
  }
  u32 current = kNone;
  u32 next = 0;
  for (Block& block : blocks) {
    while (current != kNone && !loops[current].contains(block.start)) current = loops[current].parent;
    if (block.isLoopHeader) current = next++;
    block.loop = current;
  }
}

}  // namespace hearth::il
