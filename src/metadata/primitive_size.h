#pragma once

#include "metadata/signature.h"

namespace hearth::metadata {

// Zero unless the element type is a primitive.
constexpr u32 primitiveSize(ElementType type) {
  using enum ElementType;
  switch (type) {
    case Boolean:
    case I1:
    case U1: return 1;
    case Char:
    case I2:
    case U2: return 2;
    case I4:
    case U4:
    case R4: return 4;
    case I8:
    case U8:
    case R8:
    case I:
    case U: return 8;
    default: return 0;
  }
}

}  // namespace hearth::metadata
