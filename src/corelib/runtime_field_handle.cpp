// System.RuntimeFieldHandle.
//
// FieldInfo.GetValue and SetValue come here until they learn that the declaring type is initialized. After that CoreLib
// uses the field's offset or address by itself, where `hasFastPath` allows it.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/statics.h"
#include "runtime/type_init.h"
#include "support/error.h"
#include "types/casting.h"
#include "types/field_desc.h"
#include "types/object.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

constexpr const char* kClass = "System.RuntimeFieldHandle";
constexpr const char* kByHandle = "RuntimeFieldHandleInternal";

struct TypedReference {
  void* target;
  TypeHandle type;
};

FieldDesc* handleOf(const Object* fieldInfo) {
  static constinit NamedField<FieldDesc*> handle("m_fieldHandle");
  return handle.get(fieldInfo);
}

const char* getName(FieldDesc* field) { return field->name().data(); }
u32 getAttributes(FieldDesc* field) noexcept { return field->attributes(); }
MethodTable* getOwner(FieldDesc* field) noexcept { return field->owner(); }
u32 getToken(FieldDesc* field) noexcept { return field->token(); }
FieldDesc* sameFieldOn(FieldDesc* field, MethodTable* type) { return type->fieldByToken(field->token()); }
u32 getInstanceOffset(Object* fieldInfo) { return handleOf(fieldInfo)->offset(); }
void* getStaticAddress(Object* fieldInfo) { return staticAddress(handleOf(fieldInfo)); }

// CoreLib expects a static struct to lie in a box, and ours do not.
bool hasFastPath(Object* fieldInfo) {
  FieldDesc* field = handleOf(fieldInfo);
  if (!field->isStatic()) return true;
  return !field->isThreadStatic() && (field->hasRva() || field->type().elementType() != ElementType::ValueType);
}

Bool32 getRvaData(FieldDesc* field, const void** address, u32* size) {
  if (!field->hasRva()) return false;
  const std::span<const u8> data = field->rvaData();
  *address = data.data();
  *size = static_cast<u32>(data.size());
  return true;
}

void getDataReference(FieldDesc* field, ObjectHandleOnStack target, ByteRefOnStack result) {
  result.set(target.get()->data() + field->offset());
}

// Reflection runs the initializer for instance fields too. Returns whether it has finished, which it has not when it is
// the initializer that uses reflection.
bool initializeOwner(FieldDesc* field) {
  try {
    runTypeInitializer(field->owner(), TriggerKind::ReflectedField, field);
  } catch (const ManagedException& failure) {
    throwWrapped("System.Reflection.TargetInvocationException", failure.object());
  }
  return isInitialized(field->owner());
}

void* addressIn(Object* instance, FieldDesc* field) {
  return field->isStatic() ? staticAddress(field) : instance->data() + field->offset();
}

// A boxed IntPtr or UIntPtr, a System.Reflection.Pointer, or null.
void* pointerIn(Object* value) {
  static constinit NamedField<void*> pointer("_ptr");
  if (value == nullptr) return nullptr;
  return value->methodTable()->isValueType() ? value->at<void*>(0) : pointer.get(value);
}

// CoreLib has converted `value` to the type of the field.
void store(FieldDesc* field, void* address, Object* value) {
  const TypeHandle type = field->type();
  if (field->isStatic() && field->isInitOnly() && isInitialized(field->owner())) {
    raise(ErrorKind::FieldAccess, "Cannot set initonly static field '{}' after type '{}' is initialized.",
          field->name(), typeName(field->owner()));
  }
  if (type.isReferenceType()) {
    gc::storeReference(address, value);
  } else if (type.isPointer() || type.isFunctionPointer()) {
    *static_cast<void**>(address) = pointerIn(value);
  } else if (!type.isValueType() || type.isByRefLike()) {
    raise(ErrorKind::NotSupported);
  } else if (value != nullptr && value->methodTable() == type.asMethodTable()) {
    // CoreLib may box even a Nullable as it is.
    copyValue(type.asMethodTable(), address, value->data());
  } else {
    unboxInto(type.asMethodTable(), value, address);
  }
}

