// System.Runtime.JitInfo.
#include "corelib/bindings.h"
#include "tiering/compilation_totals.h"

namespace hearth::corelib {
namespace {

constexpr const char* kClass = "System.Runtime.JitInfo";
constexpr i64 kNanosecondsPerTick = 100;

template <std::atomic<i64> CompilationTotals::* kCounter, i64 kUnit = 1>
i64 total(bool ofCurrentThread) noexcept {
  return (ofCurrentThread ? threadCompilationTotals : processCompilationTotals).*kCounter / kUnit;
}

}  // namespace

HEARTH_BINDINGS(method<total<&CompilationTotals::methods>>(kClass, "GetCompiledMethodCount"),
                method<total<&CompilationTotals::ilBytes>>(kClass, "GetCompiledILBytes"),
                method<total<&CompilationTotals::nanoseconds, kNanosecondsPerTick>>(kClass,
                                                                                    "GetCompilationTimeInTicks"))

}  // namespace hearth::corelib
