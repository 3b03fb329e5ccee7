// Gives a method its first code: a native routine, baseline code, or, when that is forced, optimized code.
#pragma once

#include <map>
#include <utility>

#include "runtime/code_provider.h"
#include "support/mutex.h"

namespace hearth {

class TieredCodeProvider final : public CodeProvider {
 public:
  const void* prepare(MethodDesc* method) override;
  const void* filterCode(MethodDesc* method, u32 clause) override;

 private:
  Mutex filtersLock_;
  std::map<std::pair<MethodDesc*, u32>, const void*> filters_;
};

}  // namespace hearth
