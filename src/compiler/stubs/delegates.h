// Delegates are invoked as `code(target, arguments...)`. The forms that do not fit that point `target` at the delegate
// itself and `code` at a stub of its type, which finds what it needs in the other fields.
#pragma once

#include "types/object.h"

namespace hearth {

class MethodDesc;

// The fields of System.MulticastDelegate.
class Delegate : public Object {
 public:
  static constexpr i64 kNativeFunction = -1;

  Object* target;
  Object* methodInfo;
  const void* code;
  const void* auxiliaryCode;  // what an open delegate or a native function's delegate calls; otherwise null
  Object* invocationList;
  i64 invocationCount;  // or kNativeFunction, or the MethodDesc of an open virtual delegate
};

MethodDesc* invokeMethodOf(MethodTable* delegateType);

// `newobj` on a delegate type. `entry` is the result of `ldftn` or `ldvirtftn`.
void constructDelegate(Object* delegate, Object* target, const void* entry);

// What `constructDelegate` stores, for a compiler that knows the method.
struct DelegateLayout {
  MethodDesc* code = nullptr;  // its entry point goes to `code`; null if only `constructDelegate` will do
  MethodDesc* auxiliary =
      nullptr;               // if not null, its entry point goes to `auxiliaryCode`, and `target` is the delegate
  bool needsTarget = false;  // a null target is left to `constructDelegate`, which throws
};
DelegateLayout delegateLayout(MethodTable* delegateType, MethodDesc* method);

// Binding by reflection, which has checked the signatures. A closed delegate dispatches now, an open one at each call.
void bindClosedDelegate(Delegate* delegate, Object* target, MethodDesc* method);
void bindOpenDelegate(Delegate* delegate, MethodDesc* method);

// The method that a single delegate calls; Invoke for the other forms.
MethodDesc* methodOfDelegate(const Delegate* delegate);

// The `code` of open and of multicast delegates of this type.
MethodDesc* openCallStub(MethodTable* delegateType);
MethodDesc* multicastStub(MethodTable* delegateType);

}  // namespace hearth
