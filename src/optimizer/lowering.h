#pragma once

namespace hearth::ir {
struct Function;
}

namespace hearth::optimizer {

class Unit;

// Defines the unit's function as the translation of `function` into LLVM IR.
void lower(const ir::Function& function, Unit& unit);

}  // namespace hearth::optimizer
