// RuntimeTypeHandle: what a type is, and the types that can be made from it.
#include <algorithm>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "gc/handles.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/constraints.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_desc.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

using metadata::TypeFlags;

constexpr const char* kClass = "System.RuntimeTypeHandle";

void getRuntimeType(TypeHandle type, ObjectHandleOnStack result) { result.set(typeObject(type)); }

Object* getAssemblyIfExists(Object* type) noexcept {
  return typeOfTypeObject(type).module()->assembly()->managedObject;
}

Object* getModuleIfExists(Object* type) noexcept { return typeOfTypeObject(type).module()->managedObject; }

void getAssembly(ObjectHandleOnStack type, ObjectHandleOnStack result) {
  result.set(assemblyObject(typeOfTypeObject(type.get()).module()->assembly()));
}

void getModule(ObjectHandleOnStack type, ObjectHandleOnStack result) {
  result.set(moduleObject(typeOfTypeObject(type.get()).module()));
}

u32 getAttributes(Object* type) noexcept {
  const MethodTable* table = typeOfTypeObject(type).asMethodTable();
  return table != nullptr ? table->attributes() : TypeFlags::kPublic;
}

u32 getToken(Object* runtimeType) noexcept {
  const TypeHandle type = typeOfTypeObject(runtimeType);
  if (type.isGenericParameter()) return type.asTypeDesc()->token();
  return type.isTypeDesc() ? metadata::makeToken(metadata::Table::TypeDef, 0) : type.asMethodTable()->token();
}

TypeHandle getElementType(TypeHandle type) noexcept { return type.element(); }

u32 getArrayRank(Object* type) noexcept { return typeOfTypeObject(type).asMethodTable()->rank(); }

bool haveSameClass(Object* left, Object* right) noexcept {
  const MethodTable* first = typeOfTypeObject(left).asMethodTable();
  const MethodTable* second = typeOfTypeObject(right).asMethodTable();
  return first != nullptr && second != nullptr && &first->eeClass() == &second->eeClass();
}

const char* getUtf8Name(MethodTable* type) noexcept { return type->name().data(); }

void constructName(QCallTypeHandle type, u32 flags, StringHandleOnStack result) {
  constexpr u32 kNamespace = 1, kFullInstantiation = 2, kAssembly = 4;
  const NameFormat format{(flags & kNamespace) != 0, (flags & kFullInstantiation) != 0, (flags & kAssembly) != 0};
  result.set(newString(typeName(type.handle, format)));
}

bool isVisibleOutsideAssembly(TypeHandle type) {
  if (const TypeHandle element = type.element()) return isVisibleOutsideAssembly(element);
  if (type.isFunctionPointer()) {
    const MethodSignature& signature = type.asTypeDesc()->signature();
    return isVisibleOutsideAssembly(signature.returnType) &&
           std::ranges::all_of(signature.parameters, isVisibleOutsideAssembly);
  }
  if (type.isGenericParameter()) return true;
  const MethodTable* outermost = type.asMethodTable();
  while (outermost != nullptr && (outermost->attributes() & TypeFlags::kVisibilityMask) == TypeFlags::kNestedPublic) {
    outermost = outermost->enclosingType();
  }
  return outermost != nullptr && (outermost->attributes() & TypeFlags::kVisibilityMask) == TypeFlags::kPublic &&
         std::ranges::all_of(type.asMethodTable()->instantiation(), isVisibleOutsideAssembly);
}

Bool32 isVisible(QCallTypeHandle type) { return isVisibleOutsideAssembly(type.handle); }

Bool32 isCollectible(QCallTypeHandle type) noexcept { return type.handle.loadContext().isCollectible(); }

// CoreLib has a shared empty array for when the result is left alone.
void setUnlessEmpty(ObjectHandleOnStack result, Instantiation types, CoreType element = CoreType::Type) {
  if (!types.empty()) result.set(typeArray(types, element));
}

