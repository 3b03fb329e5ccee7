// Where the collector finds a thread's registers.
#include <ucontext.h>
#include <unwind.h>

#include <cstddef>

#include "gc/world.h"

namespace hearth::gc {
namespace {

// DWARF's numbers for rbp, and for rbx and r12 to r15.
constexpr int kFramePointerRegister = 6;
constexpr int kCalleeSavedRegisters[SafeFrame::kSavedRegisters] = {3, 12, 13, 14, 15};

// The C++ unwinder visits one frame that it has no tables for, with the registers that frame had at its call.
_Unwind_Reason_Code captureIfGenerated(_Unwind_Context* context, void* argument) {
  const auto* returnAddress = reinterpret_cast<const void*>(_Unwind_GetIP(context));
  if (!isGeneratedCode(returnAddress)) return _URC_NO_REASON;
  auto* frame = static_cast<SafeFrame*>(argument);
  frame->returnAddress = returnAddress;
  frame->framePointer = reinterpret_cast<const void*>(_Unwind_GetGR(context, kFramePointerRegister));
  frame->stackPointer = reinterpret_cast<const void*>(_Unwind_GetCFA(context));
  for (size_t i = 0; i != SafeFrame::kSavedRegisters; ++i) {
    frame->calleeSaved[i] = _Unwind_GetGR(context, kCalleeSavedRegisters[i]);
  }
  return _URC_NORMAL_STOP;
}

}  // namespace

static_assert(offsetof(SafeFrame, framePointer) == 8 && offsetof(SafeFrame, stackPointer) == 16 &&
              offsetof(SafeFrame, calleeSaved) == 24);

[[gnu::naked]] void enterSafeRegion(SafeFrame* /*frame*/) noexcept {
  asm("movq (%rsp), %rax\n"
      "movq %rax, (%rdi)\n"
      "movq %rbp, 8(%rdi)\n"
      "leaq 8(%rsp), %rax\n"
      "movq %rax, 16(%rdi)\n"
      "movq %rbx, 24(%rdi)\n"
      "movq %r12, 32(%rdi)\n"
      "movq %r13, 40(%rdi)\n"
      "movq %r14, 48(%rdi)\n"
      "movq %r15, 56(%rdi)\n"
      "jmp hearthPublishSafeFrame@PLT");
}

const void* programCounterOf(const void* signalContext) {
  return reinterpret_cast<const void*>(static_cast<const ucontext_t*>(signalContext)->uc_mcontext.gregs[REG_RIP]);
}

bool captureManagedCaller(SafeFrame* frame) {
  frame->stackPointer = nullptr;
  if (isGeneratedCode != nullptr) _Unwind_Backtrace(captureIfGenerated, frame);
  return frame->stackPointer != nullptr;
}

}  // namespace hearth::gc
