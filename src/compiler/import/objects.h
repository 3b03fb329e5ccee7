// Allocation, boxes, type objects and casts. Operands may be pending only where a comment says so.
#pragma once

#include <functional>
#include <string_view>

#include "compiler/import/emitter.h"

namespace hearth {

// Makes the value of a pending operand. Any other is returned as it is.
Operand materialize(Emitter& emitter, const Operand& operand);

// Also checks for null.
ir::Value emitMethodTableOf(Emitter& emitter, const Operand& object);

// It runs no constructor.
Operand emitNewObject(Emitter& emitter, MethodTable* type);

Operand emitString(Emitter& emitter, std::u16string_view text);

// These give pending operands.
Operand emitBox(Emitter& emitter, TypeHandle type, const Operand& value);
Operand emitToken(Emitter& emitter, const ResolvedToken& token);
Operand typeObjectOf(TypeHandle type);

// These take pending operands.
ir::Value emitIsNotNull(Emitter& emitter, const Operand& object);
Operand emitIsInstance(Emitter& emitter, const Operand& object, TypeHandle type);
Operand emitCast(Emitter& emitter, const Operand& object, TypeHandle type);
Operand emitUnboxAny(Emitter& emitter, const Operand& object, TypeHandle type);

Operand emitUnbox(Emitter& emitter, const Operand& object, TypeHandle type);

// The value that a type's dispatch cache holds for `key`; on a miss, what `slowPath` gives.
ir::Value emitCacheLookup(Emitter& emitter, ir::Value methodTable, ir::Value key,
                          const std::function<ir::Value()>& slowPath);

}  // namespace hearth
