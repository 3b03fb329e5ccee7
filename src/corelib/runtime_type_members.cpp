// RuntimeTypeHandle: the methods, fields and slots of a type.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/reflection_objects.h"
#include "support/error.h"
#include "types/casting.h"
#include "types/dispatch.h"
#include "types/field_desc.h"
#include "types/method_desc.h"
#include "types/module.h"

namespace hearth::corelib {
namespace {

constexpr const char* kClass = "System.RuntimeTypeHandle";

MethodDesc* methodOrNull(MethodTable* type, u32 index) {
  return index < type->methodCount() ? type->method(index) : nullptr;
}

MethodDesc* getFirstMethod(Object* runtimeType) {
  MethodTable* type = typeOfTypeObject(runtimeType).asMethodTable();
  return type != nullptr ? methodOrNull(type, 0) : nullptr;
}

void getNextMethod(MethodDesc** method) { *method = methodOrNull((*method)->owner(), (*method)->indexInOwner() + 1); }

// Instance fields come first, and thread statics last. CoreLib reads literals from metadata itself.
Bool32 getFields(MethodTable* type, FieldDesc** buffer, u32* count) {
  const u32 capacity = *count;
  *count = 0;
  const auto groupOf = [](const FieldDesc& field) { return !field.isStatic() ? 0 : field.isThreadStatic() ? 2 : 1; };
  for (const int group : {0, 1, 2}) {
    for (FieldDesc& field : type->fields()) {
      if (groupOf(field) != group || field.isLiteral()) continue;
      if (*count < capacity) buffer[*count] = &field;
      ++*count;
    }
  }
  return *count <= capacity;
}

u32 virtualCount(TypeHandle type) noexcept {
  return type.isTypeDesc() ? 0 : type.asMethodTable()->definition().slotCount;
}

u32 getVirtualCount(Object* type) noexcept { return virtualCount(typeOfTypeObject(type)); }

// Reflection numbers them after the virtual instance methods.
std::vector<MethodDesc*> staticVirtualsOf(TypeHandle handle) {
  using metadata::MethodFlags;
  constexpr u32 kFlags = MethodFlags::kStatic | MethodFlags::kVirtual;
  std::vector<MethodDesc*> methods;
  MethodTable* type = handle.asMethodTable();
  if (type == nullptr || !type->isInterface()) return methods;
  for (u32 index = 0; index < type->methodCount(); ++index) {
    if ((type->definition().methodRow(index).flags() & kFlags) == kFlags) methods.push_back(type->method(index));
  }
  return methods;
}

u32 getVirtualAndStaticVirtualCount(QCallTypeHandle type) {
  return virtualCount(type.handle) + static_cast<u32>(staticVirtualsOf(type.handle).size());
}

MethodDesc* getMethodAt(MethodTable* type, u32 slot) {
  if (slot < virtualCount(type)) return methodInSlot(type, slot);
  const std::vector<MethodDesc*> statics = staticVirtualsOf(type);
  if (slot - virtualCount(type) >= statics.size())
    raise(ErrorKind::Argument, "Specified argument was out of the range of valid values.");
  return statics[slot - virtualCount(type)];
}

void verifyInterfaceIsImplemented(QCallTypeHandle type, QCallTypeHandle interface) {
  const auto isInterface = [](TypeHandle handle) {
    return !handle.isTypeDesc() && handle.asMethodTable()->isInterface();
  };
  if (isInterface(type.handle)) raise(ErrorKind::Argument, "'this' type cannot be an interface itself.");
  if (!isInterface(interface.handle)) raise(ErrorKind::Argument, "Type passed must be an interface.");
  if (!canCastTo(type.handle, interface.handle)) raise(ErrorKind::Argument, "Interface not found.");
}

MethodDesc* getInterfaceImplementation(QCallTypeHandle type, QCallTypeHandle /*interface*/, MethodDesc* declared) {
  MethodDesc* found = findImplementation(type.handle.asMethodTable(), declared);
  return found != nullptr ? found->genericDefinition() : nullptr;
}

}  // namespace

HEARTH_BINDINGS(method<getFirstMethod>(kClass, "GetFirstIntroducedMethod"),
                method<getNextMethod>(kClass, "GetNextIntroducedMethod"),
                qcall<getFields>("RuntimeTypeHandle_GetFields"), method<getVirtualCount>(kClass, "GetNumVirtuals"),
                qcall<getVirtualAndStaticVirtualCount>("RuntimeTypeHandle_GetNumVirtualsAndStaticVirtuals"),
                qcall<getMethodAt>("RuntimeTypeHandle_GetMethodAt"),
                qcall<verifyInterfaceIsImplemented>("RuntimeTypeHandle_VerifyInterfaceIsImplemented"),
                qcall<getInterfaceImplementation>("RuntimeTypeHandle_GetInterfaceMethodImplementation"))

}  // namespace hearth::corelib
