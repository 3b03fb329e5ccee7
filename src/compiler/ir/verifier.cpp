#include "compiler/ir/verifier.h"

#include <fmt/core.h>

#include <algorithm>

namespace hearth::ir {
namespace {

bool isInteger(Type type) { return type == Type::I32 || type == Type::I64; }

bool hasOperands(const Instruction& value, std::initializer_list<Type> types) {
  return std::ranges::equal(value.operands, types, {}, &Instruction::type);
}

bool isWellTyped(const Function& function, const Instruction& value) {
  using enum Type;
  const Type type = value.type;
  const Type first = value.operands.empty() ? Void : value.operands[0]->type;
  switch (value.op) {
    case Op::Offset: return hasOperands(value, {Ptr, I64});
    case Op::Load: return hasOperands(value, {Ptr}) && type == widened(value.memory);
    case Op::Store: return hasOperands(value, {Ptr, widened(value.memory)});
    case Op::WriteBarrier: return hasOperands(value, {Ptr, Ptr});
    case Op::Copy: return hasOperands(value, {Ptr, Ptr, I64});
    case Op::Fill: return hasOperands(value, {Ptr, I32, I64});
    case Op::CompareExchange: return hasOperands(value, {Ptr, type, type});
    case Op::Exchange:
    case Op::FetchAdd: return hasOperands(value, {Ptr, type});
    case Op::KeepAlive:
    case Op::NullCheck:
    case Op::NewObject: return hasOperands(value, {Ptr});
    case Op::NewArray: return hasOperands(value, {Ptr, I64});
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div: return type != Ptr && hasOperands(value, {type, type});
    case Op::DivU:
    case Op::Rem:
    case Op::RemU:
    case Op::And:
    case Op::Or:
    case Op::Xor: return isInteger(type) && hasOperands(value, {type, type});
    case Op::Shl:
    case Op::Shr:
    case Op::ShrU:
    case Op::RotateLeft: return isInteger(type) && hasOperands(value, {type, I32});
    case Op::Compare: return hasOperands(value, {first, first});
    case Op::Overflows:
    case Op::BoundsCheck: return isInteger(first) && hasOperands(value, {first, first});
    case Op::Select: return hasOperands(value, {I32, type, type});
    case Op::SignExtend:
    case Op::ZeroExtend:
    case Op::Narrow:
    case Op::ThrowIf:
    case Op::Branch:
    case Op::Switch: return hasOperands(value, {I32});
    case Op::StackAlloc:
    case Op::Truncate: return hasOperands(value, {I64});
    case Op::Bitcast: return first != type && sizeOf(first) == sizeOf(type);
    case Op::CallMethod:
    case Op::CallAddress: return first == Ptr;
    case Op::Return: return std::ranges::equal(value.operands, function.results, {}, &Instruction::type);
    default: return true;
  }
}

// Blocks come after their dominators, so a walk towards the entry only ever lowers the id.
class Dominators {
 public:
  explicit Dominators(const Function& function) : immediate_(function.blocks.size(), kNone) {
    immediate_[0] = 0;
    for (bool changed = true; changed;) {
      changed = false;
      for (const Block* block : function.blocks) {
        if (immediate_[block->id] == kNone) continue;
        for (const Block* target : block->targets) changed |= addEdge(block->id, target->id);
        if (block->region != kNone) changed |= addEdge(block->id, function.landings[block->region]->id);
      }
    }
  }

  [[nodiscard]] bool dominates(u32 upper, u32 lower) const { return common(upper, lower) == upper; }

 private:
  [[nodiscard]] u32 common(u32 a, u32 b) const {
    while (a != b) {
      if (a < b) std::swap(a, b);
      a = immediate_[a];
    }
    return a;
  }

  bool addEdge(u32 from, u32 to) {
    const u32 old = immediate_[to];
    immediate_[to] = old == kNone ? from : common(from, old);
    return immediate_[to] != old;
  }

  std::vector<u32> immediate_;
};

}  // namespace

std::string findViolation(const Function& function) {
  const Dominators dominators(function);
  std::vector<u32> definedIn(function.valueCount, kNone);
  for (const Block* block : function.blocks) {
    if (block->instructions.empty() || !isTerminator(block->instructions.back()->op)) {
      return fmt::format("b{} has no terminator", block->id);
    }
    for (Value value : block->instructions) {
      if (isTerminator(value->op) && value != block->instructions.back()) {
        return fmt::format("b{} goes on after its terminator", block->id);
      }
      for (Value operand : value->operands) {
        if (operand == nullptr) return fmt::format("v{} in b{} lacks an operand", value->id, block->id);
        if (isFloating(operand->op)) continue;
        const u32 home = definedIn[operand->id];
        if (home == kNone || !dominators.dominates(home, block->id)) {
          return fmt::format("v{} does not dominate its use in b{}", operand->id, block->id);
        }
      }
      if (!isWellTyped(function, *value)) return fmt::format("v{} in b{} is ill-typed", value->id, block->id);
      definedIn[value->id] = block->id;
    }
  }
  return {};
}

}  // namespace hearth::ir
