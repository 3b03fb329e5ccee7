// A struct that was converted has no managed type, so its bytes travel in one that the System V convention classifies
// alike: nested pairs with a long or a double for each eightbyte.
#include <algorithm>

#include "compiler/stubs/interop/native_signature.h"
#include "types/core_types.h"
#include "types/type_loader.h"

namespace hearth::interop {
namespace {

constexpr u32 kEightbyte = 8;
constexpr u32 kMaxSizeInRegisters = 16;

bool isRepeated(const NativeType& type) {
  return type.kind == NativeKind::FixedArray || type.kind == NativeKind::InlineClass ||
         type.kind == NativeKind::InlineArray;
}

bool isMisaligned(const NativeType& type, u32 offset) {
  if (isRepeated(type)) return isMisaligned(*type.element, offset);
  if (type.fields.empty()) return offset % type.alignment != 0;
  return std::ranges::any_of(
      type.fields, [=](const NativeField& field) { return isMisaligned(*field.type, offset + field.offset); });
}

// Whether any integer lies in the bytes [begin, begin + 8), for a value that starts at `offset`.
bool holdsInteger(const NativeType& type, u32 offset, u32 begin) {
  if (offset >= begin + kEightbyte || offset + type.size <= begin) return false;
  if (isRepeated(type)) {
    for (u32 i = 0; i < type.count; ++i) {
      if (holdsInteger(*type.element, offset + i * type.element->size, begin)) return true;
    }
    return false;
  }
  if (!type.fields.empty()) {
    return std::ranges::any_of(
        type.fields, [=](const NativeField& field) { return holdsInteger(*field.type, offset + field.offset, begin); });
  }
  const ElementType element = type.managed.elementType();
  return element != ElementType::R4 && element != ElementType::R8 && type.kind != NativeKind::Date;
}

TypeHandle pairOf(TypeHandle first, TypeHandle second) {
  const TypeHandle arguments[] = {first, second};
  return instantiate(coreType("System.Collections.Generic.KeyValuePair`2"), arguments);
}

// A tuple has automatic layout, which never travels in registers.
TypeHandle smallCarrierInMemory(u32 size) {
  const TypeHandle half = coreType(size <= kEightbyte ? CoreType::Int32 : CoreType::Int64);
  const TypeHandle arguments[] = {half, half};
  return instantiate(coreType("System.ValueTuple`2"), arguments);
}

TypeHandle words(u32 count) {
  if (count == 1) return coreType(CoreType::Int64);
  const TypeHandle half = words(count / 2);
  const TypeHandle both = pairOf(half, half);
  return count % 2 == 0 ? both : pairOf(both, words(1));
}

}  // namespace

TypeHandle carrierOf(const NativeType& type) {
  if (type.isBlittable()) return type.managed;
  if (type.size > kMaxSizeInRegisters) return words(alignUp(type.size, kEightbyte) / kEightbyte);
  if (isMisaligned(type, 0)) return smallCarrierInMemory(type.size);
  auto eightbyteAt = [&](u32 begin) {
    return coreType(holdsInteger(type, 0, begin) ? CoreType::Int64 : CoreType::Double);
  };
  return type.size <= kEightbyte ? eightbyteAt(0) : pairOf(eightbyteAt(0), eightbyteAt(kEightbyte));
}

}  // namespace hearth::interop
