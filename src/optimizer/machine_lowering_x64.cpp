// The meanings of compiler/intrinsic_table_x64.h. LLVM finds the instruction again, or a better one.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Intrinsics.h>

#include "compiler/intrinsic_table_x64.h"
#include "optimizer/failure.h"
#include "optimizer/machine_lowering.h"

namespace hearth::optimizer {
namespace {

using ir::Lane;
using llvm::Value;
using x64::Meaning;

constexpr int kZeroLane = -1;

// Where a lane of the result comes from: an index into both operands, end to end. Most instructions treat each 128
// bits by themselves.
int sourceOf(Meaning meaning, int lane, int count, int perHalf, int immediate) {
  const int within = lane % perHalf;
  const int half = lane - within;
  auto field = [&](int index) { return (immediate >> (2 * index)) & 3; };
  switch (meaning) {
    case Meaning::UnpackLow: return half + (within / 2) + (within % 2 * count);
    case Meaning::UnpackHigh: return half + ((perHalf + within) / 2) + (within % 2 * count);
    case Meaning::Shuffle:
      return half + (perHalf == 4 ? field(within) : (immediate >> lane) & 1) + (within >= perHalf / 2 ? count : 0);
    case Meaning::ShuffleLowWords: return within < 4 ? half + field(within) : lane;
    case Meaning::ShuffleHighWords: return within < 4 ? lane : half + 4 + field(within - 4);
    case Meaning::PermuteQuadwords: return field(lane);
    case Meaning::PermuteHalves: {
      const int choice = half == 0 ? immediate : immediate >> 4;
      return (choice & 8) != 0 ? kZeroLane : ((choice & 3) * perHalf) + within;
    }
    case Meaning::Blend: return lane + (((immediate >> (lane % 8)) & 1) * count);
    case Meaning::DuplicateEven: return lane & ~1;
    case Meaning::DuplicateOdd: return lane | 1;
    case Meaning::HighToLow: return lane < 2 ? count + 2 + lane : lane;
    case Meaning::LowToHigh: return lane < 2 ? lane : count + lane - 2;
    case Meaning::AlignBytes:
      if (within + immediate < perHalf) return count + lane + immediate;
      return within + immediate < 2 * perHalf ? lane + immediate - perHalf : kZeroLane;
    case Meaning::ShiftBytesLeft: return within >= immediate ? lane - immediate : kZeroLane;
    case Meaning::ShiftBytesRight: return within + immediate < perHalf ? lane + immediate : kZeroLane;
    default: throw Failure("an instruction has no lowering");
  }
}

class MachineLowering {
 public:
  MachineLowering(llvm::IRBuilderBase& builder, const ir::Instruction& instruction, llvm::ArrayRef<Value*> operands)
      : builder_(builder),
        instruction_(instruction),
        operands_(operands),
        operation_(x64::MachineOperation::decode(instruction.imm)),
        row_(*operation_.row) {}

  Value* lower();

 private:
  llvm::FixedVectorType* resultIn(Lane lane) const { return lowerVectorType(builder_, instruction_.type, lane); }
  Value* operand(size_t index, Lane lane) const {
    return builder_.CreateBitCast(operands_[index],
                                  lowerVectorType(builder_, instruction_.operands[index]->type, lane));
  }
  Value* operand(size_t index) const { return operand(index, operation_.lane); }

  Value* callIntrinsic(llvm::ArrayRef<Value*> operands) const;
  Value* fuse(bool negatesProduct, bool negatesAddend) const;
  Value* multiplyEvenLanes() const;
  Value* compareFloats() const;
  Value* convertLowerLanes() const;
  Value* storeNonTemporal() const;
  Value* countBits(llvm::Intrinsic::ID id) const {
    return builder_.CreateBinaryIntrinsic(id, operands_[0], builder_.getFalse());
  }
  Value* moveLanes() const;

