#include "tiering/compilation.h"

#include <fmt/core.h>

#include <cstdio>

#include "baseline/baseline.h"
#include "compiler/ir/printer.h"
#include "compiler/ir/verifier.h"
#include "gc/mutator.h"
#include "runtime/code_heap.h"
#include "support/error.h"
#include "support/options.h"
#include "support/trace.h"
#include "tiering/cache/code_cache.h"
#include "tiering/compilation_totals.h"
#include "tiering/optimizer_module.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {

using Clock = std::chrono::steady_clock;

// In IR values. LLVM would take minutes over a larger function, and the rest of the program would wait its turn.
constexpr u32 kMaxOptimizedSize = 100'000;

std::string titleOf(const ImportRequest& request) {
  std::string title = methodName(request.method);
  if (request.kind == CodeKind::LoopEntry) title += fmt::format(" loop {}", request.part);
  if (request.kind == CodeKind::Filter) title += fmt::format(" filter {}", request.part);
  return title + (request.tier == Tier::Baseline ? ", baseline" : ", optimized");
}

bool isDumped(MethodDesc* method) {
  return !options().dump.empty() && matchesMethodPattern(options().dump, shortMethodName(method));
}

Compilation::Compilation(const ImportRequest& request)
    : request_(request),
      cacheKey_(codeCache != nullptr ? codeCache->keyOf(request.method) : 0),
      start_(Clock::now()),
      isDumped_(isDumped(request.method)) {
  if (cacheKey_ != 0 && request.reliance == Reliance::Full) {
    request_.reliance = request.tier == Tier::Baseline ? Reliance::None : Reliance::WhereHot;
  }
  try {
    imported_ = importMethod(request_);
  } catch (const Error& error) {
    if (isDumped_)
      fmt::print(stderr, "{} does not compile: {} {}\n", titleOf(request), error.message(), error.subject());
    throw;
  }
  ir::Function& function = *imported_.function;
  if (isDumped_) {
    function.name = titleOf(request);
    fmt::print(stderr, "{}\n", ir::print(function));
  }
  if (options().verifyIr != 0) {
    const std::string violation = ir::findViolation(function);
    if (!violation.empty()) fatal("bad IR for {}: {}", titleOf(request), violation);
  }
}

std::optional<CompiledCode> Compilation::generate() {
  CompiledCode code;
  if (request_.tier == Tier::Baseline) {
    code = baseline::compile(*imported_.function);
  } else {
    if (imported_.function->valueCount > kMaxOptimizedSize) return std::nullopt;
    const gc::SafeRegion safe;
    std::string llvmIr;
    optimizer::Outcome outcome = loadOptimizer().compile(*imported_.function, isDumped_ ? &llvmIr : nullptr);
    if (!outcome) {
      fmt::print(stderr, "hearth: {} stays unoptimized: {}\n", methodName(request_.method), outcome.failure);
      return std::nullopt;
    }
    if (isDumped_) fmt::print(stderr, "{}\n", llvmIr);
    code = std::move(outcome.code);
  }
  if (isDumped_) fmt::print(stderr, "{}\n{}\n", titleOf(request_), loadOptimizer().disassemble(code, describe));
  if (isTracing(request_.tier == Tier::Baseline ? TraceTopic::Jit : TraceTopic::OptimizedJit)) {
    traceSince(start_, TraceTopic::Jit, titleOf(request_),
               fmt::format("{} values to {} bytes", imported_.function->valueCount, code.bytes.size()));
  }
  countCompilation(request_.method->ilSize(), Clock::now() - start_);
  if (cacheKey_ != 0) {
    const gc::HeapAccess access;
    codeCache->store(cacheKey_, request_, code, imported_);
  }
  return code;
}

const void* Compilation::finish() {
  std::optional<CompiledCode> code = generate();
  const gc::HeapAccess access;
  return code ? installCode(std::move(*code)) : nullptr;
}

}  // namespace hearth
