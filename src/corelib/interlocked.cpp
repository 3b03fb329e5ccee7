// What System.Threading.Interlocked leaves to the runtime. The compiler expands the operations on numbers.
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "corelib/bindings.h"
#include "gc/barrier.h"
#include "support/error.h"
#include "support/mutex.h"

namespace hearth::corelib {
namespace {

Object* exchange(Object** location, Object* value) noexcept {
  Object* previous = std::atomic_ref(*location).exchange(value);
  gc::writeBarrier(location, value);
  return previous;
}

Object* compareExchange(Object** location, Object* value, Object* expected) noexcept {
  if (std::atomic_ref(*location).compare_exchange_strong(expected, value)) gc::writeBarrier(location, value);
  return expected;
}

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// For sandboxes that forbid `membarrier`. Revoking access to a dirty page interrupts every processor that runs a thread
// of this process.
void interruptOtherProcessors() {
  static constinit Mutex lock;
  static void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  LockGuard guard(lock);
  HEARTH_CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE) == 0);
  ++*static_cast<std::atomic<u32>*>(page);
  HEARTH_CHECK(mprotect(page, 1, PROT_NONE) == 0);
}

void memoryBarrierProcessWide() noexcept {
  static const bool isRegistered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  if (!isRegistered || !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) interruptOtherProcessors();
}

}  // namespace

HEARTH_BINDINGS(method<exchange>("System.Threading.Interlocked", "ExchangeObject"),
                method<compareExchange>("System.Threading.Interlocked", "CompareExchangeObject"),
                qcall<memoryBarrierProcessWide>("Interlocked_MemoryBarrierProcessWide"))

}  // namespace hearth::corelib
