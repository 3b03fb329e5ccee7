// Appends instructions to a function. It folds constants as it goes, so the importer sees which branches are dead.
#pragma once

#include <initializer_list>
#include <span>

#include "compiler/ir/ir.h"

namespace hearth::ir {

// A place in memory, and what is known about accesses to it.
struct Address {
  Value base = nullptr;
  i64 offset = 0;
  AliasClass alias = 0;
  u16 flags = 0;

  [[nodiscard]] Address plus(i64 bytes) const { return {base, offset + bytes, alias, flags}; }
};

class Builder {
 public:
  explicit Builder(Function& function) : function_(function) {}

  [[nodiscard]] Function& function() const { return function_; }

  // A block in the current region, cold if the current block is.
  Block* newBlock();
  [[nodiscard]] Block* block() const { return block_; }
  void setBlock(Block* block) { block_ = block; }
  [[nodiscard]] bool isTerminated() const;
  [[nodiscard]] u32 site() const { return site_; }
  void setSite(u32 site) { site_ = site; }
  u32 newSlot(u32 size, u32 alignment);

  // Appends exactly this instruction.
  Value emit(Op op, Type type, std::span<const Value> operands, i64 imm = 0);
  Value emit(Op op, Type type, std::initializer_list<Value> operands, i64 imm = 0) {
    return emit(op, type, std::span(operands.begin(), operands.size()), imm);
  }

  Value constant(Type type, i64 bits);
  Value int32(i32 value) { return constant(Type::I32, value); }
  Value int64(i64 value) { return constant(Type::I64, value); }
  Value floating(Type type, double value);
  Value null() { return constant(Type::Ptr, 0); }
  Value symbol(const Symbol& symbol);
  Value slotAddress(u32 slot);
  Value threadLocal(const void* variableOfThisThread);
  Value parameter(Type type);

  Value binary(Op op, Value left, Value right);
  Value convert(Op op, Type to, Value value);
  Value narrow(Type small, Value value);
  Value compare(Condition condition, Value left, Value right);
  Value select(Value condition, Value then, Value otherwise);
  Value offset(Value base, Value bytes, u16 flags = 0);
  Value pointerTo(const Address& address);

  Value load(Type memory, const Address& address);
  Value store(Type memory, const Address& address, Value value);

  void check(Op op, std::initializer_list<Value> operands, const Routine& thrower);
  Value call(const Routine& routine, Type result, std::span<const Value> arguments, u16 flags = 0);
  Value call(const Routine& routine, Type result, std::initializer_list<Value> arguments, u16 flags = 0) {
    return call(routine, result, std::span(arguments.begin(), arguments.size()), flags);
  }

  void jump(Block* target);
  void branch(Value condition, Block* then, Block* otherwise, u32 thenWeight = 0, u32 otherwiseWeight = 0);
  void switchOn(Value index, std::span<Block* const> targetsThenDefault);
  void ret(std::span<const Value> results);
  void unreachable();

  // Drops the blocks that cannot be reached, and puts the others in the order that `Function::blocks` promises.
  void finish();

 private:
  Value make(Op op, Type type, i64 imm);
  const Symbol* keep(const Symbol& symbol);

  Function& function_;
  Block* block_ = nullptr;
  u32 site_ = kNone;
};

}  // namespace hearth::ir
