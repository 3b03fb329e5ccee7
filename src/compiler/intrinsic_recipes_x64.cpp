#include "compiler/intrinsic_recipes_x64.h"

#include <algorithm>

#include "compiler/vector_builder.h"
#include "runtime/code_support.h"
#include "support/error.h"

namespace hearth::x64 {
namespace {

using ir::Condition;
using ir::Lane;
using ir::Op;
using ir::Type;
using ir::Value;
using ir::VectorOp;

// An access below this address is a null reference, as it is for the fault handler.
constexpr u64 kNullPageBytes = 64 << 10;

class Expansion {
 public:
  Expansion(ir::Builder& builder, const Invocation& call)
      : builder_(builder), call_(call), row_(*call.row), arguments_(call.arguments), lane_(call.lane) {
    if (row_.isReversed) std::swap(arguments_[0], arguments_[1]);
  }

  Value run() {
    Value result = follow();
    return call_.upperLanes != nullptr ? withFirst(call_.upperLanes, first(result)) : result;
  }

 private:
  VectorBuilder like(Value vector) const { return {builder_, vector->type, lane_}; }
  VectorBuilder results() const { return {builder_, call_.result, lane_}; }
  Value first(Value vector) const { return like(vector).element(vector, builder_.int32(0)); }
  Value withFirst(Value vector, Value scalar) const {
    return like(vector).withElement(vector, builder_.int32(0), scalar);
  }
  Value load(Type memory, Value pointer) const { return builder_.load(memory, locate(builder_, pointer)); }
  void store(Type memory, Value pointer, Value value) const {
    builder_.store(memory, locate(builder_, pointer), value);
  }
  Value asAddress(Value pointer) const { return builder_.convert(Op::Bitcast, Type::Ptr, pointer); }

  Value follow();
  Value machine(std::span<const Value> operands, Lane lane, Lane other) const;
  Value machine(std::initializer_list<Value> operands) const {
    return machine({operands.begin(), operands.size()}, lane_, call_.resultLane);
  }
  Value plainMachine();
  Value scalarOperand() const;
  Value shift() const;
  Value extend() const;
  Value masked();
  Value gather() const;
  template <typename ActiveLanes>
  void checkMaskedAccess(Value pointer, ActiveLanes activeLanes) const;
  Value convertScalar() const;
  Value blendVariable() const;
  Value multiplyWide() const;

