// What LLVM cannot know about new objects and barriers.
//
// An object escapes unless its address reaches nothing but loads, stores and comparisons, by way of offsets alone. With
// no phi on that way, an object from one iteration of a loop is dead in the next, so one alloca serves them all. The
// stack is scanned conservatively, so the references in that alloca need no description.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "gc/allocator.h"
#include "gc/barrier.h"
#include "optimizer/heap_operations.h"
#include "optimizer/passes.h"
#include "types/object.h"

namespace hearth::optimizer {
namespace {

constexpr u64 kMaxStackObjectBytes = 256;
static_assert(kMaxStackObjectBytes <= gc::kMaxBarrierFreeBytes, "a barrier counts as an escape");

bool needsBarrier(llvm::Value* address, llvm::Value* value) {
  if (llvm::isa<llvm::Constant>(value)) return false;
  llvm::Value* holder = llvm::getUnderlyingObject(address);
  if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(holder)) return false;
  const std::optional<Allocation> allocation = Allocation::of(holder);
  return !allocation || allocation->constantSize().value_or(~u64{0}) > gc::kMaxBarrierFreeBytes;
}

struct ObjectUses {
  llvm::SmallVector<llvm::LoadInst*> loads;
  bool escapes = false;

  void collect(llvm::Value* pointer) {
    for (const llvm::Use& use : pointer->uses()) {
      llvm::User* user = use.getUser();
      if (llvm::isa<llvm::GetElementPtrInst>(user)) {
        collect(user);
      } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(user)) {
        loads.push_back(load);
      } else if (llvm::isa<llvm::StoreInst>(user)) {
        escapes |= use.getOperandNo() != llvm::StoreInst::getPointerOperandIndex();
      } else {
        escapes |= !llvm::isa<llvm::ICmpInst, llvm::MemIntrinsic>(user);
      }
    }
  }
};

// Null unless `load` reads the MethodTable or the length.
llvm::Value* headerValue(const Allocation& allocation, llvm::LoadInst& load) {
  llvm::APInt offset(64, 0);
  const llvm::Value* base =
      load.getPointerOperand()->stripAndAccumulateConstantOffsets(load.getDataLayout(), offset, true);
  if (base != allocation.call()) return nullptr;
  llvm::IRBuilder<> builder(&load);
  if (offset == 0 && (load.getType()->isPointerTy() || load.getType()->isIntegerTy(64))) {
    return builder.CreateBitOrPointerCast(allocation.type(), load.getType());
  }
  if (offset == Object::kLengthOffset && allocation.length() != nullptr && load.getType()->isIntegerTy(32)) {
    return builder.CreateTrunc(allocation.length(), load.getType(), "", true, true);
  }
  return nullptr;
}

void moveToStack(const Allocation& allocation, u64 size) {
  llvm::CallBase* call = allocation.call();
  llvm::BasicBlock& entry = call->getFunction()->getEntryBlock();
  llvm::IRBuilder<> builder(&entry, entry.begin());
  llvm::AllocaInst* memory = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), size));
  memory->setAlignment(llvm::Align(gc::kGranuleBytes));

  builder.SetInsertPoint(call);
  builder.CreateMemSet(memory, builder.getInt8(0), size, memory->getAlign());
  llvm::Value* object = builder.CreateInBoundsPtrAdd(memory, builder.getInt64(gc::kHeaderBytes));
  allocation.initialize(builder, object, false);
  call->replaceAllUsesWith(object);
  if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(call)) call = llvm::changeToCall(invoke);
  call->eraseFromParent();
}

bool simplifyAllocation(const Allocation& allocation) {
  ObjectUses uses;
  uses.collect(allocation.call());
  const u64 size = allocation.constantSize().value_or(~u64{0});
  const bool staysInFrame = !uses.escapes && size <= kMaxStackObjectBytes;

  bool changed = staysInFrame;
  for (llvm::LoadInst* load : uses.loads) {
    if (llvm::Value* known = headerValue(allocation, *load)) {
      load->replaceAllUsesWith(known);
      load->eraseFromParent();
      changed = true;
    } else {
      // The stores that make the location what it then remains are in this very function.
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, nullptr);
    }
  }
  if (staysInFrame) moveToStack(allocation, size);
  return changed;
}

}  // namespace

bool simplifyHeapOperations(Unit& unit, Analyses& /*analyses*/) {
  bool changed = false;
  for (llvm::CallBase* barrier : callsOf(unit, HeapOperation::WriteBarrier)) {
    if (needsBarrier(barrier->getArgOperand(0), barrier->getArgOperand(1))) continue;
    barrier->eraseFromParent();
    changed = true;
  }
  for (const Allocation& allocation : Allocation::allIn(unit)) changed |= simplifyAllocation(allocation);
  return changed;
}

}  // namespace hearth::optimizer
