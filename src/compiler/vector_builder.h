// Builds the operations of the class library on vectors of one size and lane, from those of compiler/ir/vector_ops.h.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/vector_ops.h"

namespace hearth {

// The index, after a check that throws ArgumentOutOfRangeException. A constant stays one, and is then in range.
ir::Value checkedBelow(ir::Builder& builder, ir::Value index, u32 limit);

// An access through a byref or a pointer, which throws if that is null.
ir::Address locate(ir::Builder& builder, ir::Value address);

class VectorBuilder {
 public:
  using Value = ir::Value;

  VectorBuilder(ir::Builder& builder, ir::Type type, ir::Lane lane) : builder_(builder), type_(type), lane_(lane) {}

  [[nodiscard]] ir::Builder& builder() const { return builder_; }
  [[nodiscard]] ir::Lane lane() const { return lane_; }
  [[nodiscard]] u32 count() const { return ir::laneCount(type_, lane_); }
  [[nodiscard]] bool isFloat() const { return ir::isFloat(lane_); }
  [[nodiscard]] VectorBuilder as(ir::Lane lane) const { return {builder_, type_, lane}; }
  [[nodiscard]] VectorBuilder asSigned() const { return as(ir::signedLane(ir::sizeOf(lane_))); }
  [[nodiscard]] VectorBuilder asUnsigned() const { return as(ir::unsignedLane(ir::sizeOf(lane_))); }

  // One operation whose result is a vector of this size.
  Value emit(ir::VectorOp op, std::initializer_list<Value> operands, u8 detail = 0) const;

  Value zero() const { return builder_.constant(type_, 0); }
  Value withBits(u64 bitsOfEachLane) const;
  Value one() const;
  Value indices() const;
  Value build(std::span<const Value> lanes) const;
  Value broadcast(Value scalar) const { return emit(ir::VectorOp::Broadcast, {scalar}); }
  Value fromScalar(Value scalar) const { return withElement(zero(), builder_.int32(0), scalar); }

  // Drops the upper half, or adds one of zeros.
  Value resize(Value vector, ir::Type to) const;
  Value half(Value vector, u8 which) const;
  Value join(Value lower, Value upper) const;
  Value withHalf(Value vector, u8 which, Value replacement) const;

  // These throw if the index is out of range.
  Value element(Value vector, Value index) const;
  Value withElement(Value vector, Value index, Value scalar) const;
  Value elementUnchecked(Value vector, Value index) const;

  // `address` is a byref or a pointer, and `index` counts lanes or is null.
  Value load(Value address, Value index) const;
  void store(Value vector, Value address, Value index) const;

  Value invert(Value vector) const { return emit(ir::VectorOp::Xor, {vector, withBits(~u64{0})}); }
  Value select(Value mask, Value then, Value otherwise) const;
  Value signMask(Value vector) const { return emitAs(ir::Type::I32, ir::VectorOp::SignMask, {vector}); }
  Value all(Value mask, bool expected = true) const;
  Value any(Value mask) const;

  // The count is taken modulo the width. Floats shift like signed integers.
  Value shift(ir::VectorOp op, Value vector, Value count) const;
  Value negate(Value vector) const;
  Value abs(Value vector) const;
  Value divide(Value dividend, Value divisor) const;
  Value round(Value vector, ir::Rounding rounding) const;
  // Min or Max: NaN wins, and -0 is less than +0.
  Value extreme(ir::VectorOp op, Value left, Value right) const;
  Value multiplyAddEstimate(Value left, Value right, Value addend) const;
  Value sum(Value vector) const { return emitAs(ir::scalarTypeOf(lane_), ir::VectorOp::Sum, {vector}); }
  Value narrowWithSaturation(Value lower, Value upper) const;
  Value shuffleNative(Value vector, Value indices) const;

 private:
  Value emitAs(ir::Type result, ir::VectorOp op, std::initializer_list<Value> operands, u8 detail = 0) const;
  Value divideQuadwords(Value dividend, Value divisor) const;
  template <typename BitsOfLane>
  Value constant(BitsOfLane bitsOf) const;
  [[nodiscard]] u64 signBit() const { return u64{1} << (8 * ir::sizeOf(lane_) - 1); }
  [[nodiscard]] u64 bitsOfNumber(u32 number) const;
  ir::Address locateLane(Value address, Value index) const;

  ir::Builder& builder_;
  ir::Type type_;
  ir::Lane lane_;
};

}  // namespace hearth
