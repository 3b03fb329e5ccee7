// Calls from managed code to native code.
#pragma once

#include "support/integers.h"

namespace hearth {
class MethodDesc;
class MethodTable;
namespace stubs {
class IlBuilder;
}
}  // namespace hearth

namespace hearth::interop {

void emitPInvoke(stubs::IlBuilder& il, MethodDesc* method);

// The `code` of this type's delegates to native functions.
MethodDesc* nativeCallStub(MethodTable* delegateType);

// Marshal.GetLastPInvokeError.
inline constinit thread_local i32 lastPInvokeError = 0;

}  // namespace hearth::interop