void getInterfaces(MethodTable* type, ObjectHandleOnStack result) {
  const auto interfaces = type->interfaces();
  setUnlessEmpty(result, std::vector<TypeHandle>(interfaces.begin(), interfaces.end()));
}

TypeHandle getEnclosingType(TypeHandle type) { return type.asMethodTable()->enclosingType(); }

void getFunctionPointerTypes(QCallTypeHandle type, ObjectHandleOnStack result) {
  if (!type.handle.isFunctionPointer()) raise(ErrorKind::Argument, "Invalid handle.");
  const MethodSignature& signature = type.handle.asTypeDesc()->signature();
  std::vector<TypeHandle> types{signature.returnType};
  types.insert(types.end(), signature.parameters.begin(), signature.parameters.end());
  setUnlessEmpty(result, types);
}

bool isUnmanagedFunctionPointer(Object* runtimeType) noexcept {
  const TypeHandle type = typeOfTypeObject(runtimeType);
  return type.isFunctionPointer() && type.asTypeDesc()->signature().isUnmanaged();
}

bool isGenericParameter(Object* type) noexcept { return typeOfTypeObject(type).isGenericParameter(); }

bool isOpen(Object* type) noexcept { return typeOfTypeObject(type).isOpen(); }

u32 getParameterIndex(Object* type) noexcept { return typeOfTypeObject(type).asTypeDesc()->index(); }

TypeHandle getParameterOwnerType(TypeHandle parameter) { return parameter.asTypeDesc()->declaringType(); }

void getParameterOwnerMethod(QCallTypeHandle parameter, ObjectHandleOnStack result) {
  if (MethodDesc* owner = parameter.handle.asTypeDesc()->declaringMethod()) result.set(methodInfoStub(owner));
}

void getConstraints(QCallTypeHandle parameter, ObjectHandleOnStack result) {
  if (!parameter.handle.isGenericParameter()) raise(ErrorKind::Argument, "Invalid handle.");
  setUnlessEmpty(result, parameter.handle.asTypeDesc()->constraints());
}

Instantiation instantiationOf(TypeHandle type) {
  return type && !type.isTypeDesc() ? type.asMethodTable()->instantiation() : Instantiation();
}

Bool32 satisfies(QCallTypeHandle parameter, QCallTypeHandle type, MethodDesc* method, QCallTypeHandle argument) {
  const GenericContext context{instantiationOf(type.handle),
                               method != nullptr ? method->instantiation() : Instantiation()};
  const TypeDesc* desc = parameter.handle.asTypeDesc();
  const GenericContext own = desc->ownContext();
  return satisfiesConstraints(desc, argument.handle,
                              {context.typeArguments.empty() ? own.typeArguments : context.typeArguments,
                               context.methodArguments.empty() ? own.methodArguments : context.methodArguments});
}

void getInstantiation(QCallTypeHandle type, ObjectHandleOnStack result, Bool32 asRuntimeTypes) {
  setUnlessEmpty(result, instantiationOf(type.handle), asRuntimeTypes ? CoreType::RuntimeType : CoreType::Type);
}

void getGenericDefinition(QCallTypeHandle type, ObjectHandleOnStack result) {
  result.set(typeObject(type.handle.asMethodTable()->genericDefinition()));
}

void makeGeneric(QCallTypeHandle type, const TypeHandle* arguments, u32 count, ObjectHandleOnStack result) {
  result.set(typeObject(instantiate(type.handle.asMethodTable(), {arguments, count})));
}

void makeArray(QCallTypeHandle element, u32 rank, ObjectHandleOnStack result) {
  result.set(typeObject(mdArrayOf(element.handle, rank)));
}

template <auto kFactory>
void makeFromElement(QCallTypeHandle element, ObjectHandleOnStack result) {
  result.set(typeObject(kFactory(element.handle)));
}

gc::Handle newTypeHandleSlot(QCallTypeHandle type, u32 kind) {
  return freeWithContext(type.handle.loadContext(), gc::newHandle(static_cast<gc::HandleKind>(kind), nullptr));
}

