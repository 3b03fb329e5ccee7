// Both ends of a call: operands become the words of compiler/abi.h, and words become operands again.
#pragma once

#include <span>
#include <vector>

#include "compiler/abi.h"
#include "compiler/import/emitter.h"
#include "types/method_signature.h"

namespace hearth {

struct CallShapes {
  // For a caller, which like dotnet loads no type of a parameter that is a reference or a pointer: the call may never
  // be made, and the type's assembly may be missing. Such a parameter may have no `type`.
  static CallShapes of(MethodDesc* method);
  // For the method itself, which loads them.
  static CallShapes within(MethodDesc* method);
  static CallShapes of(const MethodSignature& signature, const Shape& self);

  std::vector<Shape> parameters;  // with `this`
  Shape result;
  Convention convention = Convention::Managed;
};

struct Callee {
  ir::Op op = ir::Op::CallMethod;  // or CallAddress
  ir::Value target = nullptr;
  bool leavesManagedCode = false;
  bool neverReturns = false;
  bool isTail = false;  // the path then ends, unless the call cannot be made without this frame
};

// The arguments have their parameters' shapes.
Operand emitCallSequence(Emitter& emitter, const Callee& callee, const CallShapes& shapes,
                         std::span<const Operand> arguments);

// Declares the parameters and results of the function that is being built, and gives its arguments.
std::vector<Operand> emitReceiveArguments(Emitter& emitter, const CallShapes& shapes);

// The values for its Return.
std::vector<ir::Value> emitResultWords(Emitter& emitter, const Shape& shape, const Operand& result);

}  // namespace hearth
