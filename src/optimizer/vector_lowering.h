// `Op::Vector` in LLVM IR.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/ir/vector_ops.h"

namespace hearth::optimizer {

llvm::FixedVectorType* lowerVectorType(llvm::IRBuilderBase& builder, ir::Type vector, ir::Lane lane);

// Vector operands and results are <2 x i64> or <4 x i64>. A V256 needs a target with AVX2.
llvm::Value* lowerVectorOp(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                           llvm::ArrayRef<llvm::Value*> operands);

}  // namespace hearth::optimizer
