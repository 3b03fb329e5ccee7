// Walks the managed frames of a thread along its frame pointers, innermost first.
#pragma once

#include <string>
#include <vector>

#include "support/integers.h"

namespace hearth {

class FrameCursor;
class MethodDesc;

// A frame as the program sees it: inlined calls have one each, and stubs have none.
struct StackFrame {
  MethodDesc* method = nullptr;
  u32 ilOffset = 0;
  u32 nativeOffset = 0;
  bool endsEarlierThrow = false;  // in an exception's trace: ExceptionDispatchInfo threw it again after this frame

  bool operator==(const StackFrame&) const = default;
};

// Appends the frames that one return address in generated code stands for, innermost first.
void appendFramesAt(const void* returnAddress, std::vector<StackFrame>& frames);

// The calling thread's frames, at most `limit` of them.
std::vector<StackFrame> captureStack(size_t limit = ~size_t{0});

// The same from where a cursor stands.
std::vector<StackFrame> captureStack(FrameCursor cursor, size_t limit = ~size_t{0});

// One "   at Type.Method" line for each frame. It runs no managed code.
std::string formatStack(const std::vector<StackFrame>& frames);

// A local of a CoreLib method, whose address marks the frame that holds it.
enum class StackCrawlMark : i32 { LookForMe, LookForMyCaller, LookForMyCallersCaller, LookForThread };

// The method that the mark asks for, not counting the frames of reflection's Invoke. Null if there is none.
MethodDesc* methodFor(const StackCrawlMark* mark);

}  // namespace hearth
