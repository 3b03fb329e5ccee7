// Writes IR in the shape that the importer gives to C#: locals in slots, loops tested at the top, checks on all access.
#pragma once

#include <functional>

#include "compiler/ir/builder.h"
#include "optimizer/harness.h"

namespace hearth::optimizer::test {

using ir::Condition;
using ir::Op;
using ir::Type;
using ir::Value;

struct Local {
  Type type;
  ir::Address address;
};

struct Counting {
  Value from;
  Condition condition = Condition::Lt;
  std::function<Value()> bound;  // evaluated in each iteration
  i32 step = 1;
};

struct FunctionHolder {
  ir::Function source;
};

class Program : private FunctionHolder, public ir::Builder {
 public:
  Program() : Builder(source) { setBlock(newBlock()); }

  const ir::Function& returning(std::initializer_list<Value> results = {}) {
    for (Value result : results) source.results.push_back(result->type);
    ret(std::span(results.begin(), results.size()));
    finish();
    return source;
  }

  Local local(Value initial) {
    const Local variable = {initial->type, {slotAddress(newSlot(sizeOf(initial->type), sizeOf(initial->type)))}};
    set(variable, initial);
    return variable;
  }
  Value get(const Local& variable) { return load(variable.type, variable.address); }
  void set(const Local& variable, Value value) { store(variable.type, variable.address, value); }
  void increase(const Local& variable, Value amount) { set(variable, add(get(variable), amount)); }

  Value add(Value left, Value right) { return binary(Op::Add, left, right); }
  Value add(Value left, i64 right) { return add(left, constant(left->type, right)); }
  Value multiply(Value left, Value right) { return binary(Op::Mul, left, right); }
  Value multiply(Value left, i64 right) { return multiply(left, constant(left->type, right)); }

  ir::Address field(Value object, u32 offset) {
    check(Op::NullCheck, {object}, kThrowNull);
    return {object, offset, kFirstFieldAlias + offset};
  }

  Value lengthOf(Value array) {
    return load(Type::I32, {field(array, 8).base, 8, 0, ir::kInvariant | ir::kNonNegative});
  }

  ir::Address element(Type type, Value array, Value index) {
    check(Op::BoundsCheck, {index, lengthOf(array)}, kThrowIndex);
    Value bytes = multiply(convert(Op::ZeroExtend, Type::I64, index), sizeOf(type));
    return {offset(array, bytes, ir::kInBounds | ir::kNonNull), 16, static_cast<ir::AliasClass>(type)};
  }
  Value read(Type type, Value array, Value index) { return load(type, element(type, array, index)); }
  void write(Type type, Value array, Value index, Value value) { store(type, element(type, array, index), value); }

  void when(Value condition, const std::function<void()>& body) {
    ir::Block* then = newBlock();
    ir::Block* after = newBlock();
    branch(condition, then, after);
    setBlock(then);
    body();
    if (!isTerminated()) jump(after);
    setBlock(after);
  }

  void loopWhile(const std::function<Value()>& condition, const std::function<void()>& body) {
    ir::Block* test = newBlock();
    ir::Block* inside = newBlock();
    ir::Block* after = newBlock();
    jump(test);
    setBlock(test);
    branch(condition(), inside, after, 100, 1);
    setBlock(inside);
    body();
    jump(test);
    setBlock(after);
  }

  void loop(const Counting& counting, const std::function<void(Value)>& body) {
    const Local index = local(counting.from);
    loopWhile([&] { return compare(counting.condition, get(index), counting.bound()); },
              [&] {
                body(get(index));
                increase(index, int32(counting.step));
              });
  }

  void loop(Value from, Value to, const std::function<void(Value)>& body) {
    loop({.from = from, .bound = [=] { return to; }}, body);
  }

  // Gives the instructions that follow a site of their own.
  u32 newSite() {
    source.sites.push_back({.ilOffset = static_cast<u32>(source.sites.size())});
    setSite(source.sites.size() - 1);
    return site();
  }

  // Runs `body` in a new region, and `handler` at its landing. Returns the region.
  u32 protect(const std::function<void()>& body, const std::function<void()>& handler) {
    const auto region = static_cast<u32>(source.regions.size());
    ir::Block* inside = newBlock();
    ir::Block* landing = newBlock();
    ir::Block* after = newBlock();
    source.regions.push_back({.kind = RegionKind::Catch, .parent = block()->region});
    source.landings.push_back(landing);
    inside->region = region;
    jump(inside);
    for (const auto& [start, part] : {std::pair(inside, &body), std::pair(landing, &handler)}) {
      setBlock(start);
      (*part)();
      if (!isTerminated()) jump(after);
    }
    setBlock(after);
    return region;
  }

 private:
  static constexpr ir::AliasClass kFirstFieldAlias = 16;
};

}  // namespace hearth::optimizer::test
