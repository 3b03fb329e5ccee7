// Nothing here carries a no-wrap or fast-math flag: integers wrap, and floats are computed exactly as written.
#include "optimizer/value_lowering.h"

#include <llvm/IR/Intrinsics.h>

#include "optimizer/failure.h"
#include "optimizer/vector_lowering.h"

namespace hearth::optimizer {
namespace {

using ir::Op;
using Predicate = llvm::CmpInst::Predicate;
namespace Intrinsic = llvm::Intrinsic;

// In the order of ir::Condition, ir::Rounding and ir::Overflow.
constexpr Predicate kIntegerPredicates[] = {
    Predicate::ICMP_EQ,  Predicate::ICMP_NE,  Predicate::ICMP_SLT, Predicate::ICMP_SLE, Predicate::ICMP_SGT,
    Predicate::ICMP_SGE, Predicate::ICMP_ULT, Predicate::ICMP_ULE, Predicate::ICMP_UGT, Predicate::ICMP_UGE};
constexpr Predicate kFloatPredicates[] = {
    Predicate::FCMP_OEQ, Predicate::FCMP_UNE, Predicate::FCMP_OLT, Predicate::FCMP_OLE, Predicate::FCMP_OGT,
    Predicate::FCMP_OGE, Predicate::FCMP_ULT, Predicate::FCMP_ULE, Predicate::FCMP_UGT, Predicate::FCMP_UGE};
constexpr Intrinsic::ID kRoundings[] = {Intrinsic::roundeven, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc};
constexpr Intrinsic::ID kOverflows[] = {Intrinsic::sadd_with_overflow, Intrinsic::uadd_with_overflow,
                                        Intrinsic::ssub_with_overflow, Intrinsic::usub_with_overflow,
                                        Intrinsic::smul_with_overflow, Intrinsic::umul_with_overflow};

llvm::Value* shiftCount(llvm::IRBuilderBase& builder, llvm::Value* count, llvm::Type* type) {
  return builder.CreateZExt(builder.CreateAnd(count, type->getIntegerBitWidth() - 1), type);
}

llvm::Value* multiplyHigh(llvm::IRBuilderBase& builder, llvm::Value* left, llvm::Value* right) {
  llvm::Type* wide = builder.getInt128Ty();
  llvm::Value* product = builder.CreateMul(builder.CreateZExt(left, wide), builder.CreateZExt(right, wide));
  return builder.CreateTrunc(builder.CreateLShr(product, 64), builder.getInt64Ty());
}

}  // namespace

llvm::Type* lowerType(llvm::LLVMContext& context, ir::Type type) {
  if (type == ir::Type::Void) return llvm::Type::getVoidTy(context);
  if (type == ir::Type::Ptr) return llvm::PointerType::get(context, 0);
  if (type == ir::Type::F32) return llvm::Type::getFloatTy(context);
  if (type == ir::Type::F64) return llvm::Type::getDoubleTy(context);
  if (isVector(type)) return llvm::FixedVectorType::get(llvm::Type::getInt64Ty(context), sizeOf(type) / 8);
  return llvm::Type::getIntNTy(context, sizeOf(type) * 8);
}

llvm::Constant* lowerConstant(llvm::LLVMContext& context, const ir::Instruction& constant) {
  llvm::Type* type = lowerType(context, constant.type);
  if (constant.imm == 0) return llvm::Constant::getNullValue(type);
  const llvm::APInt bits = llvm::APInt(64, constant.imm).trunc(sizeOf(constant.type) * 8);
  if (isFloat(constant.type)) return llvm::ConstantFP::get(context, llvm::APFloat(type->getFltSemantics(), bits));
  return llvm::Constant::getIntegerValue(type, bits);
}

llvm::Value* narrowTo(llvm::IRBuilderBase& builder, ir::Type memory, llvm::Value* value) {
  return isSmallInteger(memory) ? builder.CreateTrunc(value, lowerType(builder.getContext(), memory)) : value;
}

llvm::Value* widenFrom(llvm::IRBuilderBase& builder, ir::Type memory, llvm::Value* value) {
  if (!isSmallInteger(memory)) return value;
  return builder.CreateIntCast(value, builder.getInt32Ty(), memory == ir::Type::I8 || memory == ir::Type::I16);
}

llvm::Value* isNonzero(llvm::IRBuilderBase& builder, llvm::Value* value) {
  auto* widened = llvm::dyn_cast<llvm::ZExtInst>(value);
  if (widened != nullptr && widened->getSrcTy()->isIntegerTy(1)) return widened->getOperand(0);
  return builder.CreateIsNotNull(value);
}

llvm::Value* lowerComputation(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                              llvm::ArrayRef<llvm::Value*> operands) {
  if (instruction.op == Op::Vector) return lowerVectorOp(builder, instruction, operands);

  llvm::Type* type = lowerType(builder.getContext(), instruction.type);
  llvm::Value* a = operands[0];
  llvm::Value* b = operands.size() > 1 ? operands[1] : nullptr;
  const bool onFloats = a->getType()->isFloatingPointTy();
  auto intrinsic = [&](Intrinsic::ID id, llvm::ArrayRef<llvm::Value*> arguments) -> llvm::Value* {
    return builder.CreateIntrinsic(id, {a->getType()}, arguments);
  };

  switch (instruction.op) {
    case Op::Add: return onFloats ? builder.CreateFAdd(a, b) : builder.CreateAdd(a, b);
    case Op::Sub: return onFloats ? builder.CreateFSub(a, b) : builder.CreateSub(a, b);
    case Op::Mul: return onFloats ? builder.CreateFMul(a, b) : builder.CreateMul(a, b);
    case Op::Div: return onFloats ? builder.CreateFDiv(a, b) : builder.CreateSDiv(a, b);
    case Op::Neg: return onFloats ? builder.CreateFNeg(a) : builder.CreateNeg(a);
    case Op::DivU: return builder.CreateUDiv(a, b);
    case Op::Rem: return builder.CreateSRem(a, b);
    case Op::RemU: return builder.CreateURem(a, b);
    case Op::And: return builder.CreateAnd(a, b);
    case Op::Or: return builder.CreateOr(a, b);
    case Op::Xor: return builder.CreateXor(a, b);
    case Op::Shl: return builder.CreateShl(a, shiftCount(builder, b, type));
    case Op::Shr: return builder.CreateAShr(a, shiftCount(builder, b, type));
    case Op::ShrU: return builder.CreateLShr(a, shiftCount(builder, b, type));
    case Op::RotateLeft: return intrinsic(Intrinsic::fshl, {a, a, builder.CreateZExt(b, type)});
    case Op::MulHighU: return multiplyHigh(builder, a, b);
    case Op::ByteSwap: return intrinsic(Intrinsic::bswap, a);
    case Op::PopCount: return intrinsic(Intrinsic::ctpop, a);
    case Op::LeadingZeros: return intrinsic(Intrinsic::ctlz, {a, builder.getFalse()});
    case Op::TrailingZeros: return intrinsic(Intrinsic::cttz, {a, builder.getFalse()});
    case Op::FusedMulAdd: return intrinsic(Intrinsic::fma, operands);
    case Op::Sqrt: return intrinsic(Intrinsic::sqrt, a);
    case Op::Abs: return intrinsic(Intrinsic::fabs, a);
    case Op::Round: return intrinsic(kRoundings[instruction.imm], a);
    case Op::Compare: {
      const auto& predicates = onFloats ? kFloatPredicates : kIntegerPredicates;
      return builder.CreateZExt(builder.CreateCmp(predicates[static_cast<u8>(instruction.condition)], a, b), type);
    }
    case Op::Select: return builder.CreateSelect(isNonzero(builder, a), b, operands[2]);
    case Op::Overflows:
      return builder.CreateZExt(builder.CreateExtractValue(intrinsic(kOverflows[instruction.imm], operands), 1), type);

    case Op::SignExtend: return builder.CreateSExt(a, type);
    case Op::ZeroExtend: return builder.CreateZExt(a, type);
    case Op::Truncate: return builder.CreateTrunc(a, type);
    case Op::Narrow: return widenFrom(builder, instruction.memory, narrowTo(builder, instruction.memory, a));
    case Op::IntToFloat: return builder.CreateSIToFP(a, type);
    case Op::UIntToFloat: return builder.CreateUIToFP(a, type);
    case Op::FloatToInt: return builder.CreateIntrinsic(Intrinsic::fptosi_sat, {type, a->getType()}, a);
    case Op::FloatToUInt: return builder.CreateIntrinsic(Intrinsic::fptoui_sat, {type, a->getType()}, a);
    case Op::FloatResize: return builder.CreateFPCast(a, type);
    case Op::Bitcast: return builder.CreateBitOrPointerCast(a, type);
    default: throw Failure("no lowering for operation " + std::to_string(static_cast<int>(instruction.op)));
  }
}

}  // namespace hearth::optimizer
