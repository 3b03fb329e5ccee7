// `VectorOp::Machine`: one instruction of compiler/intrinsic_table_x64.h.
#pragma once

#include "baseline/registers_x64.h"

namespace hearth::baseline {

void emitMachineInstruction(CodeWriter& code, Registers& registers, ConstValue instruction);

}  // namespace hearth::baseline
