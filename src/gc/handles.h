// Handles: references held from outside the heap. A handle is the address of a slot, which a running thread reads with
// a plain load and writes through these functions. None of them collects.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {
class Object;
}

namespace hearth::gc {

// The first four are numbered as GCHandleType.
enum class HandleKind : u8 {
  Weak,                   // cleared before finalization
  WeakTrackResurrection,  // cleared once no finalizer can reach the object
  Strong,
  Pinned,
  Counted,    // strong while a counter outside the heap is not zero, and otherwise weak through resurrection
  Dependent,  // a weak target, and a second object that lives as long as the target does
};

using Handle = Object**;

Handle newHandle(HandleKind kind, Object* target);
void freeHandle(Handle handle) noexcept;
void setHandle(Handle handle, Object* target) noexcept;
// Returns the previous target.
Object* compareExchangeHandle(Handle handle, Object* target, Object* expected) noexcept;

// The counter must outlive the handle.
Handle newCountedHandle(Object* target, std::atomic<u64>* counter);

Handle newDependentHandle(Object* target, Object* dependent);
inline Object* dependentOf(Handle handle) noexcept { return handle[1]; }
void setDependent(Handle handle, Object* dependent) noexcept;

}  // namespace hearth::gc
