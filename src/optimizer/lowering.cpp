// Slots become allocas, checks become branches to calls that throw, and a call inside a region becomes an invoke of
// that region's landing pad.
//
// LLVM may delete or move an access that would fault, so a kMayFault access gets an explicit check like any other.
// optimizer/null_checks.cpp hands checks back to the hardware once that is safe.
#include "optimizer/lowering.h"

#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/ir/ir.h"
#include "optimizer/heap_operations.h"
#include "optimizer/unit.h"
#include "optimizer/value_lowering.h"
#include "types/object.h"

namespace hearth::optimizer {
namespace {

using ir::Op;
using llvm::AtomicOrdering;
using Operands = llvm::ArrayRef<llvm::Value*>;

constexpr u32 kWarmWeight = 2000;  // against 1 for a cold block

bool isSurelyNonNegative(ir::Value value) {
  if (value->op == Op::Const) return value->imm >= 0;
  if (value->op == Op::Add || value->op == Op::Mul || value->op == Op::Shl) {
    return isSurelyNonNegative(value->operands[0]) && isSurelyNonNegative(value->operands[1]);
  }
  return value->op == Op::ZeroExtend;
}

class Lowering {
 public:
  Lowering(const ir::Function& source, Unit& unit)
      : source_(source),
        unit_(unit),
        context_(unit.context()),
        builder_(context_),
        values_(source.valueCount),
        pads_(source.regions.size()) {}

  void run() {
    defineFunction();
    for (size_t count = source_.blocks.size(); count > 0; count--) blocks_.push_back(newBlock());
    builder_.SetInsertPoint(blocks_[0]);
    allocateSlots();
    for (const ir::Block* block : source_.blocks) lowerBlock(*block);
  }

 private:
  llvm::Type* typeOf(ir::Type type) { return lowerType(context_, type); }

  llvm::Type* resultType(ir::Type first, ir::Type second) {
    return second == ir::Type::Void ? typeOf(first) : llvm::StructType::get(typeOf(first), typeOf(second));
  }

  llvm::BasicBlock* newBlock() { return llvm::BasicBlock::Create(context_, "", &unit_.function()); }

  void continueIn(llvm::BasicBlock* next) {
    next->moveAfter(builder_.GetInsertBlock());
    builder_.SetInsertPoint(next);
  }

  void defineFunction() {
    llvm::SmallVector<llvm::Type*> parameters;
    for (const ir::Type type : source_.parameters) parameters.push_back(typeOf(type));
    std::vector<ir::Type> results = source_.results;
    results.resize(2, ir::Type::Void);
    unit_.define(llvm::FunctionType::get(resultType(results[0], results[1]), parameters, false));

    llvm::Function& function = unit_.function();
    function.addFnAttr(llvm::Attribute::NullPointerIsValid);
    function.addFnAttr(llvm::Attribute::NoRedZone);
    function.addFnAttr("frame-pointer", "all");
    function.addFnAttr("no-realign-stack");
    function.addFnAttr("probe-stack", "inline-asm");
    for (llvm::Argument& argument : function.args()) argument.addAttr(llvm::Attribute::NoUndef);
  }

