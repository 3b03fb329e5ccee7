// compiler/vector_intrinsics.h knows only values in registers. The methods that take or give a struct are here.
#include "compiler/import/vectors.h"

#include "compiler/import/float_structs.h"
#include "compiler/vector_builder.h"
#include "compiler/vector_intrinsics.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using ir::Lane;
using ir::Type;
using ir::Value;
using Result = std::optional<Operand>;

// AsVector3, AsVector128, AsPlane and their like. Floats that the source lacks are zero, unless the name says Unsafe.
Result convertFloats(const IntrinsicCall& call) {
  if (!call.name.starts_with("As") || call.arguments.size() != 1) return std::nullopt;
  Emitter& emitter = call.emitter;
  const Operand& source = call.arguments[0];
  const Shape result = call.result();
  const u32 from = source.kind == Kind::Struct ? floatCountOf(source.type) : 0;
  const u32 to = floatCountOf(result.type);
  if (from == 0 && (to == 0 || source.kind != Kind::Vector)) return std::nullopt;
  if (to == 0 && result.memory != Type::V128) return std::nullopt;

  const VectorBuilder floats(emitter, Type::V128, Lane::F32);
  Value vector = from != 0 ? loadFloats(emitter, source.place, from) : source.value();
  if (from != 0 && !call.name.ends_with("Unsafe")) {
    for (u32 lane = from; lane < (to != 0 ? to : floats.count()); lane++) {
      vector = floats.withElement(vector, emitter.int32(static_cast<i32>(lane)), emitter.floating(Type::F32, 0));
    }
  }
  if (to == 0) return Emitter::operandOf(result, vector);
  const Place place = emitter.temporary(result);
  storeFloats(emitter, place, to, vector);
  return Operand::aggregate(result, place, false);
}

bool isVector64(TypeHandle type) {
  const MethodTable* table = type ? type.asMethodTable() : nullptr;
  return table != nullptr && table->isIntrinsic() && table->name() == "Vector64`1";
}

// A Vector64 is not accelerated, but moves into and out of a Vector128 as one lane.
Result moveHalves(const IntrinsicCall& call) {
  if (call.arguments.empty() || !call.method->isStatic()) return std::nullopt;
  Emitter& emitter = call.emitter;
  const std::string_view name = call.name;
  const Operand& first = call.arguments.front();
  const Operand& last = call.arguments.back();
  const VectorBuilder halves(emitter, Type::V128, Lane::I64);
  auto which = [&] { return emitter.int32(name.ends_with("Upper") ? 1 : 0); };
  auto bitsOf = [&](const Operand& half) { return emitter.loadScalar(Type::I64, half.place); };

  if ((name == "GetLower" || name == "GetUpper") && first.kind == Kind::Vector && first.value()->type == Type::V128) {
    return emitter.coerce(call.result(), Operand::number(halves.element(first.value(), which())));
  }
  if (last.kind != Kind::Struct || !isVector64(last.type)) return std::nullopt;
  const Shape result = call.result();
  if (result.memory != Type::V128) return std::nullopt;
  if (name == "Create") return Emitter::operandOf(result, halves.build(std::array{bitsOf(first), bitsOf(last)}));
  if (name.starts_with("ToVector128")) return Emitter::operandOf(result, halves.fromScalar(bitsOf(last)));
  if (name != "WithLower" && name != "WithUpper") return std::nullopt;
  return Emitter::operandOf(result, halves.withElement(first.value(), which(), bitsOf(last)));
}

}  // namespace

Result expandVector(const IntrinsicCall& call) {
  if (Result converted = convertFloats(call)) return converted;
  if (Result moved = moveHalves(call)) return moved;

  std::vector<Value> values;
  values.reserve(call.arguments.size());
  for (const Operand& argument : call.arguments) {
    if (argument.kind == Kind::Struct) {
      values.push_back(nullptr);
    } else {
      values.push_back(argument.kind == Kind::Vector ? argument.value() : call.emitter.scalar(argument));
    }
  }
  Value result = nullptr;
  if (!expandVectorIntrinsic(call.emitter, call.method, values, result)) return std::nullopt;
  return result != nullptr ? Emitter::operandOf(call.result(), result) : Operand();
}

}  // namespace hearth
