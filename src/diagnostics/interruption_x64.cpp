// Generated code holds no such lock. Nor does a thread that two signals in a row find asleep in one system call, unless
// that is one of the calls that malloc and fork make under their locks.
#include "diagnostics/interruption.h"

#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "runtime/glue_x64.h"

namespace hearth::diagnostics {
namespace {

constexpr greg_t kCallsUnderLocks[] = {SYS_brk,      SYS_mmap,    SYS_munmap, SYS_mremap,
                                       SYS_mprotect, SYS_madvise, SYS_clone,  SYS_clone3};

bool isSystemCall(const u8* instruction) { return instruction[0] == 0x0F && instruction[1] == 0x05; }

// The kernel has either failed the call, or set the thread up to make it again.
bool wasAsleep(const u8* pc, greg_t accumulator) {
  if (isSystemCall(pc)) return std::ranges::count(kCallsUnderLocks, accumulator) == 0;
  return accumulator == -EINTR && isSystemCall(pc - 2);
}

}  // namespace

bool isHarmlessInterruption(void* signalContext) {
  static constinit thread_local std::pair<const u8*, const u8*> lastPlace;
  const SignalContext context(signalContext);
  if (findCode(context.pc()) != nullptr) return true;
  const std::pair place(context.pc(), context.stackPointer());
  return std::exchange(lastPlace, place) == place &&
         wasAsleep(context.pc(), static_cast<ucontext_t*>(signalContext)->uc_mcontext.gregs[REG_RAX]);
}

}  // namespace hearth::diagnostics
