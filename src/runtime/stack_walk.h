// Walks the managed frames of a thread along its frame pointers, innermost first.
#pragma once

#include <string>
#include <vector>

#include "support/integers.h"

namespace hearth {

class MethodDesc;

// A frame as the program sees it: inlined calls have one each, and stubs have none.
struct StackFrame {
  MethodDesc* method = nullptr;
  u32 ilOffset = 0;
};

// The calling thread's frames, at most `limit` of them.
std::vector<StackFrame> captureStack(size_t limit = ~size_t{0});

// One "   at Type.Method" line for each frame. It runs no managed code.
std::string formatStack(const std::vector<StackFrame>& frames);

// A local of a CoreLib method, whose address marks the frame that holds it.
enum class StackCrawlMark : i32 { LookForMe, LookForMyCaller, LookForMyCallersCaller, LookForThread };

// The method that the mark asks for, not counting the frames of reflection's Invoke. Null if there is none.
MethodDesc* methodFor(const StackCrawlMark* mark);

}  // namespace hearth
