#include "support/process_barrier.h"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <mutex>

#include "support/error.h"
#include "support/mutex.h"

namespace hearth {
namespace {

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// For sandboxes that forbid `membarrier`. Revoking access to a dirty page interrupts every processor that runs a thread
// of this process.
void interruptOtherProcessors() {
  static std::mutex lock;
  static void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const LockGuard guard(lock);
  HEARTH_CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE) == 0);
  ++*static_cast<std::atomic<u32>*>(page);
  HEARTH_CHECK(mprotect(page, 1, PROT_NONE) == 0);
}

}  // namespace

void prepareProcessWideBarrier() noexcept { membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }

void processWideBarrier() noexcept {
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) interruptOtherProcessors();
}

}  // namespace hearth
