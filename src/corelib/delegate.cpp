// System.Delegate and System.MulticastDelegate.
#include "compiler/stubs/delegates.h"
#include "corelib/bindings.h"
#include "corelib/name_case.h"
#include "corelib/qcall.h"
#include "corelib/reflection_values.h"
#include "runtime/entry_points.h"
#include "types/casting.h"
#include "types/method_desc.h"
#include "types/type_loader.h"

namespace hearth::corelib {
namespace {

// System.DelegateBindingFlags.
constexpr u32 kStaticOnly = 0x1;
constexpr u32 kInstanceOnly = 0x2;
constexpr u32 kOpenOnly = 0x4;
constexpr u32 kClosedOnly = 0x8;
constexpr u32 kNeverCloseOverNull = 0x10;
constexpr u32 kIgnoreCase = 0x20;
constexpr u32 kRelaxed = 0x40;

bool isEnum(TypeHandle type) { return type.isValueType() && type.asMethodTable()->isEnum(); }

// Whether a value can be passed on with no conversion.
bool fits(TypeHandle from, TypeHandle to, u32 flags) {
  if (from == to) return true;
  if (from.isReferenceType() && to.isReferenceType()) return (flags & kRelaxed) != 0 && canCastTo(from, to);
  return (isEnum(from) || isEnum(to)) && from.elementType() == to.elementType();
}

bool canCloseOver(Object* target, MethodDesc* method, u32 flags) {
  if ((flags & kOpenOnly) != 0 || (target == nullptr && (flags & kNeverCloseOverNull) != 0)) return false;
  const TypeHandle first = method->isStatic() ? method->signature().parameters[0] : method->owner();
  // No box holds a Nullable.
  if (method->isStatic() ? !first.isReferenceType() : method->owner()->isNullable()) return false;
  return target == nullptr || isInstanceOf(target->methodTable(), first);
}

bool canStayOpen(Object* target, MethodDesc* method, const MethodSignature& invoke, u32 flags) {
  if ((flags & kClosedOnly) != 0 || target != nullptr) return false;
  MethodTable* owner = method->owner();
  return method->isStatic() || fits(invoke.parameters[0], owner->isValueType() ? byrefTo(owner) : owner, flags);
}

// Binds the delegate if the signatures allow it. The counts of parameters decide between open and closed.
bool tryBind(Delegate* delegate, Object* target, MethodDesc* method, u32 flags) {
  if (method->isOpen() || (flags & (method->isStatic() ? kInstanceOnly : kStaticOnly)) != 0) return false;
  const MethodSignature& invoke = invokeMethodOf(delegate->methodTable())->signature();
  const size_t needed = method->parameterCount() + (method->isStatic() ? 0 : 1);
  const bool isClosed = needed == invoke.parameters.size() + 1;
  if (!isClosed && needed != invoke.parameters.size()) return false;
  if (!(isClosed ? canCloseOver(target, method, flags) : canStayOpen(target, method, invoke, flags))) return false;

  const MethodSignature& callee = method->signature();
  for (auto given = invoke.parameters.rbegin(), taken = callee.parameters.rbegin();
       given != invoke.parameters.rend() && taken != callee.parameters.rend(); ++given, ++taken) {
    if (!fits(*given, *taken, flags)) return false;
  }
  if (!fits(callee.returnType, invoke.returnType, flags)) return false;

  isClosed ? bindClosedDelegate(delegate, target, method) : bindOpenDelegate(delegate, method);
  return true;
}

Bool32 bindToMethodInfo(OnStack<Delegate> delegate, ObjectHandleOnStack target, MethodDesc* method,
                        QCallTypeHandle /*owner*/, u32 flags) {
  return tryBind(delegate.get(), target.get(), method, flags);
}

Bool32 bindToMethodName(OnStack<Delegate> delegate, ObjectHandleOnStack target, QCallTypeHandle owner, const char* name,
                        u32 flags) {
  for (MethodTable* type = owner.handle.asMethodTable(); type != nullptr; type = type->parent()) {
    for (u32 index = 0; index < type->methodCount(); ++index) {
      MethodDesc* method = type->method(index);
      const bool isNamed =
          (flags & kIgnoreCase) != 0 ? equalsIgnoringCase(method->name(), name) : method->name() == name;
      if (isNamed && tryBind(delegate.get(), target.get(), method, flags)) return true;
    }
  }
  return false;
}

void construct(ObjectHandleOnStack delegate, ObjectHandleOnStack target, const void* entry) {
  constructDelegate(delegate.get(), target.get(), entry);
}

void findMethodHandle(OnStack<Delegate> delegate, ObjectHandleOnStack result) {
  result.set(methodInfoStub(methodOfDelegate(delegate.get())));
}

Bool32 haveSameMethod(OnStack<Delegate> left, OnStack<Delegate> right) {
  return methodOfDelegate(left.get()) == methodOfDelegate(right.get());
}

const void* multicastEntry(MethodTable* type) { return entryPointOf(multicastStub(type)); }

}  // namespace

HEARTH_BINDINGS(qcall<bindToMethodInfo>("Delegate_BindToMethodInfo"),
                qcall<bindToMethodName>("Delegate_BindToMethodName"), qcall<construct>("Delegate_Construct"),
                qcall<findMethodHandle>("Delegate_FindMethodHandle"),
                qcall<haveSameMethod>("Delegate_InternalEqualMethodHandles"),
                qcall<multicastEntry>("Delegate_GetMulticastInvokeSlow"),
                method<multicastEntry>("System.Delegate", "GetMulticastInvoke", "MethodTable*"),
                method<invokeMethodOf>("System.Delegate", "GetInvokeMethod", "MethodTable*"))

}  // namespace hearth::corelib
