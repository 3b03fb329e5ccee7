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

}  // namespace hearth
