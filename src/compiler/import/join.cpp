#include "compiler/import/join.h"

#include <algorithm>

#include "compiler/il/instruction.h"

namespace hearth {
namespace {

bool areSame(const Operand& a, const Operand& b) {
  if (a.kind != b.kind || a.place.offset != b.place.offset || a.place.check != b.place.check) return false;
  if (a.type != b.type || a.isBorrowed != b.isBorrowed) return false;
  ir::Value left = a.place.base;
  ir::Value right = b.place.base;
  return left == right || (left->isConst() && right->isConst() && left->imm == right->imm);
}

Shape shapeOf(const Operand& operand) {
  if (operand.isAggregate()) return Shape::of(operand.type);
  return operand.kind == Kind::Reference ? Shape::reference(operand.type) : Shape::scalar(operand.place.base->type);
}

// The order of Kind makes the wider of two compatible kinds the greater.
Shape merge(const Shape& a, const Shape& b) {
  auto isFloat = [](const Shape& shape) { return ir::isFloat(shape.memory); };
  if (a.isAggregate() != b.isAggregate() || isFloat(a) != isFloat(b) || (a.isAggregate() && a.size != b.size)) {
    il::refuse("paths meet with different types on the stack");
  }
  if (a.kind == Kind::Reference && b.kind == Kind::Reference && a.type != b.type) return Shape::reference();
  return a.kind >= b.kind ? a : b;
}

}  // namespace

void Join::expectDepth(size_t depth) {
  if (isReached() && depth_ != depth) il::refuse("paths meet with stacks of different depths");
  depth_ = static_cast<u32>(depth);
}

ir::Block* Join::block(Emitter& emitter) {
  if (block_ == nullptr) block_ = emitter.newBlock();
  return block_;
}

ir::Block* Join::target(Emitter& emitter) {
  expectDepth(0);
  return block(emitter);
}

void Join::add(Emitter& emitter, std::span<const Operand> values) {
  if (emitter.isPathEnded()) return;
  expectDepth(values.size());
  if (isClosed_ || values.empty()) {
    connect(emitter, values);
  } else {
    paths_.push_back({emitter.block(), {values.begin(), values.end()}});
  }
}

void Join::connect(Emitter& emitter, std::span<const Operand> values) {
  for (size_t index = 0; index < values.size(); index++) {
    const Carrier& carrier = carriers_[index];
    if (carrier.slot.base != nullptr) emitter.storeValue(carrier.shape, carrier.slot, values[index]);
  }
  emitter.jump(block(emitter));
}

Join::Carrier Join::chooseCarrier(Emitter& emitter, size_t index, bool expectsMore) const {
  const Operand& first = paths_[0].values[index];
  auto isSame = [&](const Path& path) { return areSame(first, path.values[index]); };
  if (!expectsMore && std::ranges::all_of(paths_, isSame)) return {};
  Shape shape = shapeOf(first);
  for (const Path& path : paths_) shape = merge(shape, shapeOf(path.values[index]));
  if (expectsMore && shape.kind == Kind::Reference) shape = Shape::reference();
  return {shape, emitter.temporary(shape)};
}

std::vector<Operand> Join::close(Emitter& emitter, bool expectsMore) {
  isClosed_ = true;
  for (size_t index = 0; index < depth_; index++) carriers_.push_back(chooseCarrier(emitter, index, expectsMore));
  for (const Path& path : paths_) {
    emitter.setBlock(path.block);
    connect(emitter, path.values);
  }
  emitter.setBlock(block_);
  std::vector<Operand> values;
  for (size_t index = 0; index < depth_; index++) {
    const Carrier& carrier = carriers_[index];
    if (carrier.slot.base == nullptr) {
      values.push_back(paths_[0].values[index]);
    } else {
      values.push_back(emitter.loadValue(carrier.shape, carrier.slot));
    }
  }
  paths_.clear();
  return values;
}

Operand Join::finish(Emitter& emitter, const Shape& shape) {
  if (!isReached()) {
    emitter.endPath();
    return emitter.zeroOf(shape);
  }
  const std::vector<Operand> values = close(emitter, false);
  return values.empty() ? Operand() : values[0];
}

}  // namespace hearth
