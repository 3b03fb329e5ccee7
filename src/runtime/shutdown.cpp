#include "runtime/shutdown.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "gc/mutator.h"
#include "runtime/finalizer.h"
#include "runtime/managed_call.h"
#include "runtime/thread.h"

namespace hearth {
namespace {

struct ExitAction {
  void (*run)();
  ExitAction* next;
};

constinit std::atomic<i32> currentExitCode = 0;
constinit std::atomic<ExitAction*> exitActions = nullptr;
constinit std::atomic<bool> hasNativeExitHandlers = false;

constinit CoreLibMethod onProcessExit{"System.AppContext", "OnProcessExit"};

// Console's native half leaves this to `atexit`.
void restoreTerminal() {
  void* library = dlopen("libSystem.Native.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  if (void* restore = dlsym(library, "SystemNative_UninitializeTerminal")) reinterpret_cast<void (*)()>(restore)();
}

// Other threads are still running, so none of the runtime's destructors may.
[[noreturn]] void endProcess() {
  for (ExitAction* action = exitActions.exchange(nullptr); action != nullptr; action = action->next) action->run();
  restoreTerminal();
  if (hasNativeExitHandlers) {
    const gc::SafeRegion safe;
    std::exit(currentExitCode);  // NOLINT(concurrency-mt-unsafe)
  }
  fcloseall();  // flushes what native libraries wrote, without waiting for a thread that is blocked on a stream
  _exit(currentExitCode);
}

// Runs on the finalizer thread, as on dotnet. It comes here again if a handler calls Environment.Exit.
[[noreturn]] void raiseProcessExitAndEnd() {
  static constinit bool wasRaised = false;
  if (!std::exchange(wasRaised, true)) callManagedRoot(onProcessExit.get());
  endProcess();
}

[[noreturn]] void shutDown() {
  if (isFinalizerThread()) raiseProcessExitAndEnd();
  runOnFinalizerThread(raiseProcessExitAndEnd);
  for (;;) Thread::current()->parker().park(Deadline{});
}

}  // namespace

i32 exitCode() { return currentExitCode; }

void setExitCode(i32 code) { currentExitCode = code; }

void exitAfterMain() {
  Thread::waitForForegroundThreads();
  shutDown();
}

void exitProcess(i32 code) {
  setExitCode(code);
  shutDown();
}

void runNativeExitHandlers() { hasNativeExitHandlers = true; }

void atProcessExit(void (*action)()) {
  auto* entry = new ExitAction{action, exitActions};
  while (!exitActions.compare_exchange_weak(entry->next, entry)) {
  }
}

}  // namespace hearth
