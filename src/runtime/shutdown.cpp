#include "runtime/shutdown.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "runtime/managed_call.h"
#include "runtime/thread.h"
#include "support/error.h"

namespace hearth {
namespace {

struct ExitAction {
  void (*run)();
  ExitAction* next;
};

constinit std::atomic<i32> currentExitCode = 0;
constinit std::atomic<ExitAction*> exitActions = nullptr;
constinit std::atomic<bool> exitHasBegun = false;
constinit thread_local bool isExitThread = false;

constinit CoreLibMethod onProcessExit{"System.AppContext", "OnProcessExit"};

// Console's native half leaves this to `atexit`.
void restoreTerminal() {
  void* library = dlopen("libSystem.Native.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  if (void* restore = dlsym(library, "SystemNative_UninitializeTerminal")) reinterpret_cast<void (*)()>(restore)();
}

// Other threads are still running, so no destructor may.
[[noreturn]] void endProcess() {
  for (ExitAction* action = exitActions.exchange(nullptr); action != nullptr; action = action->next) action->run();
  restoreTerminal();
  fcloseall();  // flushes what native libraries wrote, without waiting for a thread that is blocked on a stream
  _exit(currentExitCode);
}

[[noreturn]] void raiseProcessExitAndEnd() {
  isExitThread = true;
  callManagedRoot(onProcessExit.get());
  endProcess();
}

// As on dotnet, the handlers run on a background thread, and so see neither the locks nor the context of the caller.
[[noreturn]] void shutDown() {
  if (isExitThread) endProcess();
  if (!exitHasBegun.exchange(true)) {
    try {
      Thread::startInternal(ThreadKind::Managed, "Process exit", raiseProcessExitAndEnd);
    } catch (const Error&) {
      raiseProcessExitAndEnd();
    }
  }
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

void atProcessExit(void (*action)()) {
  auto* entry = new ExitAction{action, exitActions};
  while (!exitActions.compare_exchange_weak(entry->next, entry)) {
  }
}

}  // namespace hearth
