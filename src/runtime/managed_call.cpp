#include "runtime/managed_call.h"

#include "runtime/casts.h"
#include "runtime/exceptions.h"
#include "runtime/frames.h"
#include "runtime/glue_x64.h"
#include "runtime/method_pattern.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

Object* enter(ManagedCall* call, const void* code, const CallTarget* target, bool catches) noexcept {
  const auto* frame = static_cast<const FrameRecord*>(__builtin_frame_address(0));
  ManagedEntry entry = {.previous = innermostEntry, .caller = *frame, .glueFrame = nullptr, .catches = catches};
  innermostEntry = &entry;
  Object* exception = hearthCallManaged(call, code, target, &entry.glueFrame);
  innermostEntry = entry.previous;
  return exception;
}

void throwIfFailed(Object* exception) {
  if (exception != nullptr) throw ManagedException(exception, ManagedException::Trace::Continue);
}

}  // namespace

void ManagedCall::run(MethodDesc* method) {
  throwIfFailed(enter(this, method->code.load(std::memory_order_acquire), method, true));
}

void ManagedCall::runCode(const void* code) { throwIfFailed(tryRunCode(code)); }

void ManagedCall::runAsRoot(MethodDesc* method) {
  enter(this, method->code.load(std::memory_order_acquire), method, false);
}

Object* ManagedCall::tryRunCode(const void* code) noexcept { return enter(this, code, nullptr, true); }

MethodDesc* CoreLibMethod::find() {
  MethodDesc* method = findByPattern(coreType(type_), name_, parameters_);
  if (method == nullptr) {
    raiseFrameworkMismatch(
        fmt::format("it has no method {}::{}({})", type_, name_, parameters_ != nullptr ? parameters_ : "..."));
  }
  method_.store(method, std::memory_order_release);
  return method;
}

MethodDesc* CoreLibMethod::implementationFor(const void* object) {
  if (object == nullptr) raise(ErrorKind::NullReference);
  return virtualTarget(static_cast<Object*>(const_cast<void*>(object)), get());
}

}  // namespace hearth
