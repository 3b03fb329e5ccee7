// The stack trace of a thrown exception: return addresses, which become methods only when somebody reads them.
//
// `Exception._stackTrace` holds a `long[]` of them, or an `object[]` of such an array, the trace that came before, and
// the objects that keep collectible code among the addresses alive.
// Neither changes once it is stored. So several threads can throw one exception without a lock, a rethrow copies
// nothing, and ExceptionDispatchInfo can keep a trace as it is.
#pragma once

#include <vector>

#include "runtime/stack_walk.h"

namespace hearth {

class Object;

// Extends the trace of an exception during the first pass.
class TraceRecorder {
 public:
  enum class Start : u8 {
    Afresh,
    Continue,
    AfterEarlierThrow,  // continues, and marks where the earlier trace ends
  };

  TraceRecorder(Object* exception, Start start) noexcept;

  void add(const void* returnAddress) noexcept {
    if (count_ == kCapacity) store();
    pending_[count_++] = returnAddress;
  }

  // Lets managed code see the frames so far. If memory has run out, they are dropped.
  void store() noexcept;

 private:
  static constexpr u32 kCapacity = 64;

  Object* exception_;
  Object* stored_ = nullptr;
  u32 count_ = 0;
  const void* pending_[kCapacity];
};

// Null if the exception has never been thrown.
Object* traceOf(Object* exception);

// Innermost first.
std::vector<StackFrame> framesOfTrace(Object* trace);

}  // namespace hearth