  ir::Builder& builder_;
  const Invocation& call_;
  const IntrinsicRow& row_;
  std::vector<Value> arguments_;
  Lane lane_;
};

Value Expansion::machine(std::span<const Value> operands, Lane lane, Lane other) const {
  const bool isFixed = row_.fixedImmediate != IntrinsicRow::kNoImmediate;
  const MachineOperation operation{&row_, lane, other,
                                   isFixed ? static_cast<u8>(row_.fixedImmediate) : call_.immediate};
  return builder_.emit(Op::Vector, call_.result, operands, operation.encode());
}

Value Expansion::plainMachine() {
  if (const size_t pointer = row_.parameters.view().find('p'); pointer != std::string_view::npos) {
    arguments_[pointer] = asAddress(arguments_[pointer]);
  }
  return machine(arguments_, lane_, call_.resultLane);
}

// The one argument: a number, the number that a pointer points to, or the first of a vector.
Value Expansion::scalarOperand() const {
  Value argument = arguments_[0];
  if (row_.parameters.view() == "p") return load(ir::memoryTypeOf(lane_), argument);
  return ir::isVector(argument->type) ? first(argument) : argument;
}

// The form that reads its count from a vector needs no constant, and gives the right answer for any count.
Value Expansion::shift() const {
  Value vector = arguments_[0];
  Value count = arguments_[1];
  if (ir::isVector(count->type)) return machine({vector, count});
  if (!count->isConst() || count->imm >= i64{8} * ir::sizeOf(lane_)) {
    return machine({vector, VectorBuilder(builder_, Type::V128, Lane::U32).fromScalar(count)});
  }
  return (row_.detail != 0 ? results() : results().asUnsigned()).emit(row_.op, {vector, count});
}

Value Expansion::extend() const {
  Value source = arguments_[0];
  if (ir::isVector(source->type)) return machine({source});
  const u32 bytes = ir::laneCount(call_.result, call_.resultLane) * ir::sizeOf(lane_);
  if (bytes == ir::sizeOf(Type::V128)) return machine({load(Type::V128, source)});
  const Lane whole = ir::unsignedLane(bytes);
  return machine({VectorBuilder(builder_, Type::V128, whole).fromScalar(load(ir::memoryTypeOf(whole), source))});
}

// A null pointer is an error only if a lane is accessed through it. Optimized code cannot leave that to the hardware,
// since it catches no fault in the frame that causes it.
template <typename ActiveLanes>
void Expansion::checkMaskedAccess(Value pointer, ActiveLanes activeLanes) const {
  ir::Block* after = builder_.newBlock();
  ir::Block* isNull = builder_.newBlock();
  isNull->cold = true;
  builder_.branch(builder_.compare(Condition::Ne, pointer, builder_.int64(0)), after, isNull);
  builder_.setBlock(isNull);
  builder_.check(Op::ThrowIf, {activeLanes()}, routines::kThrowNullReference);
  builder_.jump(after);
  builder_.setBlock(after);
}

// Floats move as integers of their size.
Value Expansion::masked() {
  Value mask = arguments_[1];
  checkMaskedAccess(arguments_[row_.parameters.view().find('p')], [&] { return like(mask).signMask(mask); });
  lane_ = ir::signedLane(ir::sizeOf(lane_));
  return plainMachine();
}

// With a null base, the indices are addresses.
Value Expansion::gather() const {
  const bool hasMask = arguments_.size() > 2;
  Value base = arguments_[hasMask ? 1 : 0];
  Value indices = arguments_[hasMask ? 2 : 1];
  const Lane indexLane = call_.lanes[hasMask ? 2 : 1];
  Value mask = hasMask ? arguments_[3] : results().withBits(~u64{0});
  checkMaskedAccess(base, [&] {
    const VectorBuilder offsets = like(indices).as(indexLane).asUnsigned();
    Value isLow = offsets.emit(VectorOp::Greater, {offsets.withBits(kNullPageBytes / call_.immediate), indices});
    return builder_.binary(Op::And, offsets.signMask(isLow), results().signMask(mask));
  });
  const std::array operands{hasMask ? arguments_[0] : results().zero(), asAddress(base), indices, mask};
  return machine(operands, ir::signedLane(ir::sizeOf(lane_)), indexLane);
}

Value Expansion::convertScalar() const {
  Value source = arguments_[1];
  const Type to = ir::scalarTypeOf(lane_);
  if (!ir::isVector(source->type)) return withFirst(arguments_[0], builder_.convert(Op::IntToFloat, to, source));
  Value number = like(source).as(call_.lanes[1]).element(source, builder_.int32(0));
  return withFirst(arguments_[0], builder_.convert(Op::FloatResize, to, number));
}

// Integers of every size are blended by the byte.
Value Expansion::blendVariable() const {
  const VectorBuilder signs = ir::isFloat(lane_) ? results().asSigned() : results().as(Lane::I8);
  return signs.select(signs.emit(VectorOp::Greater, {signs.zero(), arguments_[2]}), arguments_[1], arguments_[0]);
}

Value Expansion::multiplyWide() const {
  Value left = arguments_[0];
  Value right = arguments_[1];
  if (arguments_.size() > 2) store(left->type, arguments_[2], builder_.binary(Op::Mul, left, right));
  if (left->type == Type::I64) return builder_.emit(Op::MulHighU, Type::I64, {left, right});
  Value product = builder_.binary(Op::Mul, builder_.convert(Op::ZeroExtend, Type::I64, left),
                                  builder_.convert(Op::ZeroExtend, Type::I64, right));
  return builder_.convert(Op::Truncate, Type::I32, builder_.binary(Op::ShrU, product, builder_.int32(32)));
}

Value Expansion::follow() {
  const std::vector<Value>& a = arguments_;
  auto halves = [&](Value vector) { return like(vector).as(Lane::F64); };
  auto wrapped = [&](Value index) {
    return builder_.binary(Op::And, index, builder_.int32(static_cast<i32>(like(a[0]).count() - 1)));
  };
  auto number = [&](i64 value) { return builder_.constant(call_.result, value); };

  switch (row_.recipe) {
    case Recipe::Portable:
      return builder_.emit(Op::Vector, call_.result, a, ir::VectorOperation{row_.op, lane_, row_.detail}.encode());
    case Recipe::Machine: return plainMachine();
    case Recipe::Shift: return shift();
    case Recipe::Extend: return extend();
    case Recipe::Masked: return masked();
    case Recipe::Gather: return gather();
    case Recipe::CheckedStore:
      builder_.check(Op::NullCheck, {asAddress(a[0])}, routines::kThrowNullReference);
      return plainMachine();

    case Recipe::Load: return load(call_.result, a[0]);
    case Recipe::Store: store(a[1]->type, a[0], a[1]); return nullptr;
    case Recipe::LoadLane: return halves(a[0]).withElement(a[0], builder_.int32(row_.detail), load(Type::F64, a[1]));
    case Recipe::StoreLane:
      store(Type::F64, a[0], halves(a[1]).element(a[1], builder_.int32(row_.detail)));
      return nullptr;
    case Recipe::StoreScalar: store(ir::memoryTypeOf(lane_), a[0], first(a[1])); return nullptr;
    case Recipe::FromScalar: return results().fromScalar(scalarOperand());
    case Recipe::ToScalar: return first(a[0]);
    case Recipe::Broadcast: return results().broadcast(scalarOperand());
    case Recipe::BroadcastHalf: {
      Value half = load(Type::V128, a[0]);
      return results().join(half, half);
    }
    case Recipe::MoveScalar: return withFirst(a[0], first(a[1]));
    case Recipe::ConvertScalar: return convertScalar();
    case Recipe::CompareScalars: return builder_.compare(static_cast<Condition>(row_.detail), first(a[0]), first(a[1]));
    case Recipe::Extract: return like(a[0]).elementUnchecked(a[0], wrapped(a[1]));
    case Recipe::Insert: return results().emit(VectorOp::Insert, {a[0], wrapped(a[2]), a[1]});
    case Recipe::ExtractHalf: return like(a[0]).half(a[0], call_.immediate);
    case Recipe::InsertHalf: return results().withHalf(a[0], call_.immediate, a[1]);
    case Recipe::BlendVariable: return blendVariable();

    case Recipe::CountBits: return builder_.emit(static_cast<Op>(row_.detail), call_.result, {a[0]});
    case Recipe::AndNot: return builder_.binary(Op::And, builder_.binary(Op::Xor, a[0], number(-1)), a[1]);
    case Recipe::LowestBit:
      return builder_.binary(static_cast<Op>(row_.detail), a[0], builder_.binary(Op::Sub, a[0], number(1)));
    case Recipe::IsolateLowestBit: return builder_.binary(Op::And, a[0], builder_.binary(Op::Sub, number(0), a[0]));
    case Recipe::MultiplyWide: return multiplyWide();

    case Recipe::Body:
    case Recipe::DivRem: break;
  }
  fatal("{} is the importer's to expand", row_.method.view());
}

}  // namespace

Value followRecipe(ir::Builder& builder, const Invocation& invocation) { return Expansion(builder, invocation).run(); }

}  // namespace hearth::x64