gc::Handle freeTypeHandleSlot(QCallTypeHandle type, gc::Handle handle) noexcept {
  if (!type.handle.loadContext().isCollectible()) gc::freeHandle(handle);
  return nullptr;
}

void registerDependency(QCallTypeHandle type, QCallAssembly assembly) {
  if (type.handle.loadContext().isCollectible() &&
      (assembly.handle == nullptr || !assembly.handle->loadContext().isCollectible())) {
    raise(ErrorKind::NotSupported, "A non-collectible assembly may not reference a collectible assembly.");
  }
  if (assembly.handle != nullptr) assembly.handle->loadContext().dependOn(type.handle.loadContext());
}

}  // namespace

HEARTH_BINDINGS(
    qcall<getRuntimeType>("RuntimeTypeHandle_GetRuntimeTypeFromHandleSlow"),
    method<getAssemblyIfExists>(kClass, "GetAssemblyIfExists"), method<getModuleIfExists>(kClass, "GetModuleIfExists"),
    qcall<getAssembly>("RuntimeTypeHandle_GetAssemblySlow"), qcall<getModule>("RuntimeTypeHandle_GetModuleSlow"),
    method<getAttributes>(kClass, "GetAttributes"), method<getToken>(kClass, "GetToken"),
    method<getElementType>(kClass, "GetElementTypeHandle"), method<getArrayRank>(kClass, "GetArrayRank"),
    method<haveSameClass>(kClass, "CompareCanonicalHandles"), method<getUtf8Name>(kClass, "GetUtf8NameInternal"),
    qcall<constructName>("RuntimeTypeHandle_ConstructName"), qcall<isVisible>("RuntimeTypeHandle_IsVisible"),
    qcall<isCollectible>("RuntimeTypeHandle_IsCollectible"), qcall<getInterfaces>("RuntimeTypeHandle_GetInterfaces"),
    qcall<getEnclosingType>("RuntimeTypeHandle_GetDeclaringTypeHandle"),
    qcall<getFunctionPointerTypes>("RuntimeTypeHandle_GetArgumentTypesFromFunctionPointer"),
    method<isUnmanagedFunctionPointer>(kClass, "IsUnmanagedFunctionPointer"),
    method<isGenericParameter>(kClass, "IsGenericVariable"),
    method<isOpen>(kClass, "ContainsGenericVariables", "RuntimeType"),
    method<getParameterIndex>(kClass, "GetGenericVariableIndex", "RuntimeType"),
    qcall<getParameterOwnerType>("RuntimeTypeHandle_GetDeclaringTypeHandleForGenericVariable"),
    qcall<getParameterOwnerMethod>("RuntimeTypeHandle_GetDeclaringMethodForGenericParameter"),
    qcall<getConstraints>("RuntimeTypeHandle_GetConstraints"),
    qcall<satisfies>("RuntimeTypeHandle_SatisfiesConstraints"),
    qcall<getInstantiation>("RuntimeTypeHandle_GetInstantiation"),
    qcall<getGenericDefinition>("RuntimeTypeHandle_GetGenericTypeDefinition"),
    qcall<makeGeneric>("RuntimeTypeHandle_Instantiate"), qcall<makeArray>("RuntimeTypeHandle_MakeArray"),
    qcall<makeFromElement<arrayOf>>("RuntimeTypeHandle_MakeSZArray"),
    qcall<makeFromElement<byrefTo>>("RuntimeTypeHandle_MakeByRef"),
    qcall<makeFromElement<pointerTo>>("RuntimeTypeHandle_MakePointer"),
    qcall<newTypeHandleSlot>("QCall_GetGCHandleForTypeHandle"),
    qcall<freeTypeHandleSlot>("QCall_FreeGCHandleForTypeHandle"),
    qcall<registerDependency>("RuntimeTypeHandle_RegisterCollectibleTypeDependency"))

}  // namespace hearth::corelib
