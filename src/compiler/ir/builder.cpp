#include "compiler/ir/builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/ir/folding.h"

namespace hearth::ir {

Block* Builder::newBlock() {
  auto* block = std::pmr::polymorphic_allocator<>(&function_.arena).new_object<Block>(&function_.arena);
  block->id = static_cast<u32>(function_.blocks.size());
  if (block_ != nullptr) {
    block->region = block_->region;
    block->cold = block_->cold;
  }
  function_.blocks.push_back(block);
  return block;
}

bool Builder::isTerminated() const {
  return !block_->instructions.empty() && isTerminator(block_->instructions.back()->op);
}

u32 Builder::newSlot(u32 size, u32 alignment) {
  function_.slots.push_back({size, std::min(alignment, 16U)});
  return static_cast<u32>(function_.slots.size() - 1);
}

Value Builder::make(Op op, Type type, i64 imm) {
  auto* value = std::pmr::polymorphic_allocator<>(&function_.arena).new_object<Instruction>();
  value->op = op;
  value->type = type;
  value->imm = imm;
  value->id = function_.valueCount++;
  return value;
}

const Symbol* Builder::keep(const Symbol& symbol) {
  return std::pmr::polymorphic_allocator<>(&function_.arena).new_object<Symbol>(symbol);
}

Value Builder::emit(Op op, Type type, std::span<const Value> operands, i64 imm) {
  Value value = make(op, type, imm);
  value->site = site_;
  if (!operands.empty()) {
    auto* copy = std::pmr::polymorphic_allocator<>(&function_.arena).allocate_object<Value>(operands.size());
    std::ranges::copy(operands, copy);
    value->operands = {copy, operands.size()};
  }
  block_->instructions.push_back(value);
  return value;
}

Value Builder::constant(Type type, i64 bits) {
  return make(Op::Const, type, type == Type::I32 ? static_cast<i32>(bits) : bits);
}

Value Builder::floating(Type type, double value) {
  return constant(type, type == Type::F32 ? std::bit_cast<u32>(static_cast<float>(value)) : std::bit_cast<i64>(value));
}

Value Builder::symbol(const Symbol& symbol) {
  Value value = make(Op::SymbolAddress, Type::Ptr, 0);
  value->symbol = keep(symbol);
  value->flags = kNonNull;
  return value;
}

Value Builder::slotAddress(u32 slot) {
  Value value = make(Op::SlotAddress, Type::Ptr, slot);
  value->flags = kNonNull;
  return value;
}

Value Builder::threadLocal(const void* variableOfThisThread) {
  const auto* threadPointer = static_cast<const char*>(__builtin_thread_pointer());
  Value value = make(Op::ThreadLocal, Type::Ptr, static_cast<const char*>(variableOfThisThread) - threadPointer);
  value->flags = kNonNull;
  return value;
}

Value Builder::parameter(Type type) {
  function_.parameters.push_back(type);
  return emit(Op::Param, type, {}, static_cast<i64>(function_.parameters.size() - 1));
}

Value Builder::binary(Op op, Value left, Value right) {
  if (right->isConst()) {
    if (left->isConst()) {
      if (auto folded = foldBinary(op, left->type, left->imm, right->imm)) return constant(left->type, *folded);
    }
    if (!isFloat(left->type) && isRightIdentity(op, right->imm)) return left;
  }
  return emit(op, left->type, {left, right});
}

Value Builder::convert(Op op, Type to, Value value) {
  if (value->isConst()) {
    if (auto folded = foldConversion(op, value->type, to, value->imm)) return constant(to, *folded);
  }
  const bool undoes = (op == Op::Bitcast && value->op == Op::Bitcast) ||
                      (op == Op::Truncate && (value->op == Op::SignExtend || value->op == Op::ZeroExtend));
  if (undoes && value->operands[0]->type == to) return value->operands[0];
  return emit(op, to, {value});
}

Value Builder::narrow(Type small, Value value) {
  if (value->isConst()) return int32(foldNarrow(small, value->imm));
  const bool isNarrow = (value->op == Op::Load || value->op == Op::Narrow) && value->memory == small;
  if (isNarrow || value->op == Op::Compare) return value;
  Value narrowed = emit(Op::Narrow, Type::I32, {value});
  narrowed->memory = small;
  return narrowed;
}

Value Builder::compare(Condition condition, Value left, Value right) {
  if (auto known = foldCompare(condition, *left, *right)) return int32(*known ? 1 : 0);
  if (left->op == Op::Compare && right->isConst() && right->imm == 0) {
    if (condition == Condition::Ne || condition == Condition::GtU) return left;
  }
  Value value = emit(Op::Compare, Type::I32, {left, right});
  value->condition = condition;
  return value;
}

Value Builder::select(Value condition, Value then, Value otherwise) {
  if (condition->isConst()) return condition->imm != 0 ? then : otherwise;
  return emit(Op::Select, then->type, {condition, then, otherwise});
}

Value Builder::offset(Value base, Value bytes, u16 flags) {
  if (bytes->isConst() && bytes->imm == 0) return base;
  Value value = emit(Op::Offset, Type::Ptr, {base, bytes});
  value->flags = flags;
  return value;
}

Value Builder::pointerTo(const Address& address) {
  return offset(address.base, int64(address.offset), address.base->has(kNonNull) ? kNonNull : 0);
}

Value Builder::load(Type memory, const Address& address) {
  Value value = emit(Op::Load, widened(memory), {address.base}, address.offset);
  value->memory = memory;
  value->alias = address.alias;
  value->flags = address.flags;
  return value;
}

Value Builder::store(Type memory, const Address& address, Value value) {
  Value store = emit(Op::Store, Type::Void, {address.base, value}, address.offset);
  store->memory = memory;
  store->alias = address.alias;
  store->flags = address.flags & (kVolatile | kMayFault);
  return store;
}

void Builder::check(Op op, std::initializer_list<Value> operands, const Routine& thrower) {
  Value first = *operands.begin();
  if (op == Op::NullCheck && first->has(kNonNull)) return;
  if (op == Op::ThrowIf && first->isConst() && first->imm == 0) return;
  emit(op, Type::Void, operands)->symbol = keep(Symbol::of(thrower));
}

Value Builder::call(const Routine& routine, Type result, std::span<const Value> arguments, u16 flags) {
  Value value = emit(Op::CallRoutine, result, arguments);
  value->symbol = keep(Symbol::of(routine));
  value->flags = routine.mayThrow ? flags : flags | kNoThrow;
  return value;
}

void Builder::jump(Block* target) {
  emit(Op::Jump, Type::Void, {});
  block_->targets = {target};
}

void Builder::branch(Value condition, Block* then, Block* otherwise, u32 thenWeight, u32 otherwiseWeight) {
  if (condition->isConst() || then == otherwise) {
    jump(condition->imm != 0 ? then : otherwise);
    return;
  }
  emit(Op::Branch, Type::Void, {condition});
  block_->targets = {then, otherwise};
  if (thenWeight != 0 || otherwiseWeight != 0) block_->weights = {thenWeight, otherwiseWeight};
}

void Builder::switchOn(Value index, std::span<Block* const> targetsThenDefault) {
  emit(Op::Switch, Type::Void, {index});
  block_->targets.assign(targetsThenDefault.begin(), targetsThenDefault.end());
}

void Builder::ret(std::span<const Value> results) { emit(Op::Return, Type::Void, results); }

void Builder::unreachable() { emit(Op::Unreachable, Type::Void, {}); }

// Reverse postorder. The successor that is visited last comes next, so cold ones and landings are visited first.
void Builder::finish() {
  function_.landings.resize(function_.regions.size());
  auto successorsOf = [&](const Block* block) {
    std::vector<Block*> successors(block->targets.begin(), block->targets.end());
    // The successors are taken from the back. Among equals, the block that was made first should come next.
    std::ranges::sort(successors, {}, [](const Block* next) { return std::pair(next->cold, next->id); });
    if (block->region != kNone) successors.push_back(function_.landings[block->region]);
    return successors;
  };

  std::vector<bool> seen(function_.blocks.size());
  std::vector<Block*> order;
  std::vector<std::pair<Block*, std::vector<Block*>>> path;
  seen[0] = true;
  path.emplace_back(function_.blocks[0], successorsOf(function_.blocks[0]));
  while (!path.empty()) {
    auto& [block, pending] = path.back();
    if (pending.empty()) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    Block* next = pending.back();
    pending.pop_back();
    if (!seen[next->id]) {
      seen[next->id] = true;
      path.emplace_back(next, successorsOf(next));
    }
  }

  for (Block*& landing : function_.landings) {
    if (landing != nullptr && !seen[landing->id]) landing = nullptr;
  }
  function_.blocks.assign(order.rbegin(), order.rend());
  for (u32 index = 0; index < function_.blocks.size(); index++) function_.blocks[index]->id = index;
}

}  // namespace hearth::ir
