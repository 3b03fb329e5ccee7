// What System.Threading.Interlocked leaves to the runtime. The compiler expands the operations on numbers.
#include <atomic>

#include "corelib/bindings.h"
#include "gc/barrier.h"
#include "support/process_barrier.h"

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

}  // namespace

HEARTH_BINDINGS(method<exchange>("System.Threading.Interlocked", "ExchangeObject"),
                method<compareExchange>("System.Threading.Interlocked", "CompareExchangeObject"),
                qcall<processWideBarrier>("Interlocked_MemoryBarrierProcessWide"))

}  // namespace hearth::corelib
