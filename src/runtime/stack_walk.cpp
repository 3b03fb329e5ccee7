#include "runtime/stack_walk.h"

#include <algorithm>
#include <utility>

#include "runtime/frames.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

bool isStub(const MethodDesc* method) {
  switch (method->kind()) {
    case MethodKind::Il:
    case MethodKind::PInvoke:
    case MethodKind::InternalCall: return false;
    case MethodKind::Runtime:
    case MethodKind::ArrayAccessor:
    case MethodKind::Unboxing: return true;
    case MethodKind::Dynamic: return method->bodySource() == nullptr || method->name().starts_with("IL_STUB_");
  }
  __builtin_unreachable();
}

// Whether the method only passes on a call that its caller asked reflection for.
bool isReflectiveCall(const MethodDesc* method) {
  static constexpr std::string_view kInvokers[] = {"Activator",           "ConstructorInfo",
                                                   "ConstructorInvoker",  "Delegate",
                                                   "DynamicMethod",       "MethodBase",
                                                   "MethodBaseInvoker",   "MethodInvoker",
                                                   "PropertyInfo",        "RuntimeConstructorInfo",
                                                   "RuntimeMethodInfo",   "RuntimeMethodHandle",
                                                   "RuntimePropertyInfo", "RuntimeType",
                                                   "ActivatorCache",      "Type"};
  if (method->kind() == MethodKind::Dynamic) return method->name().starts_with("InvokeStub_");
  return method->owner()->isCoreLib() && std::ranges::count(kInvokers, method->owner()->name()) != 0;
}

}  // namespace

void appendFramesAt(const void* returnAddress, std::vector<StackFrame>& frames) {
  const u8* pc = static_cast<const u8*>(returnAddress) - 1;
  const CodeInfo* code = findCode(pc);
  if (code == nullptr || code->method() == nullptr) return;
  const u32 nativeOffset = pc + 1 - code->start();
  for (Site site = code->siteAt(pc);; site = code->callerOf(site)) {
    if (!isStub(site.method)) frames.push_back({site.method, site.ilOffset, nativeOffset});
    if (site.caller == kNone) return;
  }
}

std::vector<StackFrame> captureStack(size_t limit) {
  return captureStack(FrameCursor(__builtin_frame_address(0)), limit);
}

std::vector<StackFrame> captureStack(FrameCursor cursor, size_t limit) {
  std::vector<StackFrame> frames;
  while (frames.size() < limit && cursor.next()) {
    if (!cursor.isTakenOver()) appendFramesAt(cursor.returnAddress(), frames);
  }
  if (frames.size() > limit) frames.resize(limit);
  return frames;
}

std::string formatStack(const std::vector<StackFrame>& frames) {
  std::string text;
  for (const StackFrame& frame : frames) text += "   at " + methodName(frame.method) + "\n";
  return text;
}

MethodDesc* methodFor(const StackCrawlMark* mark) {
  FrameCursor cursor(__builtin_frame_address(0));
  do {
    if (!cursor.next()) return nullptr;
  } while (cursor.framePointer() < reinterpret_cast<const u8*>(mark));
  // A method that holds a mark is never inlined.
  if (*mark == StackCrawlMark::LookForMe) return cursor.code().method();

  bool skipsOne = *mark == StackCrawlMark::LookForMyCallersCaller;
  std::vector<StackFrame> frames;
  while (cursor.next()) {
    frames.clear();
    if (!cursor.isTakenOver()) appendFramesAt(cursor.returnAddress(), frames);
    for (const StackFrame& frame : frames) {
      if (!isReflectiveCall(frame.method) && !std::exchange(skipsOne, false)) return frame.method;
    }
  }
  return nullptr;
}

}  // namespace hearth
