#pragma once

#include "tiering/cache/format.h"

namespace hearth::cache {

class ModuleRegistry;

// A hash of the tokens and modules of the method, its owner and their type arguments. Zero for a method that has no
// name outside this process, or whose code follows from more than metadata.
MethodKey keyOf(MethodDesc* method, ModuleRegistry& modules);

}  // namespace hearth::cache
