// The call instructions. Each call is expanded as an intrinsic, inlined, or made; a virtual one is first narrowed down
// to the methods that it can, or usually does, reach. Arguments may be pending, and are changed in place.
#pragma once

#include <optional>
#include <span>

#include "compiler/import/emitter.h"
#include "types/method_signature.h"

namespace hearth {

class Error;

struct CallHints {
  bool isTail = false;
  bool isReadOnly = false;           // the `readonly.` prefix
  MethodProfile* profile = nullptr;  // of the caller: baseline code records targets in it, optimized code reads them
  u32 ilOffset = 0;
};

Operand emitCall(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments, const CallHints& hints = {});
Operand emitVirtualCall(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments, const CallHints& hints);
Operand emitConstrainedCall(Emitter& emitter, TypeHandle type, MethodDesc* method, std::span<Operand> arguments,
                            const CallHints& hints);
Operand emitIndirectCall(Emitter& emitter, const MethodSignature& signature, const Operand& pointer,
                         std::span<Operand> arguments, const CallHints& hints);

// `newobj`. The first argument is a free place for `this`.
Operand emitConstruction(Emitter& emitter, MethodDesc* constructor, std::span<Operand> arguments);

Operand emitFunctionPointer(Emitter& emitter, MethodDesc* method);
Operand emitVirtualFunctionPointer(Emitter& emitter, MethodDesc* method, const Operand& object);

// The work of a method that the compiler knows by heart: an intrinsic, an array accessor, a delegate's constructor or
// Invoke, or an unboxing form. Empty, with nothing emitted, for any other. The arguments have their parameters' shapes.
std::optional<Operand> expandBuiltIn(Emitter& emitter, MethodDesc* method, std::span<Operand> arguments,
                                     const CallHints& hints);

// Throws the error when control gets here, as dotnet does for a member that cannot be reached.
void emitThrow(Emitter& emitter, const Error& error);

}  // namespace hearth
