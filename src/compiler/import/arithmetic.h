// The arithmetic, comparison and conversion instructions.
#pragma once

#include "compiler/il/opcodes.h"
#include "compiler/import/emitter.h"

namespace hearth {

// From `add` to `shr.un`, and the forms that check for overflow.
Operand emitBinary(Emitter& emitter, il::Opcode opcode, const Operand& left, const Operand& right);

// `neg`, `not` and `ckfinite`.
Operand emitUnary(Emitter& emitter, il::Opcode opcode, const Operand& operand);

// The test of a `ceq`, `cgt` or `clt`, or of a branch that compares. The result is 0 or 1.
ir::Value emitComparison(Emitter& emitter, il::Opcode opcode, const Operand& left, const Operand& right);

// An I32 that is nonzero exactly if the operand is.
ir::Value emitIsTrue(Emitter& emitter, const Operand& operand);

bool isConversion(il::Opcode opcode);
Operand emitConversion(Emitter& emitter, il::Opcode opcode, const Operand& operand);

// `conv.r.un`. Before a `conv.r4`, `result` is F32, so that the value is rounded once.
Operand emitUnsignedToFloat(Emitter& emitter, const Operand& operand, ir::Type result);

// A byref that is `bytes` further on. Nothing is known any more about what it may alias.
Operand advanced(Emitter& emitter, const Operand& byRef, ir::Value bytes);

}  // namespace hearth
