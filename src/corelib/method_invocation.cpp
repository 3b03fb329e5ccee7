// MethodBase.Invoke, and the type names in [UnsafeAccessorType].
#include "compiler/stubs/reflected_call.h"
#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "types/method_desc.h"

namespace hearth::corelib {
namespace {

constinit NamedField<MethodDesc*> signatureMethod("_pMethod");

void invokeMethod(ObjectHandleOnStack target, void** arguments, ObjectHandleOnStack signature, Bool32 constructs,
                  ObjectHandleOnStack result) {
  MethodDesc* method = signatureMethod.get(signature.get());
  MethodDesc* stub = constructs ? stubs::reflectedConstructionStub(method) : stubs::reflectedCallStub(method);
  result.set(callManaged<Object*>(stub, target.get(), arguments));
}

// What `!n` or `!!n` stands for in an accessor; null if there is no such parameter.
TypeHandle accessorTypeArgument(MethodDesc* accessor, Bool32 ofMethod, u32 index) noexcept {
  const Instantiation arguments = ofMethod ? accessor->instantiation() : accessor->owner()->instantiation();
  return index < arguments.size() ? arguments[index] : TypeHandle();
}

}  // namespace

HEARTH_BINDINGS(qcall<invokeMethod>("RuntimeMethodHandle_InvokeMethod"),
                qcall<accessorTypeArgument>("UnsafeAccessors_ResolveGenericParamToTypeHandle"),
                // The arguments lie in `localloc` memory, which is scanned with the rest of the stack.
                constantMethod("System.Runtime.GCFrameRegistration", "RegisterForGCReporting"),
                constantMethod("System.Runtime.GCFrameRegistration", "UnregisterForGCReporting"))

}  // namespace hearth::corelib
