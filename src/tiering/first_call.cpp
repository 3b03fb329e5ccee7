#include "tiering/first_call.h"

#include <thread>

#include "gc/mutator.h"
#include "runtime/code_provider.h"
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

using cache::Fitness;

bool isOptimizedAtOnce(const MethodDesc* method) {
  return options().tier == TierPolicy::kOptimized && !method->module()->assembly()->isFramework();
}

// On a thread of its own, since the caller's stack may be too small for LLVM.
const void* finishOnLargeStack(Compilation& compilation) {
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

}  // namespace

FirstCall::FirstCall(MethodDesc* method)
    : method_(method),
      key_(keyToBind(method)),
      baseline_{.method = method, .hooks = options().tier != TierPolicy::kBaseline ? &optimizationHooks() : nullptr} {}

const void* FirstCall::prepare() {
  if (const Routine routine = nativeBindings->find(method_)) return publish(method_, routine.address);
  const void* code = bindOptimized();
  if (code == nullptr && !isOptimizedAtOnce(method_)) code = bindBaseline();
  const bool isNew = code == nullptr && !isOptimizedCodeWaiting_ && !isBaselineCodeWaiting_;
  if (code == nullptr) code = compile();
  if (key_ != 0) codeCache->noteFirstCall(method_, isNew);
  return code;
}

bool FirstCall::prepareAhead() {
  if (key_ == 0 || method_->code.load(std::memory_order_acquire) != initialCode) return true;
  if (!isModuleInitialized(method_->module())) return false;
  isAhead_ = true;
  const cache::Binding optimized = bind(optimizationRequest(method_), isOptimizedCodeWaiting_);
  if (optimized.code != nullptr) publish(method_, optimized.code);
  if (optimized.verdict.fitness < Fitness::NotYet && !isOptimizedAtOnce(method_)) bindBaseline();
  return !isOptimizedCodeWaiting_ && !isBaselineCodeWaiting_;
}

cache::Binding FirstCall::bind(const ImportRequest& request, bool& isWaiting) const {
  cache::Binding binding = key_ != 0 ? codeCache->bind(key_, request, isAhead_) : cache::Binding();
  isWaiting = binding.verdict.fitness == Fitness::NotYet;
  return binding;
}

const void* FirstCall::bindOptimized() {
  const void* code = bind(optimizationRequest(method_), isOptimizedCodeWaiting_).code;
  return code != nullptr ? publish(method_, code) : nullptr;
}

const void* FirstCall::bindBaseline() {
  const cache::Binding binding = bind(baseline_, isBaselineCodeWaiting_);
  return binding.code != nullptr ? publishBaseline(binding.code, binding.profile) : nullptr;
}

// The cache loads no assembly, so it defers a method that names one which is not loaded. Importing the method loads it,
// or fails, exactly as without a cache. After that the cached code may do.
const void* FirstCall::compile() {
  const bool isForced = isOptimizedAtOnce(method_);
  Compilation compilation(isForced ? optimizationRequest(method_) : baseline_);
  if (const void* code = isOptimizedCodeWaiting_ ? bindOptimized() : nullptr) return code;
  if (const void* code = isBaselineCodeWaiting_ ? bindBaseline() : nullptr) return code;
  if (!isForced) return publishBaseline(compilation.finish(), compilation.profile());
  if (const void* code = finishOnLargeStack(compilation)) return publish(method_, code);
  Compilation fallback(baseline_);
  return publishBaseline(fallback.finish(), fallback.profile());
}

const void* FirstCall::publishBaseline(const void* code, MethodProfile* profile) {
  const void* published = publish(method_, code, profile);
  if (published == code && key_ != 0 && profile != nullptr) watchForCachedCode(*profile, key_, isOptimizedCodeWaiting_);
  return published;
}

}  // namespace hearth
