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

void throwArgumentOutOfRange() { raise(ErrorKind::ArgumentOutOfRange); }

}  // namespace

Value checkedBelow(ir::Builder& builder, Value index, u32 limit) {
  if (index->isConst() && static_cast<u64>(index->imm) < limit) return index;
  builder.check(Op::BoundsCheck, {index, builder.int32(static_cast<i32>(limit))},
                HEARTH_ROUTINE(throwArgumentOutOfRange));
  // A constant index has just thrown, but the code behind it must still be valid.
  return index->isConst() ? builder.int32(0) : index;
}

ir::Address locate(ir::Builder& builder, Value address) {
  if (address->type != Type::Ptr) address = builder.convert(Op::Bitcast, Type::Ptr, address);
  if (builder.block()->region != kNone) {
    builder.check(Op::NullCheck, {address}, routines::kThrowNullReference);
  } else if (!address->has(ir::kNonNull)) {
    return {.base = address, .flags = ir::kMayFault};
  }
  return {.base = address};
}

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
  return broadcast(builder_.constant(ir::scalarTypeOf(lane_), static_cast<i64>(bitsOfEachLane & (2 * signBit() - 1))));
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

Value VectorBuilder::withHalf(Value vector, u8 which, Value replacement) const {
  return which == 0 ? join(replacement, half(vector, 1)) : join(half(vector, 0), replacement);
}

Value VectorBuilder::element(Value vector, Value index) const {
  return elementUnchecked(vector, checkedBelow(builder_, index, count()));
}

Value VectorBuilder::withElement(Value vector, Value index, Value scalar) const {
  return emit(VectorOp::Insert, {vector, checkedBelow(builder_, index, count()), scalar});
}

Value VectorBuilder::elementUnchecked(Value vector, Value index) const {
  return emitAs(ir::scalarTypeOf(lane_), VectorOp::Extract, {vector, index});
}

ir::Address VectorBuilder::locateLane(Value address, Value index) const {
  ir::Address located = locate(builder_, address);
  if (index != nullptr) {
    located.base = builder_.offset(located.base, builder_.binary(Op::Mul, index, builder_.int64(ir::sizeOf(lane_))));
  }
  return located;
}

Value VectorBuilder::load(Value address, Value index) const { return builder_.load(type_, locateLane(address, index)); }

void VectorBuilder::store(Value vector, Value address, Value index) const {
  builder_.store(type_, locateLane(address, index), vector);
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

// Bytes and words wrap where the quotient does not fit, since the class library divides them as ints.
Value VectorBuilder::divide(Value dividend, Value divisor) const {
  if (isFloat()) return emit(VectorOp::Div, {dividend, divisor});
  if (ir::sizeOf(lane_) == 8) return divideQuadwords(dividend, divisor);
  builder_.check(Op::ThrowIf, {any(emit(VectorOp::Equal, {divisor, zero()}))}, routines::kThrowDivideByZero);
  if (lane_ == Lane::I32) {
    Value isLowest = emit(VectorOp::Equal, {dividend, withBits(signBit())});
    Value overflows = emit(VectorOp::And, {isLowest, emit(VectorOp::Equal, {divisor, withBits(~u64{0})})});
    builder_.check(Op::ThrowIf, {any(overflows)}, routines::kThrowDivisionOverflow);
  }
  return emit(VectorOp::Div, {dividend, divisor});
}

// No float holds these exactly, so each lane is divided by itself.
Value VectorBuilder::divideQuadwords(Value dividend, Value divisor) const {
  auto is = [&](Value number, u64 bits) {
    return builder_.compare(ir::Condition::Eq, number, builder_.int64(static_cast<i64>(bits)));
  };
  std::array<Value, 4> quotients{};
  for (u32 index = 0; index < count(); index++) {
    Value left = element(dividend, builder_.int32(static_cast<i32>(index)));
    Value right = element(divisor, builder_.int32(static_cast<i32>(index)));
    builder_.check(Op::ThrowIf, {is(right, 0)}, routines::kThrowDivideByZero);
    if (lane_ == Lane::I64) {
      Value overflows = builder_.binary(Op::And, is(left, signBit()), is(right, ~u64{0}));
      builder_.check(Op::ThrowIf, {overflows}, routines::kThrowDivisionOverflow);
    }
    quotients[index] = builder_.binary(lane_ == Lane::I64 ? Op::Div : Op::DivU, left, right);
  }
  return build(std::span(quotients).first(count()));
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
  Value ordered = op == VectorOp::Min ? emit(VectorOp::Or, {plain, emit(VectorOp::And, {areEqual, left})})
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
