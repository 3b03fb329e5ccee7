// Throws managed exceptions, in two passes over the innermost segment of the stack (see frames.h).
//
// The first pass leaves the stack as it is. It records the trace, runs filters, and finds the destination: a region of
// a frame, or else the entry of the segment. The second pass jumps to the landing pad of the first cleanup on the way,
// or of the destination. That drops all frames below, the dispatcher's own too. A cleanup ends by calling
// `resumeUnwind`, which starts the second pass again from there.
//
// So the whole state of a dispatch is the exception and its destination, and the running cleanup holds both. If that
// cleanup throws, the old dispatch is simply never resumed.
#include <cstdlib>
#include <utility>

#include "runtime/code_provider.h"
#include "runtime/code_support.h"
#include "runtime/code_thread_state.h"
#include "runtime/exception_events.h"
#include "runtime/exception_trace.h"
#include "runtime/exceptions.h"
#include "runtime/frames.h"
#include "runtime/glue_x64.h"
#include "runtime/managed_call.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/object.h"

namespace hearth {
namespace {

using TraceStart = TraceRecorder::Start;

constinit thread_local bool nextThrowContinuesTrace = false;
constinit std::atomic<u32> throwCount = 0;

constexpr u64 kToEntry = 0;

// A frame pointer is a multiple of 16 below 2^47, which leaves 21 bits for the region.
u64 destinationOf(const FrameCursor& frame, u32 region) {
  return reinterpret_cast<uintptr_t>(frame.framePointer()) << 17 | region;
}

// A filter that throws declines, and so does one that cannot be compiled.
bool filterAccepts(const FrameCursor& frame, const CodeInfo::HandlerRegion& region, Object* exception) {
  const void* code = region.filterCode.load(std::memory_order_acquire);
  if (code == nullptr) {
    try {
      code = codeProvider->filterCode(frame.code().method(), region.clause);
    } catch (...) {
      return false;
    }
    region.filterCode.store(code, std::memory_order_release);
  }
  ManagedCall call(exception, *reinterpret_cast<void* const*>(frame.framePointer() + frame.code().filterFrameOffset()));
  return call.tryRunCode(code) == nullptr && call.result<i32>() == 1;
}

// The region of this frame that takes the exception, or kNone.
u32 findCatcher(const FrameCursor& frame, Object* exception, TraceRecorder& trace) {
  const CodeInfo& code = frame.code();
  const CodeInfo::HandlerRange* range = code.handlersAt(frame.pc());
  if (range == nullptr) return kNone;
  for (u32 index = range->region; index != kNone; index = code.region(index).parent) {
    const CodeInfo::HandlerRegion& region = code.region(index);
    if (region.kind == RegionKind::Cleanup) continue;
    Object* seen = asSeenBy(code.method(), exception);
    if (region.kind == RegionKind::Filter) {
      trace.store();
      if (filterAccepts(frame, region, seen)) return index;
    } else if (region.catchType == nullptr ||
               (seen != nullptr && seen->methodTable()->isSubclassOf(region.catchType))) {
      return index;
    }
  }
  return kNone;
}

// The trace of a rethrown exception has the rethrowing frame already, at the place where the exception came in.
u64 firstPass(FrameCursor frame, Object* exception, TraceStart start, bool isRethrow) {
  TraceRecorder trace(exception, start);
  u64 destination = kToEntry;
  for (bool isFirst = true; destination == kToEntry && frame.nextInSegment(); isFirst = false) {
    if (!frame.isTakenOver() && !(isFirst && isRethrow)) trace.add(frame.returnAddress());
    if (isFirst && hasFirstChanceSubscribers()) {
      trace.store();
      raiseFirstChance(exception);
    }
    const u32 region = findCatcher(frame, exception, trace);
    if (region != kNone) destination = destinationOf(frame, region);
  }
  trace.store();
  return destination;
}

bool entryCatches() { return innermostEntry != nullptr && innermostEntry->catches; }

[[noreturn]] void secondPass(FrameCursor frame, Object* exception, u64 destination) {
  while (frame.nextInSegment()) {
    const CodeInfo& code = frame.code();
    const CodeInfo::HandlerRange* range = code.handlersAt(frame.pc());
    if (range == nullptr) continue;
    for (u32 region = range->region; region != kNone; region = code.region(region).parent) {
      const bool isCleanup = code.region(region).kind == RegionKind::Cleanup;
      if (!isCleanup && destinationOf(frame, region) != destination) continue;
      codeThreadState.landing = {isCleanup ? exception : asSeenBy(code.method(), exception), destination, region};
      hearthEnterLanding(code.start() + range->landing, frame.framePointer(), frame.stackPointer());
    }
  }
  HEARTH_CHECK(destination == kToEntry);
  if (!entryCatches()) std::abort();
  hearthFailManagedCall(innermostEntry->glueFrame, exception);
}

[[noreturn]] void dispatch(Object* thrown, TraceStart start, bool isRethrow) noexcept {
  Object* exception = thrown;
  if (thrown == nullptr || !thrown->methodTable()->isSubclassOf(coreType(CoreType::Exception))) [[unlikely]] {
    exception = callAtBoundary<asException>(thrown);
    isRethrow = false;
  }
  throwCount.fetch_add(1, std::memory_order_relaxed);

  const FrameCursor top(__builtin_frame_address(0));
  const u64 destination = firstPass(top, exception, start, isRethrow);
  if (destination == kToEntry && !entryCatches()) reportUnhandled(exception);
  secondPass(top, exception, destination);
}

[[noreturn]] void rethrowException(Object* exception) noexcept { dispatch(exception, TraceStart::Continue, true); }

[[noreturn]] void resumeUnwind(Object* exception, u64 destination) noexcept {
  secondPass(FrameCursor(__builtin_frame_address(0)), exception, destination);
}

}  // namespace

void throwException(Object* exception) noexcept {
  const bool continues = std::exchange(nextThrowContinuesTrace, false);
  dispatch(exception, continues ? TraceStart::AfterEarlierThrow : TraceStart::Afresh, false);
}

void detail::throwAtBoundary(Caught caught) noexcept {
  dispatch(caught.exception, caught.keepsTrace ? TraceStart::Continue : TraceStart::Afresh, false);
}

void continueTraceAtNextThrow() noexcept { nextThrowContinuesTrace = true; }

u32 thrownExceptionCount() noexcept { return throwCount.load(std::memory_order_relaxed); }

namespace routines {

constexpr Routine kThrow = HEARTH_THROWING_ROUTINE(throwException);
constexpr Routine kRethrow = HEARTH_THROWING_ROUTINE(rethrowException);
constexpr Routine kResumeUnwind = HEARTH_THROWING_ROUTINE(resumeUnwind);

}  // namespace routines
}  // namespace hearth
