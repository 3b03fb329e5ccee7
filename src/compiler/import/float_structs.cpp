#include "compiler/import/float_structs.h"

#include "compiler/vector_builder.h"
#include "types/method_table.h"

namespace hearth {
namespace {

using ir::Lane;
using ir::Type;
using ir::Value;

constexpr u32 kLanes = 4;
constexpr i64 kThirdFloatOffset = 2 * sizeof(float);

}  // namespace

u32 floatCountOf(TypeHandle type) {
  const MethodTable* table = type ? type.asMethodTable() : nullptr;
  if (table == nullptr || !table->isIntrinsic() || table->isGeneric()) return 0;
  const std::string_view name = table->name();
  if (name == "Vector2") return 2;
  if (name == "Vector3") return 3;
  return name == "Vector4" || name == "Quaternion" || name == "Plane" ? kLanes : 0;
}

bool isWholeVector(const Emitter& emitter, const Place& place, u32 count) {
  if (count == kLanes) return true;
  if (place.base->op != ir::Op::SlotAddress || place.offset != 0) return false;
  const auto slot = emitter.floatsInSlot.find(static_cast<u32>(place.base->imm));
  return slot != emitter.floatsInSlot.end() && slot->second == count;
}

Value loadFloats(Emitter& emitter, const Place& place, u32 count) {
  if (isWholeVector(emitter, place, count)) return emitter.loadScalar(Type::V128, place);
  const VectorBuilder floats(emitter, Type::V128, Lane::F32);
  Value pair = floats.as(Lane::F64).fromScalar(emitter.loadScalar(Type::F64, place));
  if (count == 2) return pair;
  return floats.withElement(pair, emitter.int32(2), emitter.loadScalar(Type::F32, place.plus(kThirdFloatOffset)));
}

void storeFloats(Emitter& emitter, const Place& place, u32 count, Value vector) {
  if (isWholeVector(emitter, place, count)) return emitter.storeScalar(Type::V128, place, vector);
  const VectorBuilder floats(emitter, Type::V128, Lane::F32);
  emitter.storeScalar(Type::F64, place, floats.as(Lane::F64).element(vector, emitter.int32(0)));
  if (count == 3)
    emitter.storeScalar(Type::F32, place.plus(kThirdFloatOffset), floats.element(vector, emitter.int32(2)));
}

}  // namespace hearth
