// Arrays and strings: allocation, lengths and checked elements.
#pragma once

#include <span>

#include "compiler/import/emitter.h"

namespace hearth {

Operand emitNewArray(Emitter& emitter, TypeHandle element, const Operand& length);

// An I32, for an array or a string.
ir::Value emitLength(Emitter& emitter, const Operand& array);

// Checks the index, and gives the place of that item. Item 0 lies at `first`.
Place emitIndexed(Emitter& emitter, const Place& first, const Operand& index, ir::Value length, u32 itemSize);

// These take one index for a vector, and one for each dimension of any other array.
struct ArrayAccess {
  Operand array;
  std::span<const Operand> indices;
  Shape element;
  bool isVector = true;
};

Operand emitLoadElement(Emitter& emitter, const ArrayAccess& access);
void emitStoreElement(Emitter& emitter, const ArrayAccess& access, const Operand& value);
Operand emitElementAddress(Emitter& emitter, const ArrayAccess& access, bool isReadOnly);

// A method of MethodKind::ArrayAccessor. A constructor gets no `this`.
Operand emitArrayAccessor(Emitter& emitter, MethodDesc* accessor, std::span<const Operand> arguments, bool isReadOnly);

// Of an array that is no vector, and not null.
ir::Value emitDimensionLength(Emitter& emitter, ir::Value array, u32 dimension);

}  // namespace hearth
