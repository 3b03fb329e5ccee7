// Writes a snapshot of this process. It runs no managed code, allocates no object and loads no assembly.
//
// A stopped thread may hold a lock of the runtime. So while the world is stopped, the objects are written and the rest
// is only noted as pointers (moment.h); names, fields and slots are worked out after the program has been let go.
#pragma once

#include "diagnostics/snapshot/model.h"

namespace hearth {
struct Crash;
}

namespace hearth::diagnostics {

// Any thread may call it in any state; with a crash, it is the crashing one. Throws InspectionError.
void captureProcess(const Request& request, int descriptor, const Crash* crash = nullptr);

// For a process with a type loader, but without a heap or threads.
void captureTypes(const Request& request, int descriptor);

}  // namespace hearth::diagnostics
