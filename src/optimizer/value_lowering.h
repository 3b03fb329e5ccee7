// The operations of Hearth's IR that only compute a value, in LLVM IR.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/ir/ir.h"

namespace hearth::optimizer {

llvm::Type* lowerType(llvm::LLVMContext& context, ir::Type type);
llvm::Constant* lowerConstant(llvm::LLVMContext& context, const ir::Instruction& constant);

// Between a value and its form in memory, which differ for the small integers.
llvm::Value* narrowTo(llvm::IRBuilderBase& builder, ir::Type memory, llvm::Value* value);
llvm::Value* widenFrom(llvm::IRBuilderBase& builder, ir::Type memory, llvm::Value* value);

// The i1 that says whether an I32 is nonzero.
llvm::Value* isNonzero(llvm::IRBuilderBase& builder, llvm::Value* value);

// Arithmetic, comparisons, conversions and vector operations.
llvm::Value* lowerComputation(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                              llvm::ArrayRef<llvm::Value*> operands);

}  // namespace hearth::optimizer