  void allocateSlots() {
    for (const ir::Slot& slot : source_.slots) {
      llvm::AllocaInst* memory = builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), slot.size));
      memory->setAlignment(llvm::Align(slot.alignment));
      slots_.push_back(memory);
    }
    if (source_.filterFrameSlot != kNone) {
      builder_.CreateIntrinsic(llvm::Intrinsic::localescape, Operands(slots_[source_.filterFrameSlot]));
    }
    if (!source_.regions.empty() && growsStack()) {
      stackTop_ = builder_.CreateAlloca(builder_.getPtrTy());
      builder_.CreateStore(builder_.CreateStackSave(), stackTop_);
    }
  }

  bool growsStack() const {
    return llvm::any_of(source_.blocks, [](const ir::Block* block) {
      return llvm::any_of(block->instructions, [](ir::Value value) { return value->op == Op::StackAlloc; });
    });
  }

  void lowerBlock(const ir::Block& block) {
    block_ = &block;
    lastWrite_ = nullptr;
    builder_.SetInsertPoint(blocks_[block.id]);
    llvm::SmallVector<llvm::Value*> operands;
    for (const ir::Instruction* instruction : block.instructions) {
      operands.clear();
      for (const ir::Instruction* operand : instruction->operands) operands.push_back(valueOf(*operand));
      values_[instruction->id] = lowerInstruction(*instruction, operands);
      if (isCall(instruction->op) && instruction->has(ir::kTail)) break;
    }
  }

  llvm::Value* valueOf(const ir::Instruction& value) {
    switch (value.op) {
      case Op::Const: return lowerConstant(context_, value);
      case Op::SymbolAddress: return unit_.address(*value.symbol);
      case Op::SlotAddress: return slots_[value.imm];
      case Op::ThreadLocal:
        return plus(builder_.CreateIntrinsic(builder_.getPtrTy(), llvm::Intrinsic::thread_pointer, {}), value.imm);
      default: return values_[value.id];
    }
  }

  llvm::Value* plus(llvm::Value* pointer, i64 bytes) {
    return bytes == 0 ? pointer : builder_.CreatePtrAdd(pointer, builder_.getInt64(bytes));
  }

  llvm::Value* lowerInstruction(const ir::Instruction& instruction, Operands operands) {
    switch (instruction.op) {
      case Op::Param: return parameter(instruction);
      case Op::Offset: return offset(instruction, operands);
      case Op::Load: return load(instruction, operands[0]);
      case Op::Store: return store(instruction, operands[0], operands[1]);
      case Op::WriteBarrier: return writeBarrier(instruction, operands);
      case Op::Copy: {
        const llvm::Intrinsic::ID id = instruction.imm != 0 ? llvm::Intrinsic::memmove : llvm::Intrinsic::memcpy;
        return classify(builder_.CreateMemTransferInst(id, operands[0], {}, operands[1], {}, operands[2]), instruction);
      }
      case Op::Fill: {
        llvm::Value* byte = narrowTo(builder_, ir::Type::U8, operands[1]);
        return classify(builder_.CreateMemSet(operands[0], byte, operands[2], llvm::MaybeAlign()), instruction);
      }
      case Op::StackAlloc: return allocateOnStack(operands[0]);
      case Op::CompareExchange:
      case Op::Exchange:
      case Op::FetchAdd: return atomic(instruction, operands);
      case Op::Fence: return fence(instruction.imm != 0 ? llvm::SyncScope::System : llvm::SyncScope::SingleThread);
      case Op::KeepAlive: return builder_.CreateIntrinsic(llvm::Intrinsic::fake_use, {}, operands);
      case Op::NewObject:
      case Op::NewArray: return allocate(instruction, operands);

      case Op::NullCheck: return checkNull(operands[0], *instruction.symbol, instruction.site, false);
      case Op::BoundsCheck:
        return throwIf(builder_.CreateICmpUGE(operands[0], operands[1]), *instruction.symbol, instruction.site);
      case Op::ThrowIf: return throwIf(isNonzero(builder_, operands[0]), *instruction.symbol, instruction.site);

      case Op::CallMethod:
      case Op::CallAddress:
      case Op::CallRoutine: return lowerCall(instruction, operands);
      case Op::SecondResult: return secondResult_;

      case Op::Jump: return builder_.CreateBr(target(0));
      case Op::Branch: return builder_.CreateCondBr(isNonzero(builder_, operands[0]), target(0), target(1), weights());
      case Op::Switch: return switchOn(operands[0]);
      case Op::Return:
        if (operands.size() == 2) return builder_.CreateAggregateRet(operands.data(), 2);
        return operands.empty() ? builder_.CreateRetVoid() : builder_.CreateRet(operands[0]);
      case Op::Unreachable: return builder_.CreateUnreachable();
      default: return lowerComputation(builder_, instruction, operands);
    }
  }

  llvm::Value* parameter(const ir::Instruction& instruction) {
    llvm::Argument* argument = unit_.function().getArg(instruction.imm);
    if (instruction.has(ir::kNonNull)) argument->addAttr(llvm::Attribute::NonNull);
    return argument;
  }

  llvm::Value* offset(const ir::Instruction& instruction, Operands operands) {
    llvm::GEPNoWrapFlags flags;
    if (instruction.has(ir::kInBounds)) {
      flags = llvm::GEPNoWrapFlags::inBounds();
      if (isSurelyNonNegative(instruction.operands[1])) flags |= llvm::GEPNoWrapFlags::noUnsignedWrap();
    }
    return builder_.CreatePtrAdd(operands[0], operands[1], "", flags);
  }

  // Alias classes are siblings in one tree of LLVM's type-based alias analysis.
  llvm::Instruction* classify(llvm::Instruction* access, const ir::Instruction& instruction) {
    if (instruction.alias == 0) return access;
    llvm::MDNode*& tag = aliasTags_[instruction.alias];
    if (tag == nullptr) {
      llvm::MDBuilder metadata(context_);
      llvm::MDNode* type =
          metadata.createTBAAScalarTypeNode(std::to_string(instruction.alias), metadata.createTBAARoot("hearth"));
      tag = metadata.createTBAAStructTagNode(type, type, 0);
    }
    access->setMetadata(llvm::LLVMContext::MD_tbaa, tag);
    return access;
  }

  void checkAccess(const ir::Instruction& instruction, llvm::Value* base) {
    if (!instruction.has(ir::kMayFault) || instruction.operands[0]->has(ir::kNonNull)) return;
    checkNull(base, Symbol::of(unit_.environment().throwNullReference), instruction.site, true);
  }

  template <typename Access>
  void describeAccess(Access* access, const ir::Instruction& instruction, AtomicOrdering orderingIfVolatile) {
    classify(access, instruction);
    if (instruction.has(ir::kMayFault)) access->setDebugLoc(unit_.locate({.site = instruction.site}));
    if (!instruction.has(ir::kVolatile)) return;
    access->setVolatile(true);
    if (isVector(instruction.memory)) return;
    access->setAlignment(llvm::Align(sizeOf(instruction.memory)));
    access->setAtomic(orderingIfVolatile);
  }

  llvm::Value* load(const ir::Instruction& instruction, llvm::Value* base) {
    checkAccess(instruction, base);
    llvm::LoadInst* load =
        builder_.CreateAlignedLoad(typeOf(instruction.memory), plus(base, instruction.imm), llvm::Align(1));
    describeAccess(load, instruction, AtomicOrdering::Acquire);

    llvm::MDNode* present = llvm::MDNode::get(context_, {});
    if (instruction.has(ir::kInvariant)) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, present);
      load->setMetadata(llvm::LLVMContext::MD_noundef, present);
    }
    if (instruction.has(ir::kNonNull) && instruction.memory == ir::Type::Ptr) {
      load->setMetadata(llvm::LLVMContext::MD_nonnull, present);
    }
    if (instruction.has(ir::kNonNegative) && instruction.memory == ir::Type::I32) {
      load->setMetadata(llvm::LLVMContext::MD_range,
                        llvm::MDBuilder(context_).createRange(llvm::APInt(32, 0), llvm::APInt::getSignMask(32)));
    }
    return widenFrom(builder_, instruction.memory, load);
  }

  llvm::Value* store(const ir::Instruction& instruction, llvm::Value* base, llvm::Value* value) {
    checkAccess(instruction, base);
    lastWrite_ = &instruction;
    llvm::Value* stored = narrowTo(builder_, instruction.memory, value);
    llvm::StoreInst* store = builder_.CreateAlignedStore(stored, plus(base, instruction.imm), llvm::Align(1));
    describeAccess(store, instruction, AtomicOrdering::Release);
    return store;
  }

  llvm::Value* writeBarrier(const ir::Instruction& instruction, Operands operands) {
    llvm::Instruction* barrier = builder_.CreateCall(declarationOf(unit_, HeapOperation::WriteBarrier), operands);
    const bool followsStore = lastWrite_ != nullptr && lastWrite_->operands.back() == instruction.operands[1];
    return followsStore ? classify(barrier, *std::exchange(lastWrite_, nullptr)) : barrier;
  }

  llvm::Value* atomic(const ir::Instruction& instruction, Operands operands) {
    constexpr auto kOrdering = AtomicOrdering::SequentiallyConsistent;
    checkAccess(instruction, operands[0]);
    lastWrite_ = &instruction;
    llvm::Value* value = narrowTo(builder_, instruction.memory, operands.back());
    llvm::Value* old = nullptr;
    if (instruction.op == Op::CompareExchange) {
      llvm::Value* expected = narrowTo(builder_, instruction.memory, operands[1]);
      old = builder_.CreateAtomicCmpXchg(operands[0], expected, value, {}, kOrdering, kOrdering);
      old = builder_.CreateExtractValue(old, 0);
    } else {
      const auto operation = instruction.op == Op::Exchange ? llvm::AtomicRMWInst::Xchg : llvm::AtomicRMWInst::Add;
      old = builder_.CreateAtomicRMW(operation, operands[0], value, {}, kOrdering);
    }
    return widenFrom(builder_, instruction.memory, old);
  }

  llvm::Value* fence(llvm::SyncScope::ID scope) {
    return builder_.CreateFence(AtomicOrdering::SequentiallyConsistent, scope);
  }

  llvm::Value* allocateOnStack(llvm::Value* bytes) {
    llvm::AllocaInst* memory = builder_.CreateAlloca(builder_.getInt8Ty(), bytes);
    memory->setAlignment(llvm::Align(16));
    if (stackTop_ != nullptr) builder_.CreateStore(builder_.CreateStackSave(), stackTop_);
    return memory;
  }

  llvm::Value* allocate(const ir::Instruction& instruction, Operands operands) {
    const bool isArray = instruction.op == Op::NewArray;
    llvm::SmallVector<llvm::Value*, 3> arguments = {operands[0], builder_.getInt64(instruction.imm)};
    if (isArray) arguments.push_back(operands[1]);
    llvm::Function* allocator = declarationOf(unit_, isArray ? HeapOperation::NewArray : HeapOperation::NewObject);
    llvm::CallBase* object = callThatMayThrow(allocator, arguments, instruction.site);
    if (isArray && !llvm::isa<llvm::Constant>(operands[1])) {
      builder_.CreateAssumption(builder_.CreateICmpULE(operands[1], builder_.getInt64(Array::kMaxLength)));
    }
    return object;
  }

  llvm::Value* checkNull(llvm::Value* pointer, const Symbol& thrower, u32 site, bool accessFollows) {
    llvm::Value* isNull = builder_.CreateIsNull(pointer);
    if (llvm::isa<llvm::ICmpInst>(isNull)) unit_.nullTests().push_back({isNull, accessFollows});
    return throwIf(isNull, thrower, site);
  }

  llvm::Value* throwIf(llvm::Value* condition, const Symbol& thrower, u32 site) {
    llvm::BasicBlock*& failed = throwers_[{thrower.entity, site, block_->region}];
    if (failed == nullptr) {
      const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
      failed = newBlock();
      builder_.SetInsertPoint(failed);
      llvm::Function* routine = unit_.routine(thrower, llvm::FunctionType::get(builder_.getVoidTy(), false));
      markNoReturn(*callThatMayThrow(routine, {}, site));
      builder_.CreateUnreachable();
    }
    llvm::BasicBlock* passed = newBlock();
    llvm::Value* branch = builder_.CreateCondBr(condition, failed, passed, unit_.unlikely());
    continueIn(passed);
    return branch;
  }

  static void markNoReturn(llvm::CallBase& call) {
    call.setDoesNotReturn();
    call.addFnAttr(llvm::Attribute::Cold);
  }

  llvm::CallBase* callThatMayThrow(llvm::FunctionCallee callee, Operands arguments, u32 site) {
    llvm::CallBase* call = nullptr;
    if (block_->region == kNone) {
      call = builder_.CreateCall(callee, arguments);
    } else {
      llvm::BasicBlock* returned = newBlock();
      call = builder_.CreateInvoke(callee, returned, padOf(block_->region), arguments);
      continueIn(returned);
    }
    call->setCannotMerge();
    call->setDebugLoc(unit_.locate({.site = site, .region = block_->region}));
    return call;
  }

  llvm::BasicBlock* padOf(u32 region) {
    if (pads_[region] != nullptr) return pads_[region];
    // Our unwinder reads no personality and no table of LLVM's.
    unit_.function().setPersonalityFn(
        llvm::cast<llvm::Constant>(unit_.module().getOrInsertFunction("unused", builder_.getVoidTy()).getCallee()));

    const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
    pads_[region] = newBlock();
    builder_.SetInsertPoint(pads_[region]);
    builder_.CreateLandingPad(llvm::Type::getTokenTy(context_), 0)->setCleanup(true);
    // Whatever the call itself may write, filters have run since, and the unwinder has written to the thread's state.
    fence(llvm::SyncScope::SingleThread);
    // In a frame that grows, stack arguments are pushed for each call, and a throw leaves them there.
    if (stackTop_ != nullptr) builder_.CreateStackRestore(builder_.CreateLoad(builder_.getPtrTy(), stackTop_));
    builder_.CreateBr(blocks_[source_.landings[region]->id]);
    return pads_[region];
  }

  llvm::Value* lowerCall(const ir::Instruction& instruction, Operands operands) {
    const bool isTail = instruction.has(ir::kTail);
    const Operands arguments = instruction.op == Op::CallAddress ? operands.drop_front() : operands;
    llvm::SmallVector<llvm::Type*> parameters;
    for (const llvm::Value* argument : arguments) parameters.push_back(argument->getType());
    llvm::Type* result = isTail ? unit_.function().getReturnType() : resultType(instruction.type, instruction.memory);
    llvm::FunctionType* type = llvm::FunctionType::get(result, parameters, false);
    const llvm::FunctionCallee callee(type, codeOf(instruction, operands, type));

    llvm::CallBase* call = nullptr;
    if (isTail || instruction.has(ir::kNoThrow)) {
      call = builder_.CreateCall(callee, arguments);
      call->setDebugLoc(unit_.locate({.site = instruction.site, .isTailCall = isTail}));
    } else {
      call = callThatMayThrow(callee, arguments, instruction.site);
    }
    if (instruction.op == Op::CallMethod) call->addParamAttr(0, llvm::Attribute::Nest);
    if (isTail) return returnFrom(*llvm::cast<llvm::CallInst>(call));

    describeCall(*call, instruction);
    if (instruction.memory == ir::Type::Void) return call;
    secondResult_ = builder_.CreateExtractValue(call, 1);
    return builder_.CreateExtractValue(call, 0);
  }

  llvm::Value* codeOf(const ir::Instruction& call, Operands operands, llvm::FunctionType* type) {
    if (call.op == Op::CallRoutine) return unit_.routine(*call.symbol, type);
    if (call.op == Op::CallMethod) return builder_.CreateLoad(builder_.getPtrTy(), operands[0]);
    if (operands[0]->getType()->isIntegerTy()) return builder_.CreateIntToPtr(operands[0], builder_.getPtrTy());
    // LLVM takes a call of a constant for the call of a function, or of nothing.
    const ir::Instruction& code = *call.operands[0];
    return code.op == Op::SymbolAddress ? unit_.routine(*code.symbol, type) : operands[0];
  }

  static void describeCall(llvm::CallBase& call, const ir::Instruction& instruction) {
    if (instruction.has(ir::kNoThrow)) call.setDoesNotThrow();
    if (instruction.has(ir::kNoReturn)) markNoReturn(call);
    if (instruction.has(ir::kNonNull) && call.getType()->isPointerTy()) call.addRetAttr(llvm::Attribute::NonNull);
    if (instruction.has(ir::kPure)) {
      call.setDoesNotAccessMemory();
      call.addFnAttr(llvm::Attribute::WillReturn);
    }
  }

  llvm::Value* returnFrom(llvm::CallInst& call) {
    call.setTailCall();
    call.setCannotMerge();
    return call.getType()->isVoidTy() ? builder_.CreateRetVoid() : builder_.CreateRet(&call);
  }

  llvm::BasicBlock* target(size_t index) const { return blocks_[block_->targets[index]->id]; }

  // LLVM lists the default of a switch first, and we last.
  llvm::MDNode* weights(bool isSwitch = false) {
    llvm::SmallVector<u32> weights(block_->weights.begin(), block_->weights.end());
    if (weights.empty()) {
      for (const ir::Block* next : block_->targets) weights.push_back(next->cold ? 1 : kWarmWeight);
      if (llvm::all_equal(weights)) return nullptr;
    }
    if (isSwitch) std::rotate(weights.begin(), weights.end() - 1, weights.end());
    return llvm::MDBuilder(context_).createBranchWeights(weights);
  }

  llvm::Value* switchOn(llvm::Value* index) {
    const u32 cases = block_->targets.size() - 1;
    llvm::SwitchInst* instruction = builder_.CreateSwitch(index, target(cases), cases, weights(true));
    for (u32 value = 0; value < cases; value++) instruction->addCase(builder_.getInt32(value), target(value));
    return instruction;
  }

  const ir::Function& source_;
  Unit& unit_;
  llvm::LLVMContext& context_;
  llvm::IRBuilder<> builder_;
  const ir::Block* block_ = nullptr;
  std::vector<llvm::Value*> values_;
  std::vector<llvm::BasicBlock*> blocks_;
  std::vector<llvm::BasicBlock*> pads_;  // by region
  std::vector<llvm::Value*> slots_;
  llvm::AllocaInst* stackTop_ = nullptr;
  llvm::Value* secondResult_ = nullptr;
  const ir::Instruction* lastWrite_ = nullptr;
  std::map<ir::AliasClass, llvm::MDNode*> aliasTags_;
  std::map<std::tuple<const void*, u32, u32>, llvm::BasicBlock*> throwers_;  // by routine, site and region
};

}  // namespace

void lower(const ir::Function& function, Unit& unit) { Lowering(function, unit).run(); }

}  // namespace hearth::optimizer
