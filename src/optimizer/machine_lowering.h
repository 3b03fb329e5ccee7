// `VectorOp::Machine` in LLVM IR.
#pragma once

#include "optimizer/vector_lowering.h"

namespace hearth::optimizer {

// A vector result may have any type of the right size.
llvm::Value* lowerMachineOp(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                            llvm::ArrayRef<llvm::Value*> operands);

}  // namespace hearth::optimizer