  llvm::IRBuilderBase& builder_;
  const ir::Instruction& instruction_;
  llvm::ArrayRef<Value*> operands_;
  x64::MachineOperation operation_;
  const x64::IntrinsicRow& row_;
};

// The intrinsic takes the operands in their order, then the immediate, each as whatever type it declares.
Value* MachineLowering::callIntrinsic(llvm::ArrayRef<Value*> operands) const {
  const auto& pattern = x64::isWide(instruction_) ? row_.intrinsic256 : row_.intrinsic128;
  const std::string name = "llvm.x86." + operation_.spell(pattern.view());
  const llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID(name);
  if (id == llvm::Intrinsic::not_intrinsic) throw Failure("LLVM has no intrinsic " + name);
  llvm::Function* function = llvm::Intrinsic::getOrInsertDeclaration(builder_.GetInsertBlock()->getModule(), id);

  llvm::SmallVector<Value*, 5> arguments(operands);
  if (operation_.hasImmediate()) arguments.push_back(builder_.getInt8(operation_.immediate));
  for (auto [argument, type] : llvm::zip_equal(arguments, function->getFunctionType()->params())) {
    argument =
        type->isIntegerTy() ? builder_.CreateZExtOrTrunc(argument, type) : builder_.CreateBitCast(argument, type);
  }
  return builder_.CreateCall(function, arguments);
}

Value* MachineLowering::fuse(bool negatesProduct, bool negatesAddend) const {
  auto negateIf = [&](bool negates, Value* value) { return negates ? builder_.CreateFNeg(value) : value; };
  return builder_.CreateFMA(negateIf(negatesProduct, operand(0)), operand(1), negateIf(negatesAddend, operand(2)));
}

Value* MachineLowering::multiplyEvenLanes() const {
  auto lowerHalves = [&](size_t index) {
    Value* raised = builder_.CreateShl(operand(index, Lane::I64), 32);
    return ir::isUnsigned(operation_.lane) ? builder_.CreateLShr(raised, 32) : builder_.CreateAShr(raised, 32);
  };
  Value* left = lowerHalves(0);
  return builder_.CreateMul(left, lowerHalves(1));
}

// The second sixteen predicates differ from the first only in the exceptions that they signal.
Value* MachineLowering::compareFloats() const {
  using enum llvm::CmpInst::Predicate;
  static constexpr llvm::CmpInst::Predicate kPredicates[] = {
      FCMP_OEQ, FCMP_OLT, FCMP_OLE, FCMP_UNO,   FCMP_UNE, FCMP_UGE, FCMP_UGT, FCMP_ORD,
      FCMP_UEQ, FCMP_ULT, FCMP_ULE, FCMP_FALSE, FCMP_ONE, FCMP_OGE, FCMP_OGT, FCMP_TRUE};
  Value* truths = builder_.CreateFCmp(kPredicates[operation_.immediate % 16], operand(0), operand(1));
  return builder_.CreateSExt(truths, resultIn(ir::signedLane(ir::sizeOf(operation_.lane))));
}

Value* MachineLowering::convertLowerLanes() const {
  llvm::FixedVectorType* type = resultIn(operation_.other);
  Value* lanes = builder_.CreateShuffleVector(operand(0), llvm::createSequentialMask(0, type->getNumElements(), 0));
  const bool isSigned = !ir::isUnsigned(operation_.lane);
  return builder_.CreateCast(llvm::CastInst::getCastOpcode(lanes, isSigned, type, isSigned), lanes, type);
}

Value* MachineLowering::storeNonTemporal() const {
  const llvm::Align alignment(ir::sizeOf(instruction_.operands[1]->type));
  llvm::StoreInst* store = builder_.CreateAlignedStore(operands_[1], operands_[0], alignment);
  store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                     llvm::MDNode::get(builder_.getContext(), llvm::ConstantAsMetadata::get(builder_.getInt32(1))));
  return store;
}

Value* MachineLowering::moveLanes() const {
  const Lane lane = row_.meaning >= Meaning::AlignBytes ? Lane::U8 : operation_.lane;
  const auto count = static_cast<int>(ir::laneCount(instruction_.type, lane));
  const auto perHalf = static_cast<int>(ir::laneCount(ir::Type::V128, lane));
  llvm::SmallVector<int, 32> sources;
  llvm::SmallVector<int, 32> kept;
  for (int index = 0; index < count; index++) {
    const int source = sourceOf(row_.meaning, index, count, perHalf, operation_.immediate);
    sources.push_back(source == kZeroLane ? index : source);
    kept.push_back(source == kZeroLane ? count + index : index);
  }
  Value* moved = builder_.CreateShuffleVector(operand(0, lane), operand(operands_.size() - 1, lane), sources);
  return builder_.CreateShuffleVector(moved, llvm::Constant::getNullValue(moved->getType()), kept);
}

Value* MachineLowering::lower() {
  switch (row_.meaning) {
    case Meaning::Intrinsic: return callIntrinsic(operands_);
    case Meaning::IntrinsicOnNegatedAddend:
      return callIntrinsic({operands_[0], operands_[1], builder_.CreateFNeg(operand(2))});
    case Meaning::MultiplySubtract: return fuse(false, true);
    case Meaning::NegatedMultiplyAdd: return fuse(true, false);
    case Meaning::NegatedMultiplySubtract: return fuse(true, true);
    case Meaning::MultiplyEvenLanes: return multiplyEvenLanes();
    case Meaning::CompareFloats: return compareFloats();
    case Meaning::ConvertLowerLanes: return convertLowerLanes();
    case Meaning::StoreNonTemporal: return storeNonTemporal();
    case Meaning::Prefetch: {
      Value* forReading = builder_.getInt32(0);
      Value* asData = builder_.getInt32(1);
      return builder_.CreateIntrinsic(llvm::Intrinsic::prefetch, {builder_.getPtrTy()},
                                      {operands_[0], forReading, builder_.getInt32(row_.detail), asData});
    }
    case Meaning::LowestSetBit: return countBits(llvm::Intrinsic::cttz);
    case Meaning::HighestSetBit:
      return builder_.CreateXor(countBits(llvm::Intrinsic::ctlz), (8 * ir::sizeOf(instruction_.type)) - 1);
    default: return moveLanes();
  }
}

}  // namespace

Value* lowerMachineOp(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                      llvm::ArrayRef<Value*> operands) {
  return MachineLowering(builder, instruction, operands).lower();
}

}  // namespace hearth::optimizer
