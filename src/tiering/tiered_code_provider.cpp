#include "tiering/tiered_code_provider.h"

#include <thread>

#include "gc/mutator.h"
#include "runtime/type_init.h"
#include "support/options.h"
#include "tiering/compilation.h"
#include "tiering/optimization_queue.h"
#include "types/assembly.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

bool isOptimizedAtOnce(const MethodDesc* method) {
  return options().tier == TierPolicy::kOptimized && !method->module()->assembly()->isFramework();
}

// On a thread of its own, since the caller's stack may be too small for LLVM.
const void* optimizeNow(MethodDesc* method) {
  Compilation compilation({.method = method, .tier = Tier::Optimized});
  const void* code = nullptr;
  std::exception_ptr failure;
  {
    const gc::SafeRegion safe;
    std::thread([&] {
      try {
        code = compilation.finish();
      } catch (...) {
        failure = std::current_exception();
      }
    }).join();
  }
  if (failure) std::rethrow_exception(failure);
  return code;
}

// Threads may compile one method at once, which spares a lock that type initializers could deadlock on. The first wins.
const void* publish(MethodDesc* method, const void* code, MethodProfile* profile = nullptr) {
  if (profile != nullptr) profile->baselineCode = code;
  const void* current = initialCode;
  if (!method->code.compare_exchange_strong(current, code)) return current;
  method->profile.store(profile, std::memory_order_release);
  return code;
}

}  // namespace

const void* TieredCodeProvider::prepare(MethodDesc* method) {
  ensureModuleInitialized(method->module());
  if (const void* code = method->code.load(std::memory_order_acquire); code != initialCode) return code;
  if (const Routine routine = nativeBindings->find(method)) return publish(method, routine.address);
  if (isOptimizedAtOnce(method)) {
    if (const void* code = optimizeNow(method)) return publish(method, code);
  }
  const bool counts = options().tier != TierPolicy::kBaseline;
  Compilation compilation({.method = method, .hooks = counts ? &optimizationHooks() : nullptr});
  return publish(method, compilation.finish(), compilation.profile());
}

const void* TieredCodeProvider::filterCode(MethodDesc* method, u32 clause) {
  return Compilation({.method = method, .kind = CodeKind::Filter, .part = clause}).finish();
}

}  // namespace hearth
