// Tells native tools the names of generated code: perf through its map file, and gdb through its JIT interface.
#pragma once

namespace hearth::diagnostics {

// For whichever of them the options ask. Call it before any code is installed.
void startNamingCode();

}  // namespace hearth::diagnostics
