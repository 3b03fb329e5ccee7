#pragma once

#include <span>

namespace hearth {

class MethodDesc;

// For `hearth warm`. Other input leads a program to methods near those that it has run, so this puts baseline code for
// the nearest into the cache: what they call, and the other methods of the types that they belong to or name.
void compileNeighbors(std::span<MethodDesc* const> executed);

}  // namespace hearth
