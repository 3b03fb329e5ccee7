// How a program ends when nothing went wrong.
#pragma once

#include "support/integers.h"

namespace hearth {

// Environment.ExitCode. The host stores an int that Main returned here.
i32 exitCode();
void setExitCode(i32 code);

// For the main thread, after Main: waits for the foreground threads, raises ProcessExit, and ends the process.
[[noreturn]] void exitAfterMain();

// Environment.Exit: raises ProcessExit and ends the process, whatever other threads are doing.
[[noreturn]] void exitProcess(i32 code);

// Makes the process end through `exit`, which runs the handlers and destructors of native libraries. Without this it
// skips them, and need not wait for a library that another thread is loading.
void runNativeExitHandlers();

// Runs `action` after ProcessExit, just before the process ends. The latest runs first.
void atProcessExit(void (*action)());

}  // namespace hearth
