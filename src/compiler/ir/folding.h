// Evaluates operations on constants. Float arithmetic is done by the processor, so its NaNs are those of run time.
#pragma once

#include <optional>

#include "compiler/ir/ir.h"

namespace hearth::ir {

std::optional<i64> foldBinary(Op op, Type type, i64 left, i64 right);
std::optional<i64> foldConversion(Op op, Type from, Type to, i64 bits);
std::optional<bool> foldCompare(Condition condition, const Instruction& left, const Instruction& right);
i32 foldNarrow(Type small, i64 value);

// Whether `x op value` is `x` for every integer.
bool isRightIdentity(Op op, i64 value);

}  // namespace hearth::ir
