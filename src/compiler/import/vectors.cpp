#include "compiler/import/vectors.h"

#include "compiler/vector_intrinsics.h"

namespace hearth {

std::optional<Operand> expandVector(const IntrinsicCall& call) {
  std::vector<ir::Value> values;
  values.reserve(call.arguments.size());
  for (const Operand& argument : call.arguments) {
    if (argument.kind == Kind::Struct) {
      values.push_back(nullptr);
    } else {
      values.push_back(argument.kind == Kind::Vector ? argument.value() : call.emitter.scalar(argument));
    }
  }
  ir::Value result = nullptr;
  if (!expandVectorIntrinsic(call.emitter, call.method, values, result)) return std::nullopt;
  return result != nullptr ? Emitter::operandOf(call.result(), result) : Operand();
}

}  // namespace hearth
