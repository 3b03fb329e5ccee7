#pragma once

#include <stdexcept>

namespace hearth::optimizer {

// Gives up on one function. It never leaves the module: `Optimizer::compile` reports its message.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hearth::optimizer
