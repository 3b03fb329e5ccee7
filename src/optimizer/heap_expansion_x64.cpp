// The inline sequences that gc/allocator.h and gc/barrier.h prescribe. Cold code calls the runtime instead, because
// each block takes time to compile.
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

#include <cstddef>

#include "gc/allocator.h"
#include "gc/barrier.h"
#include "optimizer/heap_operations.h"
#include "optimizer/passes.h"
#include "types/object.h"

namespace hearth::optimizer {
namespace {

constexpr unsigned kThreadAddressSpace = 257;  // relative to fs
constexpr u64 kColdRatio = 100;                // a cold block runs less than once in so many calls

llvm::BasicBlock* blockBefore(llvm::BasicBlock* next) {
  return llvm::BasicBlock::Create(next->getContext(), "", next->getParent(), next);
}

// Moves what follows `call` into a block of its own, and returns that. The call then ends its block.
llvm::BasicBlock* splitAfter(llvm::CallBase& call) {
  llvm::BasicBlock* block = call.getParent();
  if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) {
    llvm::BasicBlock* next = invoke->getNormalDest();
    llvm::BasicBlock* edge = blockBefore(next);
    llvm::BranchInst::Create(next, edge);
    next->replacePhiUsesWith(block, edge);
    invoke->setNormalDest(edge);
    return edge;
  }
  llvm::BasicBlock* rest = block->splitBasicBlock(call.getNextNode());
  block->getTerminator()->eraseFromParent();
  return rest;
}

// A chain of tests, any of which may leave for the block `exit`.
class Tests {
 public:
  Tests(llvm::IRBuilderBase& builder, llvm::BasicBlock* exit) : builder_(builder), exit_(exit) {}

  void leaveIf(llvm::Value* condition, llvm::MDNode* weights) {
    llvm::BasicBlock* next = blockBefore(exit_);
    builder_.CreateCondBr(condition, exit_, next, weights);
    builder_.SetInsertPoint(next);
  }

