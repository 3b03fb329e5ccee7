// Gives a method its first code: a native routine, code from the cache, baseline code, or, when that is forced,
// optimized code.
#pragma once

#include "runtime/code_provider.h"

namespace hearth {

class TieredCodeProvider final : public CodeProvider {
 public:
  const void* prepare(MethodDesc* method) override;
  MethodDesc* methodBehind(CallTarget* target) override;
  const void* filterCode(MethodDesc* method, u32 clause) override;
};

}  // namespace hearth
