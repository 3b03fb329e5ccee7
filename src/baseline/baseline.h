// The baseline back end: one fast pass from IR to machine code.
#pragma once

#include "runtime/compiled_code.h"

namespace hearth::ir {
struct Function;
}

namespace hearth::baseline {

// Any number of threads may compile at once. It loads nothing and touches no managed object.
CompiledCode compile(const ir::Function& function);

}  // namespace hearth::baseline
