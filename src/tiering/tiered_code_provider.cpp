#include "tiering/tiered_code_provider.h"

#include "runtime/type_init.h"
#include "tiering/cache/call_cell.h"
#include "tiering/cache/code_cache.h"
#include "tiering/cached_code.h"
#include "tiering/compilation.h"
#include "tiering/first_call.h"
#include "types/method_desc.h"

namespace hearth {

const void* TieredCodeProvider::prepare(MethodDesc* method) {
  ensureModuleInitialized(method->module());
  if (const void* code = method->code.load(std::memory_order_acquire); code != initialCode) return code;
  return FirstCall(method).prepare();
}

MethodDesc* TieredCodeProvider::methodBehind(CallTarget* target) { return cache::CallCell::follow(target); }

const void* TieredCodeProvider::filterCode(MethodDesc* method, u32 clause) {
  const ImportRequest request{.method = method, .kind = CodeKind::Filter, .part = clause};
  const cache::MethodKey key = keyToBind(method);
  const void* code = key != 0 ? codeCache->bind(key, request).code : nullptr;
  return code != nullptr ? code : Compilation(request).finish();
}

}  // namespace hearth
