// Allocations and write barriers. They are calls of undefined functions for as long as the middle end runs, so that it
// sees their meaning rather than their instructions.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

#include "optimizer/unit.h"

namespace hearth::optimizer {

enum class HeapOperation : u8 {
  NewObject,     // ptr (ptr type, i64 baseSize)
  NewArray,      // ptr (ptr type, i64 elementSize, i64 length)
  WriteBarrier,  // void (ptr address, ptr value)
};

llvm::Function* declarationOf(Unit& unit, HeapOperation operation);
std::vector<llvm::CallBase*> callsOf(Unit& unit, HeapOperation operation);
std::optional<HeapOperation> heapOperationOf(const llvm::Value* value);

// A call of NewObject or NewArray.
class Allocation {
 public:
  static std::optional<Allocation> of(llvm::Value* value);
  static std::vector<Allocation> allIn(Unit& unit);

  llvm::CallBase* call() const { return call_; }
  llvm::Value* type() const { return call_->getArgOperand(0); }
  llvm::Value* length() const { return call_->arg_size() > 2 ? call_->getArgOperand(2) : nullptr; }

  // With the header. The first is right only for a valid length; the second is empty unless that is known.
  llvm::Value* size(llvm::IRBuilderBase& builder) const;
  std::optional<u64> constantSize() const;

  // Writes the MethodTable and the length into zeroed memory.
  void initialize(llvm::IRBuilderBase& builder, llvm::Value* object, bool isVolatile) const;

 private:
  explicit Allocation(llvm::CallBase* call) : call_(call) {}

  llvm::CallBase* call_;
};

}  // namespace hearth::optimizer
