// System.Threading.Monitor and identity hash codes. CoreLib tries an FCall first, and a QCall if that declines.
#include "runtime/monitor.h"

#include "corelib/bindings.h"
#include "corelib/blocking_call.h"
#include "corelib/qcall.h"

namespace hearth::corelib {
namespace {

enum class EnterResult : i32 { Entered = 1, UseSlowPath = 2 };
enum class ExitResult : i32 { Done = 0, UseSlowPath = 3 };

EnterResult tryEnterFast(Object* object, i32 /*milliseconds*/) noexcept {
  return monitorEnterFast(object) ? EnterResult::Entered : EnterResult::UseSlowPath;
}

ExitResult exitFast(Object* object) noexcept {
  return monitorExitFast(object) ? ExitResult::Done : ExitResult::UseSlowPath;
}

Bool32 tryEnter(ObjectHandleOnStack object, i32 milliseconds) { return monitorTryEnter(object.get(), milliseconds); }

Bool32 waitForPulse(ObjectHandleOnStack object, i32 milliseconds) { return monitorWait(object.get(), milliseconds); }

i32 tryGetHashCode(Object* object) noexcept { return object != nullptr ? existingIdentityHash(object) : 0; }

i32 getHashCode(ObjectHandleOnStack object) { return object.get() != nullptr ? identityHash(object.get()) : 0; }

constexpr const char* kMonitor = "System.Threading.Monitor";

}  // namespace

HEARTH_BINDINGS(
    method<monitorEnterFast>(kMonitor, "TryEnter_FastPath"),
    method<tryEnterFast>(kMonitor, "TryEnter_FastPath_WithTimeout"), method<exitFast>(kMonitor, "Exit_FastPath"),
    method<monitorIsEntered>(kMonitor, "IsEnteredNative"),
    qcall<blocking<[](ObjectHandleOnStack object) { monitorEnter(object.get()); }>>("Monitor_Enter_Slowpath"),
    qcall<blocking<tryEnter>>("Monitor_TryEnter_Slowpath"),
    qcall<[](ObjectHandleOnStack object, ExitResult) { monitorExit(object.get()); }>("Monitor_Exit_Slowpath"),
    qcall<blocking<waitForPulse>>("Monitor_Wait"),
    qcall<[](ObjectHandleOnStack object) { monitorPulse(object.get()); }>("Monitor_Pulse"),
    qcall<[](ObjectHandleOnStack object) { monitorPulseAll(object.get()); }>("Monitor_PulseAll"),
    qcall<monitorContentionCount>("Monitor_GetLockContentionCount"),
    method<tryGetHashCode>("System.Runtime.CompilerServices.RuntimeHelpers", "TryGetHashCode"),
    qcall<getHashCode>("ObjectNative_GetHashCodeSlow"))

}  // namespace hearth::corelib
