// The classes under System.Runtime.Intrinsics that stand for a processor's instruction sets.
#pragma once

#include "compiler/import/intrinsics.h"

namespace hearth {

// Whether a class, or one nested in it, stands for instructions that generated code may use.
bool isInstructionSetSupported(const MethodTable& type);

// These methods call themselves, so the answer is empty only where the IL does more, or where a call is to reach the
// method's own code: that switches over an immediate which is not a constant.
std::optional<Operand> expandInstructionSet(const IntrinsicCall& call);

// X86Base.DivRem: a dividend of two words, and a tuple of quotient and remainder.
Operand emitWideDivision(const IntrinsicCall& call, bool isSigned);

}  // namespace hearth