 private:
  llvm::IRBuilderBase& builder_;
  llvm::BasicBlock* exit_;
};

llvm::Value* callAllocator(Unit& unit, llvm::IRBuilderBase& builder, const Allocation& allocation,
                           llvm::BasicBlock* done) {
  llvm::SmallVector<llvm::Value*, 2> arguments = {allocation.type()};
  llvm::SmallVector<llvm::Type*, 2> parameters = {builder.getPtrTy()};
  if (allocation.length() != nullptr) {
    arguments.push_back(allocation.length());
    parameters.push_back(builder.getInt64Ty());
  }
  const Routine& routine = allocation.length() != nullptr ? unit.environment().newArray : unit.environment().newObject;
  llvm::Function* callee =
      unit.routine(Symbol::of(routine), llvm::FunctionType::get(builder.getPtrTy(), parameters, false));

  llvm::CallBase* call = nullptr;
  if (auto* original = llvm::dyn_cast<llvm::InvokeInst>(allocation.call())) {
    call = builder.CreateInvoke(callee, done, original->getUnwindDest(), arguments);
    original->getUnwindDest()->replacePhiUsesWith(original->getParent(), builder.GetInsertBlock());
  } else {
    call = builder.CreateCall(callee, arguments);
    builder.CreateBr(done);
  }
  call->setCannotMerge();
  call->setDebugLoc(allocation.call()->getDebugLoc());
  return call;
}

void expandAllocation(Unit& unit, const Allocation& allocation, bool isCold) {
  llvm::CallBase* call = allocation.call();
  llvm::BasicBlock* done = splitAfter(*call);
  if (isCold) {
    llvm::IRBuilder<> builder(call->getParent());
    call->replaceAllUsesWith(callAllocator(unit, builder, allocation, done));
    call->eraseFromParent();
    return;
  }
  llvm::BasicBlock* slow = blockBefore(done);
  llvm::IRBuilder<> builder(call->getParent());
  auto bufferField = [&](size_t offset) {
    return builder.CreateIntToPtr(builder.getInt64(unit.environment().allocationBufferOffset + offset),
                                  builder.getPtrTy(kThreadAddressSpace));
  };
  llvm::Value* cursor = bufferField(offsetof(gc::AllocationBuffer, cursor));

  Tests tests(builder, slow);
  if (allocation.length() != nullptr && !allocation.constantSize()) {
    tests.leaveIf(builder.CreateICmpUGT(allocation.length(), builder.getInt64(Array::kMaxLength)), unit.unlikely());
  }
  llvm::Value* size = allocation.size(builder);
  llvm::Value* object = builder.CreateLoad(builder.getPtrTy(), cursor, true);
  llvm::Value* end = builder.CreatePtrAdd(object, size);
  llvm::Value* limit = builder.CreateLoad(builder.getPtrTy(), bufferField(offsetof(gc::AllocationBuffer, limit)));
  tests.leaveIf(builder.CreateICmpUGT(end, limit), unit.unlikely());
  allocation.initialize(builder, object, true);
  builder.CreateStore(end, cursor, true);
  builder.CreateBr(done);
  llvm::BasicBlock* fast = builder.GetInsertBlock();

  builder.SetInsertPoint(slow);
  llvm::Value* slowObject = callAllocator(unit, builder, allocation, done);

  builder.SetInsertPoint(done->begin());
  llvm::PHINode* result = builder.CreatePHI(builder.getPtrTy(), 2);
  result->addIncoming(object, fast);
  result->addIncoming(slowObject, slow);
  call->replaceAllUsesWith(result);
  call->eraseFromParent();
}

void expandBarrier(Unit& unit, llvm::CallBase& barrier) {
  llvm::Value* address = barrier.getArgOperand(0);
  llvm::Value* value = barrier.getArgOperand(1);
  llvm::BasicBlock* done = splitAfter(barrier);
  llvm::IRBuilder<> builder(barrier.getParent());
  llvm::Type* word = builder.getInt64Ty();
  auto tableField = [&](llvm::Type* type, size_t offset) {
    llvm::Value* tables = unit.address(unit.environment().barrierTables);
    return builder.CreateLoad(type, builder.CreatePtrAdd(tables, builder.getInt64(offset)));
  };
  auto entryOf = [&](size_t tableOffset, llvm::Value* bits, unsigned shift) {
    llvm::Value* table = tableField(builder.getPtrTy(), tableOffset);
    return builder.CreateLoad(builder.getInt8Ty(), builder.CreatePtrAdd(table, builder.CreateLShr(bits, shift)), true);
  };
  constexpr size_t kMarks = offsetof(gc::BarrierTables, marks);
  llvm::MDNode* often = llvm::MDBuilder(unit.context()).createBranchWeights(7, 1);

  Tests tests(builder, done);
  llvm::Value* addressBits = builder.CreatePtrToInt(address, word);
  llvm::Value* heapOffset = builder.CreateSub(addressBits, tableField(word, offsetof(gc::BarrierTables, heapBase)));
  tests.leaveIf(builder.CreateICmpUGE(heapOffset, tableField(word, offsetof(gc::BarrierTables, heapBytes))),
                llvm::MDBuilder(unit.context()).createBranchWeights(1, 7));
  tests.leaveIf(builder.CreateIsNull(entryOf(kMarks, addressBits, gc::kLineShift)), often);
  tests.leaveIf(builder.CreateIsNotNull(entryOf(offsetof(gc::BarrierTables, cards), addressBits, gc::kCardShift)),
                often);
  if (!Allocation::of(value)) {
    tests.leaveIf(builder.CreateIsNull(value), nullptr);
    llvm::Value* valueBits = builder.CreatePtrToInt(value, word);
    llvm::Value* marks = builder.CreateZExt(entryOf(kMarks, valueBits, gc::kLineShift), word);
    llvm::Value* granule = builder.CreateAnd(builder.CreateLShr(valueBits, llvm::Log2_64(gc::kGranuleBytes)), 7);
    tests.leaveIf(builder.CreateIsNotNull(builder.CreateAnd(builder.CreateLShr(marks, granule), 1)), often);
  }

  llvm::Function* remember = unit.routine(Symbol::of(unit.environment().rememberStore), barrier.getFunctionType());
  remember->setCallingConv(llvm::CallingConv::PreserveMost);
  llvm::CallInst* call = builder.CreateCall(remember, {address, value});
  call->setCallingConv(llvm::CallingConv::PreserveMost);
  call->setDoesNotThrow();
  builder.CreateBr(done);
  barrier.eraseFromParent();
}

// Another thread that sees a reference must see the object as it was when the reference was stored. A release is an
// ordinary store here; it only keeps the code generator from reordering.
void publish(llvm::StoreInst& store) {
  llvm::Value* value = store.getValueOperand();
  if (!value->getType()->isPointerTy() || llvm::isa<llvm::Constant>(value) || store.isAtomic()) return;
  if (llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(store.getPointerOperand()))) return;
  store.setAlignment(llvm::Align(sizeof(void*)));
  store.setAtomic(llvm::AtomicOrdering::Release);
}

}  // namespace

bool expandHeapOperations(Unit& unit, Analyses& analyses) {
  for (llvm::Instruction& instruction : llvm::instructions(unit.function())) {
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) publish(*store);
    // An invariant load could pass the stores that initialize an object, or be repeated in place of keeping its result,
    // which would leave that result out of the collector's sight.
    if (llvm::isa<llvm::LoadInst>(instruction)) instruction.setMetadata(llvm::LLVMContext::MD_invariant_load, nullptr);
  }

  const std::vector<llvm::CallBase*> barriers = callsOf(unit, HeapOperation::WriteBarrier);
  const std::vector<Allocation> allocations = Allocation::allIn(unit);
  llvm::SmallPtrSet<const llvm::CallBase*, 16> cold;
  auto classify = [&](const llvm::CallBase* call) {
    const auto& frequencies = analyses.getResult<llvm::BlockFrequencyAnalysis>(unit.function());
    const u64 frequency = frequencies.getBlockFreq(call->getParent()).getFrequency();
    if (frequency < frequencies.getEntryFreq().getFrequency() / kColdRatio) cold.insert(call);
  };
  llvm::for_each(barriers, classify);
  for (const Allocation& allocation : allocations) classify(allocation.call());

  for (llvm::CallBase* barrier : barriers) {
    if (cold.contains(barrier)) {
      barrier->setCalledFunction(unit.routine(Symbol::of(unit.environment().writeBarrier), barrier->getFunctionType()));
    } else {
      expandBarrier(unit, *barrier);
    }
  }
  for (const Allocation& allocation : allocations) expandAllocation(unit, allocation, cold.contains(allocation.call()));
  return true;
}

}  // namespace hearth::optimizer
