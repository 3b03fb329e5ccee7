#pragma once

#include <span>
#include <vector>

#include "diagnostics/snapshot/model.h"
#include "runtime/exception_summary.h"

namespace hearth {
class Assembly;
class MethodTable;
}  // namespace hearth

namespace hearth::diagnostics {

// Those that have started, in that order. Then those of the loaded types that have not, and those of the
// application's other types.
std::vector<InitializerInfo> describeInitializers(std::span<Assembly* const> assemblies,
                                                  std::span<MethodTable* const> loadedTypes);

std::vector<ExceptionInfo> toInfo(const std::vector<ExceptionSummary>& exceptions);

}  // namespace hearth::diagnostics
