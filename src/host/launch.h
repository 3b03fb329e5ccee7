#pragma once

#include <span>

namespace hearth::host {

// Runs the application that the command line names, and returns the exit status. Throws if it cannot be started.
// `beforeStart` is called once the options are known.
int launch(std::span<const char* const> argv, void (*beforeStart)() = nullptr);

}  // namespace hearth::host
