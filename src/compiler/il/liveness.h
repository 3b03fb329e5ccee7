#pragma once

#include <vector>

#include "compiler/il/layout.h"

namespace hearth::il {

// For each block, the variables whose value at its start may still be read. Reads through an address that was taken
// earlier do not count.
std::vector<std::vector<bool>> liveVariables(const Layout& layout);

}  // namespace hearth::il
