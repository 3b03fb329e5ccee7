#include "compiler/il/liveness.h"

#include <algorithm>

namespace hearth::il {
namespace {

struct Flow {
  std::vector<u32> successors;
  std::vector<u32> handlers;  // entered from anywhere in the block
  std::vector<bool> written;
};

Flow scan(const Layout& layout, const Block& block, std::vector<bool>& read) {
  Flow flow{.successors = {}, .handlers = {}, .written = std::vector<bool>(read.size())};
  Instruction instruction;
  for (u32 offset = block.start; offset < block.end; offset = instruction.next) {
    instruction = decode(layout.body.il, offset);
    const u32 variable = layout.variableOf(instruction);
    if (variable == kNone) continue;
    if (instruction.opcode == Opcode::Stloc || instruction.opcode == Opcode::Starg) {
      flow.written[variable] = true;
    } else if (!flow.written[variable]) {
      read[variable] = true;
    }
  }
  for (u32 index = 0; index < instruction.targetCount(); index++) {
    flow.successors.push_back(layout.blockAt(static_cast<u32>(instruction.target(index))));
  }
  if (instruction.fallsThrough() && block.end < layout.body.il.size()) {
    flow.successors.push_back(layout.blockAt(block.end));
  }
  for (const ExceptionClause& clause : layout.body.clauses) {
    if (!tryContains(clause, block.start)) continue;
    flow.handlers.push_back(layout.blockAt(clause.handlerOffset));
    if (clause.kind == ClauseKind::Filter) flow.handlers.push_back(layout.blockAt(clause.filterOffset));
  }
  return flow;
}

}  // namespace

std::vector<std::vector<bool>> liveVariables(const Layout& layout) {
  const size_t count = layout.variables.size();
  std::vector<std::vector<bool>> live(layout.blocks.size(), std::vector<bool>(count));
  std::vector<Flow> flows;
  flows.reserve(live.size());
  for (size_t index = 0; index < live.size(); index++) flows.push_back(scan(layout, layout.blocks[index], live[index]));

  for (bool changed = true; changed;) {
    changed = false;
    for (size_t index = live.size(); index-- > 0;) {
      const Flow& flow = flows[index];
      for (size_t variable = 0; variable < count; variable++) {
        auto isLiveIn = [&](u32 block) { return live[block][variable]; };
        if (live[index][variable]) continue;
        if (std::ranges::any_of(flow.handlers, isLiveIn) ||
            (!flow.written[variable] && std::ranges::any_of(flow.successors, isLiveIn))) {
          live[index][variable] = changed = true;
        }
      }
    }
  }
  return live;
}

}  // namespace hearth::il
