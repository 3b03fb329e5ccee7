// System.Buffer, and the other calls through which CoreLib stores into memory.
#include <cstring>

#include "corelib/bindings.h"
#include "gc/barrier.h"

namespace hearth::corelib {
namespace {

// These two are not noexcept, so that a loop of long copies lets a collection in after each.
void clear(void* memory, size_t bytes) { std::memset(memory, 0, bytes); }
void move(void* destination, const void* source, size_t bytes) { std::memmove(destination, source, bytes); }

}  // namespace

HEARTH_BINDINGS(qcall<clear>("Buffer_Clear"), qcall<move>("Buffer_MemMove"),
                method<gc::moveWithBarrier>("System.Buffer", "BulkMoveWithWriteBarrierInternal"),
                method<gc::storeReference>("System.Runtime.CompilerServices.CastHelpers", "WriteBarrier"))

}  // namespace hearth::corelib
