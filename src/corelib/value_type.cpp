// How ValueType.Equals and GetHashCode treat a struct that does not override them.
#include <algorithm>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/managed_call.h"
#include "support/error.h"
#include "types/dispatch.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

enum class HashStrategy : i32 { None, Reference, Double, Single, Bytes, Override };

constinit CoreLibMethod equals{"System.ValueType", "Equals"};
constinit CoreLibMethod getHashCode{"System.ValueType", "GetHashCode"};

bool overrides(MethodTable* type, CoreLibMethod& method) {
  return fillSlot(type, method.get()->slot())->owner() == type;
}

bool canCompareBits(MethodTable* type);

// Floats are out because 0.0 equals -0.0.
bool fieldComparesByBits(FieldDesc& field) {
  if (field.isStatic()) return true;
  const ElementType kind = field.type().elementType();
  if (kind == ElementType::ValueType) return canCompareBits(field.type().asMethodTable());
  return kind != ElementType::R4 && kind != ElementType::R8;
}

bool computeCanCompareBits(MethodTable* type) {
  return !type->hasReferences() && type->eeClass().layout.isTightlyPacked && !overrides(type, equals) &&
         !overrides(type, getHashCode) && std::ranges::all_of(type->fields(), fieldComparesByBits);
}

// CoreLib reads the cached answer too. None is left for an inline array, which must come here to be refused.
bool canCompareBits(MethodTable* type) {
  if (type->inlineArrayLength() != 0) return false;
  std::atomic<u32>& flags = type->auxiliary().flags;
  if ((flags & AuxiliaryData::kBitwiseComparableChecked) == 0) {
    flags |= AuxiliaryData::kBitwiseComparableChecked |
             (computeCanCompareBits(type) ? AuxiliaryData::kBitwiseComparable : 0);
  }
  return (flags & AuxiliaryData::kBitwiseComparable) != 0;
}

Bool32 checkCanCompareBits(MethodTable* type) {
  if (type->inlineArrayLength() != 0) {
    raise(ErrorKind::NotSupported,
          "Calling built-in Equals() or GetHashCode() on type marked as InlineArray is invalid.");
  }
  return canCompareBits(type);
}

// The hash code comes from the first field that is not a null reference. `*offset` starts at that of the struct.
HashStrategy chooseHashedField(MethodTable* type, ObjectHandleOnStack box, u32* offset, u32* size,
                               MethodTable** fieldType) {
  for (FieldDesc& field : type->fields()) {
    if (field.isStatic()) continue;
    const TypeHandle held = field.type();
    if (held.isReferenceType() && box.get()->at<Object*>(*offset + field.offset()) == nullptr) continue;
    *offset += field.offset();
    *size = held.valueSize();
    if (held.isReferenceType()) return HashStrategy::Reference;
    if (held.elementType() == ElementType::R8) return HashStrategy::Double;
    if (held.elementType() == ElementType::R4) return HashStrategy::Single;
    if (fieldComparesByBits(field)) return HashStrategy::Bytes;
    *fieldType = held.asMethodTable();
    if (overrides(*fieldType, getHashCode)) return HashStrategy::Override;
    return chooseHashedField(*fieldType, box, offset, size, fieldType);
  }
  return HashStrategy::None;
}

HashStrategy getHashStrategy(MethodTable* type, ObjectHandleOnStack box, u32* offset, u32* size,
                             MethodTable** fieldType) {
  *offset = *size = 0;
  *fieldType = nullptr;
  return chooseHashedField(type, box, offset, size, fieldType);
}

}  // namespace

HEARTH_BINDINGS(qcall<checkCanCompareBits>("MethodTable_CanCompareBitsOrUseFastGetHashCode"),
                qcall<getHashStrategy>("ValueType_GetHashCodeStrategy"))

}  // namespace hearth::corelib
