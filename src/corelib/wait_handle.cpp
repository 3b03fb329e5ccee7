// WaitHandle and its events, semaphores and mutexes. The calls with Win32's names leave Win32's error numbers in errno.
#include <cerrno>
#include <string>

#include "corelib/bindings.h"
#include "corelib/blocking_call.h"
#include "corelib/qcall.h"
#include "runtime/waitable.h"
#include "support/text.h"

namespace hearth::corelib {
namespace {

constexpr u32 kManualResetFlag = 1;
constexpr u32 kInitiallySetFlag = 2;

Bool32 report(Win32Error error) {
  errno = int(error);
  return error == Win32Error::None;
}

WaitableHandle report(WaitableHandle handle, Win32Error error = Win32Error::None) {
  report(error);
  return handle;
}

template <Win32Error (*kOperation)(WaitableHandle)>
Bool32 reported(WaitableHandle handle) {
  return report(kOperation(handle));
}

// CoreLib refuses names for events and semaphores, and checks the counts.
WaitableHandle newEvent(void* /*security*/, const char16_t* /*name*/, u32 flags, u32 /*access*/) {
  return report(createEvent((flags & kManualResetFlag) != 0, (flags & kInitiallySetFlag) != 0));
}

WaitableHandle newSemaphore(void* /*security*/, i32 count, i32 maximum, const char16_t* /*name*/, u32 /*flags*/,
                            u32 /*access*/) {
  return report(createSemaphore(count, maximum));
}

Bool32 post(WaitableHandle handle, i32 count, i32* previousCount) {
  return report(releaseSemaphore(handle, count, previousCount));
}

// `details` is for a text about the system calls that failed.
WaitableHandle report(OpenedMutex mutex, char* details, u32 detailsSize) {
  if (detailsSize != 0) *details = '\0';
  return report(mutex.handle, mutex.error);
}

WaitableHandle newMutex(Bool32 owned, const char16_t* name, Bool32 currentUserOnly, char* details, u32 detailsSize) {
  if (name == nullptr || *name == u'\0') return report(createMutex(owned));
  const OpenedMutex mutex = createNamedMutex({toUtf8(name), currentUserOnly}, owned);
  return report(mutex, details, detailsSize);
}

WaitableHandle openMutex(const char16_t* name, Bool32 currentUserOnly, char* details, u32 detailsSize) {
  const OpenedMutex mutex = openNamedMutex({toUtf8(name), currentUserOnly});
  return report(mutex, details, detailsSize);
}

// The class library's own locks use trivial waits, which a program must not be able to disturb.
u32 waitOne(WaitableHandle handle, i32 milliseconds, Bool32 isTrivial) {
  return waitForHandles({&handle, 1}, milliseconds, {.interruptible = !isTrivial});
}

u32 waitMultiple(const WaitableHandle* handles, i32 count, Bool32 all, i32 milliseconds) {
  return waitForHandles({handles, size_t(count)}, milliseconds, {.all = all});
}

// The thread pool wakes the worker that went idle last, whose caches are warm, and lets the others time out.
u32 waitForWork(WaitableHandle handle, i32 milliseconds) {
  return waitForHandles({&handle, 1}, milliseconds, {.interruptible = false, .lastInFirstOut = true});
}

}  // namespace

HEARTH_BINDINGS(qcall<newEvent>("CreateEventExW"), qcall<reported<setEvent>>("SetEvent"),
                qcall<reported<resetEvent>>("ResetEvent"), qcall<newSemaphore>("CreateSemaphoreExW"),
                qcall<post>("ReleaseSemaphore"), qcall<newMutex>("PAL_CreateMutexW"),
                qcall<openMutex>("PAL_OpenMutexW"), qcall<reported<releaseMutex>>("ReleaseMutex"),
                qcall<reported<closeWaitable>>("CloseHandle"), qcall<blocking<waitOne>>("WaitHandle_WaitOneCore"),
                qcall<blocking<waitMultiple>>("WaitHandle_WaitMultipleIgnoringSyncContext"),
                qcall<blocking<waitForWork>>("WaitHandle_WaitOnePrioritized"),
                qcall<blocking<signalAndWait>>("WaitHandle_SignalAndWait"))

}  // namespace hearth::corelib
