#pragma once

#include <functional>

#include "support/integers.h"

namespace hearth {

// For `hearth warm`, when the program has ended: optimizes, on every core and only into the cache, what has run as
// baseline code and is worth it, then compiles its neighbors. Returns how many methods it optimized. `report` is called
// on this thread, a few times a second, with the part that is done.
size_t optimizeForCache(const std::function<void(double)>& report);

}  // namespace hearth
