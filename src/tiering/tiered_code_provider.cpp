#include "tiering/tiered_code_provider.h"

#include <thread>

#include "gc/mutator.h"
#include "runtime/type_init.h"
#include "support/options.h"
#include "tiering/cache/call_cell.h"
#include "tiering/cache/code_cache.h"
#include "tiering/cached_code.h"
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
  if (profile != nullptr) method->profile.store(profile, std::memory_order_release);
  cache::CallCell::update(method);
  return code;
}

cache::MethodKey keyToBind(MethodDesc* method) {
  return codeCache != nullptr && !isDumped(method) ? codeCache->keyOf(method) : 0;
}

// The first call of a method that has IL.
class FirstCall {
 public:
  explicit FirstCall(MethodDesc* method)
      : method_(method),
        key_(keyToBind(method)),
        baseline_{.method = method, .hooks = options().tier != TierPolicy::kBaseline ? &optimizationHooks() : nullptr} {
  }

  const void* prepare() {
    if (const void* code = bindOptimized()) return code;
    if (isOptimizedAtOnce(method_)) {
      if (const void* code = optimizeNow(method_)) return publish(method_, code);
    }
    if (const void* code = bindBaseline()) return code;
    // The cache loads no assembly, so it defers a method that names one which is not loaded. Importing the method loads
    // it, and fails, exactly as without a cache. After that the cached code may do.
    Compilation compilation(baseline_);
    if (const void* code = isOptimizedCodeWaiting_ ? bindOptimized() : nullptr) return code;
    if (const void* code = isBaselineCodeWaiting_ ? bindBaseline() : nullptr) return code;
    return publishBaseline(compilation.finish(), compilation.profile());
  }

 private:
  cache::Binding bind(const ImportRequest& request, bool& isWaiting) const {
    cache::Binding binding = key_ != 0 ? codeCache->bind(key_, request) : cache::Binding();
    isWaiting = binding.verdict.fitness == cache::Fitness::NotYet;
    return binding;
  }

  const void* bindOptimized() {
    const void* code = bind(optimizationRequest(method_), isOptimizedCodeWaiting_).code;
    return code != nullptr ? publish(method_, code) : nullptr;
  }

  const void* bindBaseline() {
    const cache::Binding binding = bind(baseline_, isBaselineCodeWaiting_);
    return binding.code != nullptr ? publishBaseline(binding.code, binding.profile) : nullptr;
  }

  const void* publishBaseline(const void* code, MethodProfile* profile) {
    const void* published = publish(method_, code, profile);
    if (published == code && key_ != 0 && profile != nullptr)
      watchForCachedCode(*profile, key_, isOptimizedCodeWaiting_);
    return published;
  }

  MethodDesc* method_;
  cache::MethodKey key_;
  ImportRequest baseline_;
  bool isOptimizedCodeWaiting_ = false;
  bool isBaselineCodeWaiting_ = false;
};

}  // namespace

const void* TieredCodeProvider::prepare(MethodDesc* method) {
  ensureModuleInitialized(method->module());
  if (const void* code = method->code.load(std::memory_order_acquire); code != initialCode) return code;
  if (const Routine routine = nativeBindings->find(method)) return publish(method, routine.address);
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
