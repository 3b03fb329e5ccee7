#pragma once

namespace hearth::diagnostics {

// For a signal handler that runs again and again: whether the thread that it has interrupted holds no lock of the C
// library, so that the handler may call anything.
bool isHarmlessInterruption(void* signalContext);

}  // namespace hearth::diagnostics
