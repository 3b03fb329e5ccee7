// The vector operations for which the baseline has no instructions.
#pragma once

#include "support/integers.h"

namespace hearth::baseline {

// `operation` is an encoded `ir::VectorOperation`, and `bytes` the size of `first`. The second operand, if there is
// one, is either the vector `second` or the shift count `count`. `result` overlaps neither vector.
void computeVector(void* result, const void* first, const void* second, u32 count, i64 operation, u32 bytes) noexcept;

}  // namespace hearth::baseline
