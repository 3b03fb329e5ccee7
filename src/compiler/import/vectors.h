// Calls on the portable vector types, and the structs of System.Numerics that hold two to four floats.
#pragma once

#include "compiler/import/intrinsics.h"

namespace hearth {

// For the methods of the types whose names start with "Vector".
std::optional<Operand> expandVector(const IntrinsicCall& call);

}  // namespace hearth
