#include "runtime/crash_report.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "runtime/frames.h"
#include "runtime/glue_x64.h"
#include "support/error.h"
#include "types/type_names.h"

namespace hearth {
namespace {

constexpr size_t kMaxPrintedFrames = 100;

// The native frames from the fault up to generated code, and the frame at which the managed walk starts.
struct FaultingStack {
  const u8* faultingPc;
  std::vector<const u8*> nativeFrames;
  FrameRecord firstManaged;
};

// The C++ unwinder recovers the frame pointer from libraries that do not keep one.
_Unwind_Reason_Code visitNativeFrame(_Unwind_Context* context, void* state) {
  auto& stack = *static_cast<FaultingStack*>(state);
  const auto* pc = reinterpret_cast<const u8*>(_Unwind_GetIP(context));
  const bool isInHandler = stack.nativeFrames.empty() && pc != stack.faultingPc;
  if (isInHandler) return _URC_NO_REASON;
  if (pc == nullptr || stack.nativeFrames.size() == kMaxPrintedFrames) return _URC_END_OF_STACK;
  if (findCode(pc - 1) != nullptr) {
    const uintptr_t framePointer = _Unwind_GetGR(context, SignalContext::kDwarfFramePointer);
    stack.firstManaged = {reinterpret_cast<const FrameRecord*>(framePointer), pc};
    return _URC_END_OF_STACK;
  }
  stack.nativeFrames.push_back(pc);
  return _URC_NO_REASON;
}

FaultingStack stackAt(const SignalContext& context, bool jumpedNowhere) {
  const u8* resumesAt = jumpedNowhere ? context.returnAddress() : context.pc() + 1;
  FaultingStack stack = {context.pc(), {}, {context.framePointer(), resumesAt}};
  if (jumpedNowhere) {
    if (findCode(resumesAt - 1) == nullptr) stack.nativeFrames.push_back(resumesAt);
  } else if (findCode(context.pc()) == nullptr) {
    _Unwind_Backtrace(visitNativeFrame, &stack);
  }
  return stack;
}

// The file and the offset are what addr2line takes.
std::string describeNative(const u8* pc) {
  Dl_info info = {};
  if (dladdr(pc, &info) == 0) return fmt::format("{}", static_cast<const void*>(pc));
  const std::unique_ptr<char, void (*)(void*)> demangled(
      info.dli_sname != nullptr ? abi::__cxa_demangle(info.dli_sname, nullptr, nullptr, nullptr) : nullptr, std::free);
  const char* name = demangled != nullptr ? demangled.get() : info.dli_sname;
  return fmt::format("{} {:#x} {}", info.dli_fname, pc - static_cast<const u8*>(info.dli_fbase),
                     name != nullptr ? name : "");
}

void printManagedFrames(FrameCursor cursor) {
  for (size_t count = 0; count < kMaxPrintedFrames && cursor.next(); ++count) {
    const CodeInfo& code = cursor.code();
    for (Site site = code.siteAt(cursor.pc());; site = code.callerOf(site)) {
      fmt::print(stderr, "   at {} IL_{:04x}", methodName(site.method), site.ilOffset);
      if (site.caller == kNone) break;
      fmt::print(stderr, " [inlined]\n");
    }
    fmt::print(stderr, " [{} +{:#x}]\n", code.tier() == Tier::Baseline ? "baseline" : "optimized",
               cursor.pc() - code.start());
  }
}

struct Repetition {
  size_t start = 0;
  size_t period = 0;
  size_t count = 0;
};

// Only near the top, where a runaway recursion shows.
Repetition longestRepetition(const std::vector<StackFrame>& frames) {
  Repetition best;
  for (size_t period = 1; period <= kMaxPrintedFrames; ++period) {
    for (size_t start = 0; start < kMaxPrintedFrames;) {
      size_t end = start + period;
      while (end < frames.size() && frames[end].method == frames[end - period].method) ++end;
      const size_t count = (end - start) / period;
      // A multiple of the best period covers the same frames, give or take an incomplete round.
      if (count > 1 && (count - 1) * period > best.count * best.period) best = {start, period, count};
      start = end - period + 1;
    }
  }
  return best;
}

std::string formatPart(const std::vector<StackFrame>& frames, size_t begin, size_t end) {
  const size_t shown = std::min(end - begin, kMaxPrintedFrames);
  const std::string text = formatStack({frames.data() + begin, frames.data() + begin + shown});
  return shown == end - begin ? text : fmt::format("{}   ... {} more\n", text, end - begin - shown);
}

}  // namespace

std::string formatFoldedStack(const std::vector<StackFrame>& frames) {
  const auto [start, period, count] = longestRepetition(frames);
  if (count == 0) return formatPart(frames, 0, frames.size());
  return fmt::format("{1}Repeated {2} times:\n{0}\n{3}{0}\n{4}", std::string(32, '-'), formatPart(frames, 0, start),
                     count, formatPart(frames, start, start + period),
                     formatPart(frames, start + period * count, frames.size()));
}

void reportStackOverflow(const SignalContext& context) {
  std::fputs("Stack overflow.\n", stderr);
  const FaultingStack stack = stackAt(context, false);
  // The recursion is the runtime's own, or a native library's.
  if (stack.nativeFrames.size() == kMaxPrintedFrames) {
    for (const u8* pc : std::span(stack.nativeFrames).first(10)) fmt::print(stderr, "   in {}\n", describeNative(pc));
  }
  std::fputs(formatFoldedStack(captureStack(FrameCursor(stack.firstManaged, context.stackPointer()))).c_str(), stderr);
}

void reportCrash(const siginfo_t& signal, const SignalContext& context) {
  std::fputs("Fatal error.\n", stderr);
  if (signal.si_signo == SIGSEGV && findCode(context.pc()) != nullptr) {
    std::fputs(
        "System.AccessViolationException: Attempted to read or write protected memory. This is often an indication "
        "that other memory is corrupt.\n",
        stderr);
  }
  fmt::print(stderr, "{} at {}, for the address {}\n", strsignal(signal.si_signo),
             static_cast<const void*>(context.pc()), signal.si_addr);
  context.printRegisters();

  const FaultingStack stack = stackAt(context, signal.si_signo == SIGSEGV && signal.si_addr == context.pc());
  for (const u8* pc : stack.nativeFrames) fmt::print(stderr, "   in {}\n", describeNative(pc));
  printManagedFrames(FrameCursor(stack.firstManaged, context.stackPointer()));
}

}  // namespace hearth
