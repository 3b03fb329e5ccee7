#pragma once

#include <span>
#include <string_view>

#include "support/integers.h"

namespace hearth::diagnostics {

// gdb learns of it at once, or when it attaches or opens a core file. The code keeps a frame pointer.
void addGdbSymbol(std::string_view name, std::span<const u8> code);
void removeGdbSymbols(std::span<const u8> memory);

}  // namespace hearth::diagnostics
