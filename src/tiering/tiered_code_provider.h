// What the runtime gets its code from: the cache and the two compilers.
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
