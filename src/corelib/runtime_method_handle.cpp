// System.RuntimeMethodHandle, apart from invocation and dynamic methods. A handle is an exact MethodDesc, and never an
// unboxing form.
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/entry_points.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"
#include "types/type_names.h"

namespace hearth::corelib {
namespace {

constexpr const char* kClass = "System.RuntimeMethodHandle";
// Many calls have a managed overload that takes an IRuntimeMethodInfo.
constexpr const char* kByHandle = "RuntimeMethodHandleInternal";

u32 getAttributes(MethodDesc* method) noexcept { return method->attributes(); }
u32 getImplAttributes(Object* methodInfo) { return methodHandleOf(methodInfo)->implAttributes(); }
MethodTable* getOwner(MethodDesc* method) noexcept { return method->owner(); }
u32 getSlot(MethodDesc* method) noexcept { return method->slot(); }
u32 getToken(MethodDesc* method) noexcept { return method->token(); }
const char* getName(MethodDesc* method) noexcept { return method->name().data(); }
bool isDynamic(MethodDesc* method) noexcept { return method->kind() == MethodKind::Dynamic; }
bool isConstructor(MethodDesc* method) noexcept { return method->isConstructor() || method->name() == ".cctor"; }
bool isGeneric(MethodDesc* method) noexcept { return method->isGeneric(); }
bool isGenericDefinition(MethodDesc* method) noexcept { return method->isGenericDefinition(); }
u32 countGenericParameters(MethodDesc* method) noexcept { return static_cast<u32>(method->instantiation().size()); }
Bool32 isCollectible(MethodDesc* method) noexcept { return method->loadContext().isCollectible(); }

bool isTypicalDefinition(Object* methodInfo) {
  const MethodDesc* method = methodHandleOf(methodInfo);
  return method->typicalDefinition() == method;
}

void getTypicalDefinition(MethodDesc* method, ObjectHandleOnStack result) {
  result.set(methodInfoStub(method->typicalDefinition()));
}

// `result` arrives holding the method itself.
void getGenericDefinition(MethodDesc* method, ObjectHandleOnStack result) {
  if (method->genericDefinition() != method) result.set(methodInfoStub(method->genericDefinition()));
}

void getInstantiation(MethodDesc* method, ObjectHandleOnStack result, Bool32 asRuntimeTypes) {
  if (method->isGeneric())
    result.set(typeArray(method->instantiation(), asRuntimeTypes ? CoreType::RuntimeType : CoreType::Type));
}

void formatInstantiation(MethodDesc* method, u32 flags, StringHandleOnStack result) {
  constexpr u32 kNamespace = 0x1, kFullInstantiation = 0x2;
  const NameFormat format{.withNamespace = (flags & kNamespace) != 0,
                          .qualifyArguments = (flags & kFullInstantiation) != 0};
  std::string text;
  for (const TypeHandle argument : method->instantiation())
    text += (text.empty() ? "[" : ",") + typeName(argument, format);
  result.set(newString(text + "]"));
}

// The method as `type` has it, without its own type arguments.
MethodDesc* definitionOn(MethodDesc* method, TypeHandle type) {
  if (type == method->owner()) return method->genericDefinition();
  MethodDesc* moved = type.isTypeDesc() ? nullptr : sameMethodOn(type.asMethodTable(), method);
  if (moved == nullptr) raise(ErrorKind::Argument, "Invalid handle.");
  return moved;
}

MethodDesc* getDefinitionOn(MethodDesc* method, Object* type) { return definitionOn(method, typeOfTypeObject(type)); }

// Null sends CoreLib to `makeExact`.
MethodDesc* keepIfExact(MethodDesc* method, Object* type) noexcept {
  return typeOfTypeObject(type) == method->owner() ? method : nullptr;
}

MethodDesc* makeExact(MethodDesc* method, QCallTypeHandle type, ObjectHandleOnStack instantiation) {
  MethodDesc* definition = definitionOn(method, type.handle);
  const std::vector<TypeHandle> arguments = typeHandlesOf(instantiation.get<Array>());
  if (!arguments.empty()) return instantiate(definition, arguments);
  return method->genericDefinition() == method ? definition : instantiate(definition, method->instantiation());
}

// As on dotnet, the pointer to a virtual method of a struct takes a box.
const void* getFunctionPointer(MethodDesc* method) {
  if (method->isOpen()) {
    raise(ErrorKind::InvalidOperation,
          "Could not execute the method because either the method itself or the containing type is not fully "
          "instantiated.");
  }
  const bool takesBox = method->isVirtual() && !method->isStatic() && method->owner()->isValueType();
  return entryPointOf(takesBox ? method->unboxingForm() : method);
}

MethodDesc* getCurrentMethod(StackCrawlMarkHandle mark) {
  MethodDesc* method = methodFor(mark);
  return method == nullptr || isDynamic(method) ? method : method->typicalDefinition();
}

}  // namespace

HEARTH_BINDINGS(method<getAttributes>(kClass, "GetAttributes", kByHandle),
                method<getImplAttributes>(kClass, "GetImplAttributes"), method<getOwner>(kClass, "GetMethodTable"),
                method<getSlot>(kClass, "GetSlot", kByHandle), method<getToken>(kClass, "GetMethodDef", kByHandle),
                method<getName>(kClass, "GetUtf8NameInternal"), method<isDynamic>(kClass, "IsDynamicMethod", kByHandle),
                method<isConstructor>(kClass, "IsConstructor", kByHandle),
                method<isGeneric>(kClass, "HasMethodInstantiation", kByHandle),
                method<isGenericDefinition>(kClass, "IsGenericMethodDefinition", kByHandle),
                method<countGenericParameters>(kClass, "GetGenericParameterCount", kByHandle),
                qcall<isCollectible>("RuntimeMethodHandle_GetIsCollectible"),
                method<contextObjectAt>(kClass, "GetLoaderAllocatorInternal"),
                method<isTypicalDefinition>(kClass, "IsTypicalMethodDefinition"),
                qcall<getTypicalDefinition>("RuntimeMethodHandle_GetTypicalMethodDefinition"),
                qcall<getGenericDefinition>("RuntimeMethodHandle_StripMethodInstantiation"),
                qcall<getInstantiation>("RuntimeMethodHandle_GetMethodInstantiation"),
                qcall<formatInstantiation>("RuntimeMethodHandle_ConstructInstantiation"),
                method<getDefinitionOn>(kClass, "GetMethodFromCanonical"),
                method<keepIfExact>(kClass, "GetStubIfNeededInternal"),
                qcall<makeExact>("RuntimeMethodHandle_GetStubIfNeededSlow"),
                qcall<getFunctionPointer>("RuntimeMethodHandle_GetFunctionPointer"),
                qcall<getCurrentMethod>("MethodBase_GetCurrentMethod"))

}  // namespace hearth::corelib
