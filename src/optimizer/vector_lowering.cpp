#include "optimizer/vector_lowering.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "optimizer/machine_lowering.h"

namespace hearth::optimizer {
namespace {

using ir::Lane;
using ir::VectorOp;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;  // NOLINT(readability-identifier-naming)

class VectorLowering {
 public:
  VectorLowering(llvm::IRBuilderBase& builder, const ir::Instruction& instruction, llvm::ArrayRef<Value*> operands)
      : builder_(builder),
        operands_(operands),
        operation_(ir::VectorOperation::decode(instruction.imm)),
        lane_(operation_.lane),
        vector_(ir::isVector(instruction.operands[0]->type) ? instruction.operands[0]->type : instruction.type),
        count_(ir::laneCount(vector_, lane_)) {}

  Value* lower();

 private:
  llvm::FixedVectorType* typeOf(Lane lane) { return lowerVectorType(builder_, vector_, lane); }
  llvm::Type* elementType(Lane lane) { return typeOf(lane)->getElementType(); }
  Lane integerLane() const { return ir::signedLane(ir::sizeOf(lane_)); }
  Lane floatLane() const { return ir::floatLane(ir::sizeOf(lane_)); }
  bool isFloat() const { return ir::isFloat(lane_); }
  bool isSigned() const { return !ir::isUnsigned(lane_); }

  Value* operand(size_t index, Lane lane) { return builder_.CreateBitCast(operands_[index], typeOf(lane)); }
  Value* operand(size_t index) { return operand(index, lane_); }
  Value* element(size_t index) { return builder_.CreateTruncOrBitCast(operands_[index], elementType(lane_)); }
  Value* splat(Value* element) { return builder_.CreateVectorSplat(count_, element); }
  Value* scalar(Value* element) {
    return ir::sizeOf(lane_) < 4 ? builder_.CreateIntCast(element, builder_.getInt32Ty(), isSigned()) : element;
  }
  Value* half(Value* vector, u32 lanes, u32 which) {
    return builder_.CreateShuffleVector(vector, llvm::createSequentialMask(which * lanes / 2, lanes / 2, 0));
  }
  Value* joined() {
    return builder_.CreateShuffleVector(operand(0), operand(1), llvm::createSequentialMask(0, 2 * count_, 0));
  }
  Value* binary(llvm::Instruction::BinaryOps forIntegers, llvm::Instruction::BinaryOps forFloats) {
    return builder_.CreateBinOp(isFloat() ? forFloats : forIntegers, operand(0), operand(1));
  }
  Value* bySign(Intrinsic::ID forSigned, Intrinsic::ID forUnsigned) {
    return builder_.CreateBinaryIntrinsic(isSigned() ? forSigned : forUnsigned, operand(0), operand(1));
  }
  Value* compare(llvm::CmpInst::Predicate forSigned, llvm::CmpInst::Predicate forFloats) {
    auto predicate = isFloat() ? forFloats : forSigned;
    if (!isSigned()) predicate = llvm::ICmpInst::getUnsignedPredicate(forSigned);
    return builder_.CreateCmp(predicate, operand(0), operand(1));
  }
  Value* toMask(Value* truths) { return builder_.CreateSExt(truths, typeOf(integerLane())); }
  Value* zeroUnlessBelow(Value* numbers, u64 limit, Value* vector) {
    Value* isBelow = builder_.CreateICmpULT(numbers, llvm::ConstantInt::get(numbers->getType(), limit));
    return builder_.CreateSelect(isBelow, vector, llvm::Constant::getNullValue(vector->getType()));
  }

  Value* build();
  Value* shuffle();
  Value* permuteBytes(Value* bytes, Value* indices);
  Value* shift(llvm::Instruction::BinaryOps op);
  Value* divideIntegers();
  Value* round();
  Value* sum();
  Value* signMask();
  Value* resize(Value* lanes, u32 size);
  Value* toIntegerNative();

