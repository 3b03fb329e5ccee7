#pragma once

#include <string>

#include "compiler/ir/ir.h"

namespace hearth::ir {

// Describes the first rule of ir.h that the function breaks; empty if there is none.
std::string findViolation(const Function& function);

}  // namespace hearth::ir
