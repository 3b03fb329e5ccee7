// System.Diagnostics.Debugger and System.Diagnostics.Tracing. No debugger or outside tool can attach, so these answer
// that nobody listens. EventListener works within CoreLib, and needs only providers that exist and activity ids.
#include <sys/random.h>

#include <array>
#include <utility>

#include "corelib/bindings.h"

namespace hearth::corelib {
namespace {

// CoreLib only passes the handles of providers and events back, and refuses zero.
constexpr i64 kOpaqueHandle = 1;

using Guid = std::array<u8, 16>;

enum class ActivityControl : u32 { Get = 1, Set, Create, GetAndSet, CreateAndSet };

constinit thread_local Guid currentActivity = {};

bool fillRandomly(Guid& id) { return getentropy(id.data(), id.size()) == 0; }

// Zero on success.
i32 controlActivity(ActivityControl control, Guid* id) noexcept {
  switch (control) {
    case ActivityControl::Get: *id = currentActivity; return 0;
    case ActivityControl::Set: currentActivity = *id; return 0;
    case ActivityControl::Create: return fillRandomly(*id) ? 0 : 1;
    case ActivityControl::GetAndSet: std::swap(currentActivity, *id); return 0;
    case ActivityControl::CreateAndSet: *id = currentActivity; return fillRandomly(currentActivity) ? 0 : 1;
  }
  return 1;
}

}  // namespace

// clang-format off
HEARTH_BINDINGS(
    constantQCall("DebugDebugger_Break"),
    constantQCall("DebugDebugger_IsManagedDebuggerAttached"),
    constantQCall("DebugDebugger_IsLoggingHelper"),
    constantQCall("DebugDebugger_CustomNotification"),
    constantQCall("DebugDebugger_Launch"),
    constantQCall("DebugDebugger_Log"),
    constantQCall<kOpaqueHandle>("EventPipeInternal_CreateProvider"),
    constantQCall<kOpaqueHandle>("EventPipeInternal_DefineEvent"),
    qcall<controlActivity>("EventPipeInternal_EventActivityIdControl"),
    constantQCall("EventPipeInternal_Enable"),
    constantQCall("EventPipeInternal_Disable"),
    constantQCall("EventPipeInternal_DeleteProvider"),
    constantQCall("EventPipeInternal_WriteEventData"),
    constantQCall("EventPipeInternal_GetProvider"),
    constantQCall("EventPipeInternal_GetSessionInfo"),
    constantQCall("EventPipeInternal_GetNextEvent"),
    constantQCall("EventPipeInternal_SignalSession"),
    constantQCall("EventPipeInternal_WaitForSessionSignal"),
    constantQCall("NativeRuntimeEventSource_LogContentionLockCreated"),
    constantQCall("NativeRuntimeEventSource_LogContentionStart"),
    constantQCall("NativeRuntimeEventSource_LogContentionStop"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkerThreadStart"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkerThreadStop"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkerThreadWait"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolMinMaxThreads"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentSample"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentAdjustment"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkerThreadAdjustmentStats"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolIODequeue"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolWorkingThreadCount"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolIOPack"),
    constantQCall("NativeRuntimeEventSource_LogWaitHandleWaitStart"),
    constantQCall("NativeRuntimeEventSource_LogWaitHandleWaitStop"),
    constantQCall("NativeRuntimeEventSource_LogThreadPoolIOEnqueue"),
    constantQCall("EventSource_GetClrConfig"),
    constantQCall("IsEventSourceLoggingEnabled"),
    constantQCall("LogEventSource"))
// clang-format on

}  // namespace hearth::corelib
