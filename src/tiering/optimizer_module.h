#pragma once

#include <string>

#include "optimizer/optimizer.h"

namespace hearth {

// Loads the LLVM back end on first use, from `lib` beside the executable's folder. An installation without it is
// broken, so that ends the process.
optimizer::Optimizer& loadOptimizer();

std::string optimizerPath();

}  // namespace hearth
