#pragma once

#include <span>

namespace hearth::host {

// `hearth inspect TARGET COMMAND`
int runInspect(std::span<const char* const> argv);

}  // namespace hearth::host
