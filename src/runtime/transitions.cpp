#include "runtime/transitions.h"

#include <cerrno>

#include "runtime/boundary.h"
#include "runtime/code_support.h"
#include "runtime/thread.h"

namespace hearth {

constinit thread_local ManagedEntry* innermostEntry = nullptr;

void enterManaged(CallbackRecord* record) noexcept {
  gc::enterHeapAccess(&record->access);
  FrameRecord caller = {};
  if (Thread::current() == nullptr) [[unlikely]] {
    const int error = errno;
    Thread::attachForeign();
    errno = error;
  } else if (const gc::SafeFrame* call = record->access.interrupted; call != nullptr && innermostEntry != nullptr) {
    caller = {static_cast<const FrameRecord*>(call->framePointer), static_cast<const u8*>(call->returnAddress)};
  }
  record->entry = {.previous = innermostEntry, .caller = caller, .glueFrame = nullptr, .catches = false};
  innermostEntry = &record->entry;
}

void leaveManaged(CallbackRecord* record) noexcept {
  innermostEntry = record->entry.previous;
  gc::leaveHeapAccess(&record->access);
}

namespace routines {

static_assert(sizeof(gc::SafeFrame) <= kTransitionRecordSize && sizeof(CallbackRecord) <= kTransitionRecordSize);

constexpr Routine kEnterNative = HEARTH_ROUTINE(gc::enterSafeRegion);
constexpr Routine kLeaveNative = HEARTH_ROUTINE(gc::leaveSafeRegion);
constexpr Routine kEnterManaged = HEARTH_ROUTINE(enterManaged);
constexpr Routine kLeaveManaged = HEARTH_ROUTINE(leaveManaged);

}  // namespace routines
}  // namespace hearth
