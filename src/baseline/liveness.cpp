#include "baseline/liveness.h"

#include <algorithm>

namespace hearth::baseline {
namespace {

using ir::Op;

bool hasEffect(const ir::Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::Load) return instruction.has(ir::kVolatile) || instruction.has(ir::kMayFault);
  if (op == Op::Vector) return instruction.type == ir::Type::Void;
  const bool onlyComputes = op == Op::Offset || op == Op::SecondResult || (op >= Op::Add && op < Op::Vector);
  return !onlyComputes;
}

}  // namespace

void Liveness::analyze(const ir::Function& function) {
  states_.assign(function.valueCount, {});
  shared_.clear();
  findUses(function);
  if (shared_.empty()) return;
  findLoops(function);
  assignHomes();
}

// Going backwards, all uses of a value are seen before its definition, and the last one first.
void Liveness::findUses(const ir::Function& function) {
  for (u32 block = static_cast<u32>(function.blocks.size()); block-- > 0;) {
    const auto& instructions = function.blocks[block]->instructions;
    for (size_t index = instructions.size(); index-- > 0;) {
      const ir::Instruction* instruction = instructions[index];
      ValueState& state = states_[instruction->id];
      const bool isUsed = state.lastUse != kNone;
      state.needed = isUsed || hasEffect(*instruction);
      if (!state.needed) continue;
      state.shared = isUsed && state.lastUse != block;
      if (state.shared) shared_.push_back({instruction, block, state.lastUse});
      for (const ir::Instruction* operand : instruction->operands) {
        u32& lastUse = states_[operand->id].lastUse;
        if (lastUse == kNone) lastUse = block;
      }
    }
  }
}

void Liveness::findLoops(const ir::Function& function) {
  backEdges_.clear();
  for (const ir::Block* block : function.blocks) {
    auto noteEdge = [&](const ir::Block* target) {
      if (target->id <= block->id) backEdges_.emplace_back(target->id, block->id);
    };
    for (const ir::Block* target : block->targets) noteEdge(target);
    if (block->region != kNone) noteEdge(function.landings[block->region]);
  }
  std::ranges::sort(backEdges_);
}

void Liveness::extendOverLoops(Lifetime& lifetime) {
  auto edge = std::ranges::upper_bound(backEdges_, std::pair(lifetime.first, kNone));
  for (; edge != backEdges_.end() && edge->first <= lifetime.last; ++edge) {
    if (edge->second < lifetime.last) continue;
    lifetime.last = edge->second;
    states_[lifetime.value->id].diesAtLastUse = false;
  }
}

void Liveness::assignHomes() {
  auto endsLater = [](const Lifetime& left, const Lifetime& right) { return left.last > right.last; };
  homes_.reset();
  active_.clear();
  for (auto lifetime = shared_.rbegin(); lifetime != shared_.rend(); ++lifetime) {
    while (!active_.empty() && active_.front().last < lifetime->first) {
      const ir::Instruction* dead = active_.front().value;
      homes_.give(dead->type, states_[dead->id].home);
      std::ranges::pop_heap(active_, endsLater);
      active_.pop_back();
    }
    extendOverLoops(*lifetime);
    states_[lifetime->value->id].home = homes_.take(lifetime->value->type);
    active_.push_back(*lifetime);
    std::ranges::push_heap(active_, endsLater);
  }
}

}  // namespace hearth::baseline
