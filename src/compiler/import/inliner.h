// Decides which calls are worth inlining, and imports their callees in place.
#pragma once

#include <optional>
#include <span>

#include "compiler/import/emitter.h"

namespace hearth {

struct InlineAttempt {
  std::optional<Operand> result;  // empty if the call is still to be made
  bool neverReturns = false;
};

// The arguments have their parameters' shapes. It loads no assembly, and a callee that fails to import is left to fail
// when it is called.
InlineAttempt tryInline(Emitter& emitter, MethodDesc* callee, std::span<const Operand> arguments, bool isTail);

// A new object with its parameterless constructor inlined. Empty, with nothing emitted, if any of that could throw.
std::optional<Operand> tryConstructWithoutThrowing(Emitter& emitter, MethodDesc* constructor);

}  // namespace hearth
