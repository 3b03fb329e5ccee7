#pragma once

#include <string>

#include "compiler/ir/ir.h"

namespace hearth::ir {

std::string print(const Function& function);

}  // namespace hearth::ir
