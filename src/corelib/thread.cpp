// System.Threading.Thread. A managed Thread holds a reference to its native one until it is finalized, and a running
// thread keeps its managed object alive.
#include "runtime/thread.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "corelib/bindings.h"
#include "corelib/blocking_call.h"
#include "corelib/qcall.h"
#include "gc/mutator.h"
#include "runtime/allocation.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/shutdown.h"
#include "support/error.h"
#include "support/text.h"
#include "types/core_types.h"

namespace hearth::corelib {
namespace {

constexpr i32 kLowestPriority = 0;
constexpr i32 kNormalPriority = 2;
constexpr i32 kHighestPriority = 4;

// How far SpinWait's back-off grows before it yields, in iterations of Thread.SpinWait.
constexpr i32 kMaxSpinIterations = 8;

constinit NamedField<Thread*> nativeThread("_DONT_USE_InternalThread");
constinit NamedField<i32> managedThreadId("_managedThreadId");
constinit NamedField<i32> priorityField("_priority");
constinit NamedField<bool> isDead("_isDead");

constinit CoreLibMethod startCallback{"System.Threading.Thread", "StartCallback"};

void link(Object* object, Thread* thread) {
  nativeThread.set(object, thread);
  managedThreadId.set(object, i32(thread->id()));
  priorityField.set(object, thread->kind() == ThreadKind::Finalizer ? kHighestPriority : kNormalPriority);
  thread->setManagedObject(object, [](Object* ended) { isDead.set(ended, true); });
}

Thread* threadOf(Object* object) {
  Thread* thread = nativeThread.get(object);
  if (thread == nullptr) raise(ErrorKind::ThreadState, "The handle is invalid.");
  return thread;
}

void initialize(ObjectHandleOnStack object) { link(object.get(), Thread::create()); }

void finalize(Object* object) {
  if (Thread* thread = std::exchange(*nativeThread.address(object), nullptr)) thread->release();
}

void getCurrentThread(ObjectHandleOnStack result) {
  Thread* thread = Thread::current();
  if (thread->managedObject() == nullptr) {
    Object* object = newObject(coreType(CoreType::Thread));
    thread->retain();
    link(object, thread);
  }
  result.set(thread->managedObject());
}

void setName(Thread* thread, const char16_t* name, i32 length) { thread->setName(toUtf8({name, size_t(length)})); }

// The name has been passed on already. Priorities have no effect under Linux's default scheduling policy.
void start(Thread* thread, i32 stackSize, i32 /*priority*/, Bool32 /*isThreadPool*/, const char16_t* /*name*/) {
  MethodDesc* callback = startCallback.get();
  thread->start([=] { callManagedRoot(callback, thread->managedObject()); }, size_t(stackSize));
}

void setPriority(ObjectHandleOnStack object, i32 priority) {
  if (isDead.get(object.get())) raise(ErrorKind::ThreadState, "Thread is dead; priority cannot be accessed.");
  priorityField.set(object.get(), priority);
  if (priority < kLowestPriority || priority > kHighestPriority) {
    raise(ErrorKind::ArgumentOutOfRange, "Value of flags is invalid.");
  }
}

Bool32 join(ObjectHandleOnStack object, i32 milliseconds) { return threadOf(object.get())->join(milliseconds); }

Bool32 yield() noexcept {
  gc::SafeRegion region;
  return sched_yield() == 0;
}

void abortThread(Thread* /*thread*/) {
  raise(ErrorKind::PlatformNotSupported, "Hearth cannot abort a thread, as ControlledExecution.Run asks it to.");
}

constexpr const char* kThread = "System.Threading.Thread";
constexpr const char* kEnvironment = "System.Environment";

}  // namespace

HEARTH_BINDINGS(
    qcall<initialize>("ThreadNative_Initialize"), method<finalize>(kThread, "InternalFinalize"),
    qcall<getCurrentThread>("ThreadNative_GetCurrentThread"), qcall<start>("ThreadNative_Start"),
    qcall<blocking<join>>("ThreadNative_Join"), qcall<setName>("ThreadNative_InformThreadNameChange"),
    qcall<setPriority>("ThreadNative_SetPriority"), qcall<blocking<Thread::sleep>>("ThreadNative_Sleep"),
    qcall<yield>("ThreadNative_YieldThread"),
    qcall<[](i32 iterations) noexcept { Thread::spin(u32(std::max(iterations, 0))); }>("ThreadNative_SpinWait"),
    constantMethod<kMaxSpinIterations>(kThread, "get_OptimalMaxSpinWaitsPerSpinIteration"),
    qcall<[](Thread* thread) noexcept { thread->interrupt(); }>("ThreadNative_Interrupt"),
    qcall<[](Thread* thread) noexcept { return thread->managedState(); }>("ThreadNative_GetThreadState"),
    qcall<[](Thread* thread) noexcept { return Bool32(thread->isBackground()); }>("ThreadNative_GetIsBackground"),
    qcall<[](Thread* thread, Bool32 value) { thread->setBackground(value); }>("ThreadNative_SetIsBackground"),
    qcall<[]() noexcept { return Thread::current()->systemId(); }>("ThreadNative_GetCurrentOSThreadId"),
    method<[]() noexcept { return gc::stopRequested != 0; }>(kThread, "CatchAtSafePoint"),
    qcall<gc::poll>("ThreadNative_PollGC"), qcall<abortThread>("ThreadNative_Abort"),
    constantQCall("ThreadNative_ResetAbort"),
    method<[]() noexcept { return Thread::hasSufficientStack(); }>("System.Runtime.CompilerServices.RuntimeHelpers",
                                                                   "TryEnsureSufficientExecutionStack"),
    method<[]() noexcept { return currentThread.id; }>(kEnvironment, "get_CurrentManagedThreadId"),
    method<exitCode>(kEnvironment, "get_ExitCode"), method<setExitCode>(kEnvironment, "set_ExitCode"),
    qcall<[](i32 code) { exitProcess(code); }>("Environment_Exit"))

}  // namespace hearth::corelib
