// What code generation finds out about one function, beside its object file.
#pragma once

#include <vector>

#include "runtime/compiled_code.h"

namespace hearth::optimizer {

struct FrameFacts {
  // As in CompiledCode, but `start` and `landing` are indexes of labels in the object file.
  std::vector<CodeRange> ranges;
  u32 labelCount = 0;
  i32 filterFrameOffset = 0;
};

}  // namespace hearth::optimizer
