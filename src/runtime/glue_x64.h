// The few pieces of machine code that the runtime itself needs. Most are in glue_x64.S.
#pragma once

#include <csignal>

#include "runtime/frames.h"

namespace hearth {

class Object;
struct CallTarget;
struct ManagedCall;

struct PreparedCall {
  const void* code;
  const CallTarget* target;
};

extern "C" {

// Keeps the arguments of a managed call while `hearthPrepareCall` runs, then jumps where that says.
void hearthPrestub();
PreparedCall hearthPrepareCall(CallTarget* target, Object* firstArgument) noexcept;

void hearthTailCallTrampoline();

// Makes the call and returns null. Before that, it stores its own frame pointer in `*glueFrame`.
Object* hearthCallManaged(ManagedCall* call, const void* code, const CallTarget* target,
                          const void** glueFrame) noexcept;
// Makes the `hearthCallManaged` with that frame return the exception instead.
[[noreturn]] void hearthFailManagedCall(const void* glueFrame, Object* exception) noexcept;

[[noreturn]] void hearthEnterLanding(const void* pad, const void* framePointer, const void* stackPointer) noexcept;

}  // extern "C"

constexpr size_t kEntryThunkSize = 16;

// The thunk will run at `thunk`; `bytes` is a writable view of it.
void writeEntryThunk(u8* bytes, const u8* thunk, const CallTarget* target);
// Null if the bytes are no thunk.
CallTarget* targetOfEntryThunk(const u8* thunk);

// The registers of a thread that a signal has interrupted.
class SignalContext {
 public:
  static constexpr int kDwarfFramePointer = 6;

  explicit SignalContext(void* context) : registers_(static_cast<ucontext_t*>(context)->uc_mcontext.gregs) {}

  const u8* pc() const { return reinterpret_cast<const u8*>(registers_[REG_RIP]); }
  const u8* stackPointer() const { return reinterpret_cast<const u8*>(registers_[REG_RSP]); }
  const FrameRecord* framePointer() const { return reinterpret_cast<const FrameRecord*>(registers_[REG_RBP]); }
  // If the pc is the first instruction of a function.
  const u8* returnAddress() const { return *reinterpret_cast<const u8* const*>(stackPointer()); }

  // Once the handler returns, the thread runs `function`, which never returns, as if the instruction had called it.
  void redirectTo(const void* function);

  void printRegisters() const;

 private:
  greg_t* registers_;
};

}  // namespace hearth
