#include "compiler/vector_builder.h"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "support/cpu_features.h"
#include "support/error.h"

namespace hearth {
namespace {

using ir::Lane;
using ir::Op;
using ir::Type;
using ir::Value;
using ir::VectorOp;

void throwLaneOutOfRange() { raise(ErrorKind::ArgumentOutOfRange); }

}  // namespace

Value VectorBuilder::emitAs(Type result, VectorOp op, std::initializer_list<Value> operands, u8 detail) const {
  return builder_.emit(Op::Vector, result, operands, ir::VectorOperation{op, lane_, detail}.encode());
}

Value VectorBuilder::emit(VectorOp op, std::initializer_list<Value> operands, u8 detail) const {
  return emitAs(type_, op, operands, detail);
}

// Packs the lanes into whole words, which the baseline stores with far fewer instructions.
template <typename BitsOfLane>
Value VectorBuilder::constant(BitsOfLane bitsOf) const {
  const u32 size = ir::sizeOf(lane_);
  std::array<u64, 4> words{};
  for (u32 lane = 0; lane < count(); lane++) {
    words[lane * size / 8] |= (bitsOf(lane) & (2 * signBit() - 1)) << (8 * (lane * size % 8));
  }
  const u32 wordCount = ir::sizeOf(type_) / 8;
  std::array<Value, 4> operands{};
  for (u32 index = 0; index < wordCount; index++) operands[index] = builder_.int64(static_cast<i64>(words[index]));
  return builder_.emit(Op::Vector, type_, std::span(operands).first(wordCount),
                       ir::VectorOperation{VectorOp::Build, Lane::I64}.encode());
}

u64 VectorBuilder::bitsOfNumber(u32 number) const {
  if (lane_ == Lane::F32) return std::bit_cast<u32>(static_cast<float>(number));
  if (lane_ == Lane::F64) return std::bit_cast<u64>(static_cast<double>(number));
  return number;
}

Value VectorBuilder::withBits(u64 bitsOfEachLane) const {
  return broadcast(builder_.constant(ir::scalarTypeOf(lane_),
                                     static_cast<i64>(bitsOfEachLane & (2 * signBit() - 1))));
}

Value VectorBuilder::one() const { return withBits(bitsOfNumber(1)); }

Value VectorBuilder::indices() const {
  return constant([&](u32 lane) { return bitsOfNumber(lane); });
}

Value VectorBuilder::build(std::span<const Value> lanes) const {
  if (std::ranges::all_of(lanes, &ir::Instruction::isConst)) {
    return constant([&](u32 lane) { return static_cast<u64>(lanes[lane]->imm); });
  }
  return builder_.emit(Op::Vector, type_, lanes, ir::VectorOperation{VectorOp::Build, lane_}.encode());
}

Value VectorBuilder::half(Value vector, u8 which) const { return emitAs(Type::V128, VectorOp::Half, {vector}, which); }

Value VectorBuilder::join(Value lower, Value upper) const { return emitAs(Type::V256, VectorOp::Join, {lower, upper}); }

Value VectorBuilder::resize(Value vector, Type to) const {
  if (vector->type == to) return vector;
  return to == Type::V128 ? half(vector, 0) : join(vector, builder_.constant(Type::V128, 0));
}

Value VectorBuilder::checkedIndex(Value index) const {
  if (index->isConst() && static_cast<u64>(index->imm) < count()) return index;
  builder_.check(Op::BoundsCheck, {index, builder_.int32(static_cast<i32>(count()))},
                 HEARTH_ROUTINE(throwLaneOutOfRange));
  // A constant index has just thrown, but the code behind it must still be valid.
  return index->isConst() ? builder_.int32(0) : index;
}

Value VectorBuilder::element(Value vector, Value index) const {
  return emitAs(ir::scalarTypeOf(lane_), VectorOp::Extract, {vector, checkedIndex(index)});
}

Value VectorBuilder::withElement(Value vector, Value index, Value scalar) const {
  return emit(VectorOp::Insert, {vector, checkedIndex(index), scalar});
}

ir::Address VectorBuilder::locate(Value address, Value index) const {
  if (address->type != Type::Ptr) address = builder_.convert(Op::Bitcast, Type::Ptr, address);
  u16 flags = 0;
  if (builder_.block()->region != kNone) {
    builder_.check(Op::NullCheck, {address}, routines::kThrowNullReference);
  } else if (!address->has(ir::kNonNull)) {
    flags = ir::kMayFault;
  }
  if (index != nullptr) {
    address = builder_.offset(address, builder_.binary(Op::Mul, index, builder_.int64(ir::sizeOf(lane_))));
  }
  return {.base = address, .flags = flags};
}

Value VectorBuilder::load(Value address, Value index) const { return builder_.load(type_, locate(address, index)); }

void VectorBuilder::store(Value vector, Value address, Value index) const {
  builder_.store(type_, locate(address, index), vector);
}

Value VectorBuilder::select(Value mask, Value then, Value otherwise) const {
  return emit(VectorOp::Or, {emit(VectorOp::And, {then, mask}), emit(VectorOp::AndNot, {otherwise, mask})});
}

Value VectorBuilder::all(Value mask, bool expected) const {
  Value everyLane = builder_.int32(static_cast<i32>((u64{1} << count()) - 1));
  return builder_.compare(expected ? ir::Condition::Eq : ir::Condition::Ne, signMask(mask), everyLane);
}

Value VectorBuilder::any(Value mask) const {
  return builder_.compare(ir::Condition::Ne, signMask(mask), builder_.int32(0));
}

Value VectorBuilder::shift(VectorOp op, Value vector, Value count) const {
  Value inRange = builder_.binary(Op::And, count, builder_.int32(static_cast<i32>(8 * ir::sizeOf(lane_) - 1)));
  return (isFloat() ? asSigned() : *this).emit(op, {vector, inRange});
}

Value VectorBuilder::negate(Value vector) const {
  return isFloat() ? emit(VectorOp::Xor, {vector, withBits(signBit())}) : emit(VectorOp::Sub, {zero(), vector});
}

Value VectorBuilder::abs(Value vector) const {
  if (ir::isUnsigned(lane_)) return vector;
  return isFloat() ? emit(VectorOp::And, {vector, withBits(signBit() - 1)}) : emit(VectorOp::Abs, {vector});
}

Value VectorBuilder::round(Value vector, ir::Rounding rounding) const {
  return isFloat() ? emit(VectorOp::Round, {vector}, static_cast<u8>(rounding)) : vector;
}

// The plain operation yields `right` whenever the two are equal or unordered. Equal numbers can differ in the sign
// alone, which OR and AND settle. That leaves a NaN on the left beside a number on the right.
Value VectorBuilder::extreme(VectorOp op, Value left, Value right) const {
  Value plain = emit(op, {left, right});
  if (!isFloat()) return plain;
  Value areEqual = emit(VectorOp::Equal, {left, right});
  Value ordered = op == VectorOp::Min
                      ? emit(VectorOp::Or, {plain, emit(VectorOp::And, {areEqual, left})})
                      : emit(VectorOp::AndNot, {plain, emit(VectorOp::AndNot, {areEqual, left})});
  Value onlyLeftIsNaN =
      emit(VectorOp::AndNot, {emit(VectorOp::Equal, {right, right}), emit(VectorOp::Equal, {left, left})});
  return select(onlyLeftIsNaN, left, ordered);
}

Value VectorBuilder::multiplyAddEstimate(Value left, Value right, Value addend) const {
  if (isFloat() && cpuFeatures().fma) return emit(VectorOp::FusedMulAdd, {left, right, addend});
  return emit(VectorOp::Add, {emit(VectorOp::Mul, {left, right}), addend});
}

Value VectorBuilder::narrowWithSaturation(Value lower, Value upper) const {
  auto clamp = [&](Value vector) {
    if (isFloat()) return vector;
    const u64 range = u64{1} << (4 * ir::sizeOf(lane_));
    if (ir::isUnsigned(lane_)) return emit(VectorOp::Min, {vector, withBits(range - 1)});
    return emit(VectorOp::Max, {emit(VectorOp::Min, {vector, withBits(range / 2 - 1)}), withBits(-(range / 2))});
  };
  return emit(VectorOp::Narrow, {clamp(lower), clamp(upper)});
}

// As on dotnet, an index wraps around, except that in a Vector128 of bytes its top bit picks zero.
Value VectorBuilder::shuffleNative(Value vector, Value indices) const {
  const u64 kept = type_ == Type::V128 && ir::sizeOf(lane_) == 1 ? 0x8F : count() - 1;
  return emit(VectorOp::Shuffle, {vector, emit(VectorOp::And, {indices, asUnsigned().withBits(kept)})});
}

}  // namespace hearth
