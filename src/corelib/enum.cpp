#include <cstring>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/strings.h"
#include "types/casting.h"
#include "types/field_desc.h"
#include "types/module.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

// CoreLib keeps the values of an enum unsigned, and sorts them itself.
MethodTable* storageType(ElementType underlying) {
  return primitiveType(underlying == ElementType::Boolean ? ElementType::U1 : withoutSign(underlying));
}

void getValuesAndNames(QCallTypeHandle handle, ObjectHandleOnStack values, ObjectHandleOnStack names,
                       Bool32 wantsNames) {
  MethodTable* type = handle.handle.asMethodTable();
  std::vector<const FieldDesc*> members;
  for (const FieldDesc& field : type->fields()) {
    if (field.isLiteral()) members.push_back(&field);
  }
  Array* numbers = newArrayOf(storageType(type->elementType()), members.size());
  u8* element = numbers->elements();
  for (const FieldDesc* member : members) {
    const auto constant = type->module()->metadata().constantOf(member->token());
    if (!constant) metadata::raiseBadImage("a member of an enum has no value");
    std::memcpy(element, constant->value().data(), std::min<size_t>(constant->value().size(), type->valueSize()));
    element += type->valueSize();
  }
  values.set(numbers);
  if (wantsNames) {
    names.set(mapToArray(coreType(CoreType::String), members,
                         [](const FieldDesc* member) { return newString(member->name()); }));
  }
}

}  // namespace

HEARTH_BINDINGS(qcall<getValuesAndNames>("Enum_GetValuesAndNames"))

}  // namespace hearth::corelib
