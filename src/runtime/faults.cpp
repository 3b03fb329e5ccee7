#include "runtime/faults.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "gc/mutator.h"
#include "runtime/code_map.h"
#include "runtime/code_support.h"
#include "runtime/crash_report.h"
#include "runtime/glue_x64.h"
#include "support/error.h"

namespace hearth {
namespace {

constexpr size_t kFaultStackSize = size_t{128} << 10;
constexpr uintptr_t kNullPageSize = 64 << 10;
constexpr unsigned kReportSeconds = 10;

// The kernel reports a non-canonical address as address zero, but with SI_KERNEL.
bool isNullAccess(const siginfo_t& signal) {
  return signal.si_signo == SIGSEGV && (signal.si_code == SEGV_MAPERR || signal.si_code == SEGV_ACCERR) &&
         reinterpret_cast<uintptr_t>(signal.si_addr) < kNullPageSize;
}

bool isStackOverflow(const siginfo_t& signal, const SignalContext& context) {
  static constexpr size_t kGuardReach = size_t{1} << 20;
  static constexpr size_t kSignalFrameSize = size_t{16} << 10;
  const auto [low, high] = gc::stackBounds;
  if (signal.si_signo != SIGSEGV || low == nullptr) return false;
  // The kernel found no room to deliver some other signal.
  if (signal.si_code == SI_KERNEL) return context.stackPointer() < low + kSignalFrameSize;
  return signal.si_addr >= low - kGuardReach && signal.si_addr < high;
}

void handleFault(int number, siginfo_t* signal, void* registers) {
  SignalContext context(registers);
  const bool isInGeneratedCode = findCode(context.pc()) != nullptr;
  if (isInGeneratedCode && isNullAccess(*signal)) return context.redirectTo(routines::kThrowNullReference.address);

  const bool wasSentByProcess = signal->si_code <= 0;
  if (!wasSentByProcess) {
    // The report may need a lock that this thread holds.
    std::signal(SIGALRM, SIG_DFL);
    alarm(kReportSeconds);
    if (isStackOverflow(*signal, context)) {
      reportStackOverflow(context);
      std::abort();
    }
    reportCrash(*signal, context);
    if (isInGeneratedCode) std::abort();
  }
  // The signal is blocked until the handler returns, so a core dump shows the faulting instruction.
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void installFaultHandlers() {
  // A write to a closed pipe must fail with an IOException, rather than end the process.
  signal(SIGPIPE, SIG_IGN);
  gc::isGeneratedCode = [](const void* pc) { return findCode(pc) != nullptr; };

  struct sigaction action = {};
  action.sa_sigaction = handleFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) HEARTH_CHECK(sigaction(number, &action, nullptr) == 0);
}

FaultStack::FaultStack()
    : memory_(mmap(nullptr, kFaultStackSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)) {
  // Without one, a null access is still handled, and a stack overflow still ends the process.
  if (memory_ == MAP_FAILED) return;
  const stack_t stack = {.ss_sp = memory_, .ss_flags = 0, .ss_size = kFaultStackSize};
  sigaltstack(&stack, &previous_);
}

FaultStack::~FaultStack() {
  if (memory_ == MAP_FAILED) return;
  sigaltstack(&previous_, nullptr);
  munmap(memory_, kFaultStackSize);
}

}  // namespace hearth
