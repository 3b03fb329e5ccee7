#include "runtime/entry_points.h"

#include <cerrno>

#include "runtime/boundary.h"
#include "runtime/code_heap.h"
#include "runtime/code_map.h"
#include "runtime/code_provider.h"
#include "runtime/glue_x64.h"
#include "runtime/thread.h"
#include "runtime/transitions.h"
#include "types/dispatch.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth {
namespace {

MethodDesc* methodOf(CallTarget* target, Object* firstArgument) {
  if (isPlaceholder(target)) return fillSlot(firstArgument->methodTable(), slotOfPlaceholder(target));
  MethodDesc* behind = codeProvider->methodBehind(target);
  return behind != nullptr ? behind : static_cast<MethodDesc*>(target);
}

PreparedCall prepare(CallTarget* target, Object* firstArgument) {
  MethodDesc* method = methodOf(target, firstArgument);
  const void* code = method->code.load(std::memory_order_acquire);
  return {code != initialCode ? code : codeProvider->prepare(method), method};
}

// A callback reaches the prestub before its own prologue has made the transition.
bool isCalledFromNativeCode() {
  if (Thread::current() == nullptr) return true;
  gc::HeapAccessFrame access;
  gc::enterHeapAccess(&access);
  const bool wasInSafeRegion = access.interrupted != nullptr;
  gc::leaveHeapAccess(&access);
  return wasInSafeRegion;
}

}  // namespace

// A first call may come between a P/Invoke and the code that reads its errno.
PreparedCall hearthPrepareCall(CallTarget* target, Object* firstArgument) noexcept {
  const int error = errno;
  const bool isCallback = isCalledFromNativeCode();
  CallbackRecord record;
  if (isCallback) enterManaged(&record);
  const PreparedCall call = callAtBoundary<prepare>(target, firstArgument);
  if (isCallback) leaveManaged(&record);
  errno = error;
  return call;
}

const void* entryPointOf(MethodDesc* method) {
  const void* thunk = method->entryThunk.load(std::memory_order_acquire);
  return thunk != nullptr ? thunk : installEntryThunk(method);
}

MethodDesc* methodAt(const void* entryPoint) {
  const CodeInfo* code = findCode(entryPoint);
  if (code == nullptr || code->method() != nullptr) return nullptr;
  return static_cast<MethodDesc*>(targetOfEntryThunk(static_cast<const u8*>(entryPoint)));
}

void installPrestub() { initialCode = reinterpret_cast<const void*>(&hearthPrestub); }

}  // namespace hearth
