#include "types/type_handle.h"

#include "types/method_table.h"
#include "types/type_desc.h"

namespace hearth {

ElementType TypeHandle::elementType() const {
  return isTypeDesc() ? asTypeDesc()->kind() : asMethodTable()->elementType();
}

bool TypeHandle::isValueType() const { return !isTypeDesc() && asMethodTable()->isValueType(); }

bool TypeHandle::isReferenceType() const { return !isTypeDesc() && !asMethodTable()->isValueType(); }

bool TypeHandle::isByRefLike() const { return !isTypeDesc() && asMethodTable()->isByRefLike(); }

bool TypeHandle::isArray() const { return !isTypeDesc() && asMethodTable()->isArray(); }

bool TypeHandle::isGenericParameter() const { return isTypeDesc() && asTypeDesc()->isGenericParameter(); }

bool TypeHandle::isOpen() const { return isTypeDesc() ? asTypeDesc()->isOpen() : asMethodTable()->isOpen(); }

u32 TypeHandle::valueSize() const { return isTypeDesc() ? sizeof(void*) : asMethodTable()->valueSize(); }

u32 TypeHandle::valueAlignment() const { return isTypeDesc() ? sizeof(void*) : asMethodTable()->valueAlignment(); }

bool TypeHandle::valueHoldsReferences() const {
  return !isTypeDesc() && (!asMethodTable()->isValueType() || asMethodTable()->hasReferences());
}

bool TypeHandle::valueHoldsReferencesOrByRefs() const {
  return isTypeDesc() ? isByRef() : valueHoldsReferences() || asMethodTable()->hasByRefs();
}

TypeHandle TypeHandle::element() const {
  if (isTypeDesc()) return asTypeDesc()->pointee();
  return isArray() ? asMethodTable()->element() : TypeHandle();
}

Module* TypeHandle::module() const { return isTypeDesc() ? asTypeDesc()->module() : asMethodTable()->module(); }

LoadContext& TypeHandle::loadContext() const {
  return isTypeDesc() ? asTypeDesc()->loadContext() : asMethodTable()->loadContext();
}

Object** TypeHandle::runtimeTypeSlot() const {
  return isTypeDesc() ? asTypeDesc()->runtimeTypeSlot() : &asMethodTable()->auxiliary().runtimeType;
}

}  // namespace hearth
