#pragma once

#include <string>

#include "runtime/compiled_code.h"

namespace hearth::optimizer {

std::string disassemble(const CompiledCode& code, std::string (*describe)(const Symbol&));

}  // namespace hearth::optimizer