void getValue(FieldDesc* field, ObjectHandleOnStack instance, QCallTypeHandle /*fieldType*/, QCallTypeHandle /*owner*/,
              Bool32* isOwnerInitialized, ObjectHandleOnStack result) {
  if (!*isOwnerInitialized) *isOwnerInitialized = initializeOwner(field);
  result.set(boxValue(field->type(), addressIn(instance.get(), field)));
}

void setValue(FieldDesc* field, ObjectHandleOnStack instance, ObjectHandleOnStack value, QCallTypeHandle /*fieldType*/,
              QCallTypeHandle /*owner*/, Bool32* isOwnerInitialized) {
  if (!*isOwnerInitialized) *isOwnerInitialized = initializeOwner(field);
  store(field, addressIn(instance.get(), field), value.get());
}

// A field of a struct is reached in place, which runs no initializer.
void* addressThrough(const TypedReference& reference, FieldDesc* field) {
  if (field->isStatic()) {
    initializeOwner(field);
    return staticAddress(field);
  }
  if (reference.type.isValueType() && reference.type == field->owner())
    return static_cast<u8*>(reference.target) + field->offset();

  Object* instance = boxValue(reference.type, reference.target);
  if (instance == nullptr) raise(ErrorKind::Target, "Non-static field requires a target.");
  if (!isInstanceOf(instance->methodTable(), field->owner())) {
    raiseAbout(ErrorKind::Argument, "obj", "Value does not fall within the expected range.");
  }
  initializeOwner(field);
  return addressIn(instance, field);
}

void getValueDirect(FieldDesc* field, const TypedReference* reference, QCallTypeHandle /*fieldType*/,
                    QCallTypeHandle /*owner*/, ObjectHandleOnStack result) {
  result.set(boxValue(field->type(), addressThrough(*reference, field)));
}

void setValueDirect(FieldDesc* field, const TypedReference* reference, ObjectHandleOnStack value,
                    QCallTypeHandle fieldType, QCallTypeHandle /*owner*/) {
  static constinit CoreLibMethod convert{"System.RuntimeType", "CheckValue", "Object&"};
  if (value.get() == nullptr) {
    if (field->type().isValueType() && !field->type().asMethodTable()->isNullable()) {
      raiseAbout(ErrorKind::ArgumentNull, "value", "Value cannot be null.");
    }
  } else if (!isInstanceOf(value.get()->methodTable(), field->type())) {
    convert.call(typeObject(fieldType.handle), value.local);
  }
  store(field, addressThrough(*reference, field), value.get());
}

}  // namespace

HEARTH_BINDINGS(
    method<getName>(kClass, "GetUtf8NameInternal"), method<getAttributes>(kClass, "GetAttributes", kByHandle),
    method<getOwner>(kClass, "GetApproxDeclaringMethodTable"), method<getToken>(kClass, "GetToken", "IntPtr"),
    method<sameFieldOn>(kClass, "GetStaticFieldForGenericType", "RuntimeFieldHandleInternal,MethodTable*"),
    // Instantiations never share a FieldDesc.
    constantMethod<0>(kClass, "AcquiresContextFromThis"), method<contextObjectAt>(kClass, "GetLoaderAllocatorInternal"),
    method<hasFastPath>(kClass, "IsFastPathSupported"), method<getInstanceOffset>(kClass, "GetInstanceFieldOffset"),
    method<getStaticAddress>(kClass, "GetStaticFieldAddress"), qcall<getRvaData>("RuntimeFieldHandle_GetRVAFieldInfo"),
    qcall<getDataReference>("RuntimeFieldHandle_GetFieldDataReference"), qcall<getValue>("RuntimeFieldHandle_GetValue"),
    qcall<setValue>("RuntimeFieldHandle_SetValue"), qcall<getValueDirect>("RuntimeFieldHandle_GetValueDirect"),
    qcall<setValueDirect>("RuntimeFieldHandle_SetValueDirect"))

}  // namespace hearth::corelib
