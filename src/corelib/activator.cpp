// Objects that are made by reflection: Activator, RuntimeHelpers.GetUninitializedObject and RuntimeHelpers.Box.
#include "compiler/stubs/stub_methods.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/flags.h"
#include "runtime/allocation.h"
#include "runtime/entry_points.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/type_init.h"
#include "support/error.h"
#include "types/dispatch.h"
#include "types/type_loader.h"

namespace hearth::corelib {
namespace {

// CoreLib calls it with the MethodTable that comes with it.
const void* allocator() { return entryPointOf(HEARTH_ROUTINE_METHOD(newObject)); }

// The same faults are different exceptions to different callers.
MethodTable* requireConcrete(TypeHandle handle, ErrorKind ifUnsupported, ErrorKind ifAbstract) {
  MethodTable* type = handle.asMethodTable();
  if (type == nullptr || type->isArray()) raise(ifUnsupported, "Type is not supported.");
  if (type->isDelegate() || handle.isVoid()) raise(ErrorKind::Argument, "Type is not supported.");
  if (type->isString()) raise(ifUnsupported, "Uninitialized Strings cannot be created.");
  if (type->isInterface()) raise(ifAbstract, "Cannot create an instance of an interface.");
  if (type->isAbstract()) raise(ifAbstract, "Cannot create an abstract class.");
  if (type->isOpen())
    raise(ErrorKind::MemberAccess, "Cannot create a type for which Type.ContainsGenericParameters is true.");
  return type;
}

// The type of the box that stands for the type's values.
MethodTable* requireBoxable(TypeHandle handle) {
  MethodTable* type = requireConcrete(handle, ErrorKind::Argument, ErrorKind::MemberAccess);
  if (type->isByRefLike()) raise(ErrorKind::NotSupported, "Cannot create boxed ByRef-like values.");
  return type->isNullable() ? type->nullableValueType() : type;
}

// Those that the constructors would have triggered.
void runPreciseInitializers(MethodTable* type) {
  for (; type != nullptr; type = type->parent()) {
    if (type->hasClassInitializer() && !type->isBeforeFieldInit())
      runTypeInitializer(type, TriggerKind::Reflection, nullptr);
  }
}

void getActivationInfo(ObjectHandleOnStack runtimeType, const void** allocate, MethodTable** allocated,
                       const void** constructObject, const void** constructValue, Bool32* isPublic) {
  MethodTable* type =
      requireConcrete(typeOfTypeObject(runtimeType.get()), ErrorKind::MissingMethod, ErrorKind::MissingMethod);
  MethodDesc* constructor = type->defaultConstructor();
  if (constructor == nullptr && !type->isValueType())
    raise(ErrorKind::MissingMethod, "No parameterless constructor defined.");

  *allocate = type->isNullable() ? nullptr : allocator();
  *allocated = type;
  *isPublic = constructor == nullptr ||
              (constructor->attributes() & metadata::MemberAccess::kMask) == metadata::MemberAccess::kPublic;
  *constructObject = constructor != nullptr ? entryPointOf(callTargetFor(constructor)) : nullptr;
  *constructValue = constructor != nullptr && type->isValueType() ? entryPointOf(constructor) : nullptr;
}

void getUninitializedObjectInfo(QCallTypeHandle type, const void** allocate, MethodTable** allocated) {
  *allocated = requireBoxable(type.handle);
  *allocate = allocator();
  runPreciseInitializers(*allocated);
}

void getBoxInfo(QCallTypeHandle type, const void** allocate, MethodTable** allocated, u32* valueOffset,
                u32* valueSize) {
  *allocated = requireBoxable(type.handle);
  *allocate = allocator();
  *valueOffset = *allocated != type.handle ? type.handle.asMethodTable()->nullableValueOffset() : 0;
  *valueSize = (*allocated)->valueSize();
}

void createForOtherArguments(QCallTypeHandle generic, const TypeHandle* arguments, u32 count,
                             ObjectHandleOnStack result) {
  MethodTable* type = instantiate(generic.handle.asMethodTable(), Instantiation(arguments, count));
  result.set(newObject(type));
  callManaged(type->defaultConstructor(), result.get());
}

void allocateWithoutChecks(MethodTable* type, ObjectHandleOnStack result) { result.set(newObject(type)); }

void allocateInitialized(MethodTable* type, ObjectHandleOnStack result) {
  runPreciseInitializers(type);
  allocateWithoutChecks(type, result);
}

}  // namespace

HEARTH_BINDINGS(qcall<getActivationInfo>("RuntimeTypeHandle_GetActivationInfo"),
                qcall<getUninitializedObjectInfo>("ReflectionSerialization_GetCreateUninitializedObjectInfo"),
                qcall<getBoxInfo>("ReflectionInvocation_GetBoxInfo"),
                qcall<createForOtherArguments>("RuntimeTypeHandle_CreateInstanceForAnotherGenericParameter"),
                qcall<allocateInitialized>("RuntimeTypeHandle_InternalAlloc"),
                qcall<allocateWithoutChecks>("RuntimeTypeHandle_InternalAllocNoChecks"),
                method<newObject>("System.RuntimeTypeHandle", "InternalAllocNoChecks_FastPath"))

}  // namespace hearth::corelib
