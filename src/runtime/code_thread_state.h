// The part of a thread's state that generated code reads and writes, at a fixed offset from the thread pointer.
#pragma once

#include "support/integers.h"

namespace hearth {

class Object;

struct CodeThreadState {
  // Set by the unwinder as it enters a landing pad. The pad clears `exception`.
  struct Landing {
    Object* exception;
    u64 destination;  // opaque; a cleanup handler hands it back to `resumeUnwind`
    u32 region;       // whose handler is to run
  } landing;

  // A tail call with stack arguments leaves them here and jumps to the tail call trampoline, with the register
  // arguments in place. The trampoline calls `code` with `target` in r10, from a frame that it reuses when it finds
  // itself as the return address. It clears the words that it took.
  struct TailCall {
    static constexpr u32 kMaxWords = 256;
    const void* code;
    const void* target;
    u64 wordCount;
    u64 words[kMaxWords];
  } tailCall;
};

// The collector scans it like a stack.
extern constinit thread_local CodeThreadState codeThreadState;

}  // namespace hearth