  llvm::IRBuilderBase& builder_;
  llvm::ArrayRef<Value*> operands_;
  ir::VectorOperation operation_;
  Lane lane_;
  ir::Type vector_;  // of the first operand if that is a vector, or else of the result
  u32 count_;
};

Value* VectorLowering::build() {
  Value* vector = llvm::PoisonValue::get(typeOf(lane_));
  for (u32 index = 0; index < count_; index++) vector = builder_.CreateInsertElement(vector, element(index), index);
  return vector;
}

// Takes each index modulo the number of bytes.
Value* VectorLowering::permuteBytes(Value* bytes, Value* indices) {
  if (vector_ == ir::Type::V128) {
    return builder_.CreateIntrinsic(Intrinsic::x86_ssse3_pshuf_b_128, {}, {bytes, builder_.CreateAnd(indices, 15)});
  }
  // `vpshufb` cannot leave a half, so it runs on each half of the source, repeated.
  auto fromHalf = [&](int which) {
    llvm::SmallVector<int, 32> repeated;
    for (int index = 0; index < 32; index++) repeated.push_back(16 * which + index % 16);
    return builder_.CreateIntrinsic(Intrinsic::x86_avx2_pshuf_b, {},
                                    {builder_.CreateShuffleVector(bytes, repeated), builder_.CreateAnd(indices, 15)});
  };
  Value* isLower = builder_.CreateIsNull(builder_.CreateAnd(indices, 16));
  Value* lower = fromHalf(0);
  return builder_.CreateSelect(isLower, lower, fromHalf(1));
}

// Shuffles bytes, for nearly every lane. With constant indices, LLVM reduces all this to its best instruction.
Value* VectorLowering::shuffle() {
  const u32 size = ir::sizeOf(lane_);
  Value* indices = operand(1, integerLane());
  if (size == 4 && vector_ == ir::Type::V256) {
    Value* picked = builder_.CreateIntrinsic(Intrinsic::x86_avx2_permd, {}, {operand(0, Lane::I32), indices});
    return zeroUnlessBelow(indices, count_, picked);
  }
  llvm::SmallVector<int, 32> lowBytes;
  llvm::SmallVector<u8, 32> withinLane;
  for (u32 byte = 0; byte < ir::sizeOf(vector_); byte++) {
    lowBytes.push_back(static_cast<int>(byte - byte % size));
    withinLane.push_back(static_cast<u8>(byte % size));
  }
  Value* starts = builder_.CreateMul(indices, llvm::ConstantInt::get(indices->getType(), size));
  starts = builder_.CreateShuffleVector(builder_.CreateBitCast(starts, typeOf(Lane::U8)), lowBytes);
  Value* byteIndices = builder_.CreateOr(starts, llvm::ConstantDataVector::get(builder_.getContext(), withinLane));
  Value* picked = builder_.CreateBitCast(permuteBytes(operand(0, Lane::U8), byteIndices), indices->getType());
  return zeroUnlessBelow(indices, count_, picked);
}

Value* VectorLowering::shift(llvm::Instruction::BinaryOps op) {
  return builder_.CreateBinOp(op, operand(0), splat(builder_.CreateZExtOrTrunc(operands_[1], elementType(lane_))));
}

// A float with more bits than the integers rounds no quotient up to the next whole number.
Value* VectorLowering::divideIntegers() {
  const bool isSmall = ir::sizeOf(lane_) < 4;
  auto* floats = llvm::FixedVectorType::get(isSmall ? builder_.getFloatTy() : builder_.getDoubleTy(), count_);
  auto toFloats = [&](size_t index) {
    return builder_.CreateCast(isSigned() ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP, operand(index),
                               floats);
  };
  Value* dividend = toFloats(0);
  Value* quotient = builder_.CreateFDiv(dividend, toFloats(1));
  if (lane_ == Lane::U32) return builder_.CreateFPToUI(quotient, typeOf(lane_));
  Value* whole = builder_.CreateFPToSI(quotient, llvm::FixedVectorType::get(builder_.getInt32Ty(), count_));
  return builder_.CreateTrunc(whole, typeOf(lane_));
}

Value* VectorLowering::round() {
  static constexpr Intrinsic::ID kByRounding[] = {Intrinsic::roundeven, Intrinsic::floor, Intrinsic::ceil,
                                                  Intrinsic::trunc};
  return builder_.CreateUnaryIntrinsic(kByRounding[operation_.detail], operand(0));
}

// Floats are added in pairs of neighbours, then in pairs of those pairs.
Value* VectorLowering::sum() {
  Value* vector = operand(0);
  if (!isFloat()) return scalar(builder_.CreateAddReduce(vector));
  for (u32 distance = 1; distance < count_; distance *= 2) {
    llvm::SmallVector<int, 8> partners;
    for (u32 index = 0; index < count_; index++) partners.push_back(static_cast<int>(index ^ distance));
    vector = builder_.CreateFAdd(vector, builder_.CreateShuffleVector(vector, partners));
  }
  return builder_.CreateExtractElement(vector, u64{0});
}

Value* VectorLowering::signMask() {
  Value* signs = builder_.CreateBitCast(builder_.CreateIsNeg(operand(0, integerLane())), builder_.getIntNTy(count_));
  return builder_.CreateZExt(signs, builder_.getInt32Ty());
}

Value* VectorLowering::resize(Value* lanes, u32 size) {
  llvm::Type* type = typeOf(ir::resized(lane_, size));
  return isFloat() ? builder_.CreateFPCast(lanes, type) : builder_.CreateIntCast(lanes, type, isSigned());
}

Value* VectorLowering::toIntegerNative() {
  Value* floats = operand(0, floatLane());
  if (lane_ == Lane::I32) {
    const auto id = vector_ == ir::Type::V128 ? Intrinsic::x86_sse2_cvttps2dq : Intrinsic::x86_avx_cvtt_ps2dq_256;
    return builder_.CreateIntrinsic(id, {}, {floats});
  }
  const u32 bits = 8 * ir::sizeOf(lane_);
  const double limit = std::ldexp(1.0, static_cast<int>(isSigned() ? bits - 1 : bits));
  // The lowest signed integer counts as not fitting, and comes out right all the same.
  Value* isAbove = builder_.CreateFCmpOGT(floats, llvm::ConstantFP::get(floats->getType(), isSigned() ? -limit : -1));
  Value* isBelow = builder_.CreateFCmpOLT(floats, llvm::ConstantFP::get(floats->getType(), limit));
  Value* integers =
      builder_.CreateCast(isSigned() ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI, floats, typeOf(lane_));
  const auto otherwise = isSigned() ? llvm::APInt::getSignedMinValue(bits) : llvm::APInt::getAllOnes(bits);
  return builder_.CreateSelect(builder_.CreateAnd(isAbove, isBelow), integers,
                               llvm::ConstantInt::get(typeOf(lane_), otherwise));
}

Value* VectorLowering::lower() {
  using llvm::CmpInst;
  using llvm::Instruction;
  auto bits = [&](size_t index) { return operand(index, integerLane()); };
  auto choose = [&](CmpInst::Predicate predicate) {
    return builder_.CreateSelect(builder_.CreateFCmp(predicate, operand(0), operand(1)), operand(0), operand(1));
  };

  switch (operation_.op) {
    case VectorOp::Build: return build();
    case VectorOp::Broadcast: return splat(element(0));
    case VectorOp::Extract: return scalar(builder_.CreateExtractElement(operand(0), operands_[1]));
    case VectorOp::Insert: return builder_.CreateInsertElement(operand(0), element(2), operands_[1]);
    case VectorOp::Half: return half(operand(0), count_, operation_.detail);
    case VectorOp::Join: return joined();
    case VectorOp::Shuffle: return shuffle();
    case VectorOp::And: return builder_.CreateAnd(bits(0), bits(1));
    case VectorOp::AndNot: return builder_.CreateAnd(bits(0), builder_.CreateNot(bits(1)));
    case VectorOp::Or: return builder_.CreateOr(bits(0), bits(1));
    case VectorOp::Xor: return builder_.CreateXor(bits(0), bits(1));
    case VectorOp::ShiftLeft: return shift(Instruction::Shl);
    case VectorOp::ShiftRight: return shift(isSigned() ? Instruction::AShr : Instruction::LShr);
    case VectorOp::ShiftLeftEach:
      return zeroUnlessBelow(operand(1), 8 * ir::sizeOf(lane_), builder_.CreateShl(operand(0), operand(1)));
    case VectorOp::Add: return binary(Instruction::Add, Instruction::FAdd);
    case VectorOp::Sub: return binary(Instruction::Sub, Instruction::FSub);
    case VectorOp::Mul: return binary(Instruction::Mul, Instruction::FMul);
    case VectorOp::Div: return isFloat() ? builder_.CreateFDiv(operand(0), operand(1)) : divideIntegers();
    case VectorOp::AddSaturate: return bySign(Intrinsic::sadd_sat, Intrinsic::uadd_sat);
    case VectorOp::SubSaturate: return bySign(Intrinsic::ssub_sat, Intrinsic::usub_sat);
    case VectorOp::Min: return isFloat() ? choose(CmpInst::FCMP_OLT) : bySign(Intrinsic::smin, Intrinsic::umin);
    case VectorOp::Max: return isFloat() ? choose(CmpInst::FCMP_OGT) : bySign(Intrinsic::smax, Intrinsic::umax);
    case VectorOp::Abs: return builder_.CreateBinaryIntrinsic(Intrinsic::abs, operand(0), builder_.getFalse());
    case VectorOp::Sqrt: return builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, operand(0));
    case VectorOp::Round: return round();
    case VectorOp::FusedMulAdd:
      return builder_.CreateIntrinsic(Intrinsic::fma, {typeOf(lane_)}, {operand(0), operand(1), operand(2)});
    case VectorOp::Sum: return sum();
    case VectorOp::Equal: return toMask(compare(CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ));
    case VectorOp::Greater: return toMask(compare(CmpInst::ICMP_SGT, CmpInst::FCMP_OGT));
    case VectorOp::GreaterOrEqual: return toMask(compare(CmpInst::ICMP_SGE, CmpInst::FCMP_OGE));
    case VectorOp::SignMask: return signMask();
    case VectorOp::Narrow: return resize(joined(), ir::sizeOf(lane_) / 2);
    case VectorOp::Widen: return resize(half(operand(0), count_, operation_.detail), ir::sizeOf(lane_) * 2);
    case VectorOp::IntToFloat:
      return builder_.CreateCast(isSigned() ? Instruction::SIToFP : Instruction::UIToFP, operand(0),
                                 typeOf(floatLane()));
    case VectorOp::FloatToInt:
      return builder_.CreateIntrinsic(isSigned() ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                      {typeOf(lane_), typeOf(floatLane())}, {operand(0, floatLane())});
    case VectorOp::FloatToIntNative: return toIntegerNative();
    case VectorOp::Machine: break;
  }
  llvm_unreachable("every portable operation has a case");
}

}  // namespace

llvm::FixedVectorType* lowerVectorType(llvm::IRBuilderBase& builder, ir::Type vector, Lane lane) {
  llvm::Type* element = builder.getIntNTy(8 * ir::sizeOf(lane));
  if (ir::isFloat(lane)) element = lane == Lane::F32 ? builder.getFloatTy() : builder.getDoubleTy();
  return llvm::FixedVectorType::get(element, ir::laneCount(vector, lane));
}

Value* lowerVectorOp(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                     llvm::ArrayRef<Value*> operands) {
  const bool isMachine = ir::VectorOperation::decode(instruction.imm).op == VectorOp::Machine;
  Value* result = isMachine ? lowerMachineOp(builder, instruction, operands)
                            : VectorLowering(builder, instruction, operands).lower();
  if (!ir::isVector(instruction.type)) return result;
  return builder.CreateBitCast(result, lowerVectorType(builder, instruction.type, Lane::I64));
}

}  // namespace hearth::optimizer
