// The write barrier, which tells a minor collection where old objects point to young ones.
//
// After storing the reference `value` at `address`, optimized code runs, with `t = barrierTables`:
//
//   1. if (address - t.heapBase >= t.heapBytes) done           unsigned; omit for a field or an element of an object
//   2. if (t.marks[address >> 6] == 0) done                    the target is young
//   3. if (value == null) done                                 omit when it is known not to be
//   4. if (t.marks[value >> 6] >> (value >> 3 & 7) & 1) done   the value is old; omit for a new object
//   5. if (t.cards[address >> 7] != 0) done                    remembered already
//   6. rememberStore(address, value)
//
// Steps 2 to 5 only save the call, so any of them may be left out; 1 and 2 are the ones that matter most. The fields of
// `t` never change once managed code runs. The bytes of `marks` and `cards` take volatile loads. A signal may stop the
// thread anywhere in the sequence: step 6 keeps `value` in a register or on the stack, which makes it old.
//
// No barrier is needed to store null, to store into a stack slot or a static, or to store into an object of at most
// `kMaxBarrierFreeBytes` that the same frame allocated and has held since, even across calls: each collection
// remembers the small objects that stacks point to.
#pragma once

#include "support/integers.h"

namespace hearth {
class Object;
}

namespace hearth::gc {

constexpr unsigned kLineShift = 6;
constexpr unsigned kCardShift = 7;
constexpr size_t kMaxBarrierFreeBytes = 512;

// The tables are biased, so that a shifted address indexes them.
struct BarrierTables {
  uintptr_t heapBase;
  uintptr_t heapBytes;
  u8* marks;  // a bit for each 8 bytes of every old object
  u8* cards;
};

extern constinit BarrierTables barrierTables;

inline bool isInHeap(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - barrierTables.heapBase < barrierTables.heapBytes;
}

// `address` lies in the heap. Preserves every general register but r11, so the C convention can call it too.
[[clang::preserve_most]] void rememberStore(void* address, Object* value) noexcept;

// Follows a store of `value` at `address`, which may be anywhere.
inline void writeBarrier(void* address, Object* value) noexcept {
  if (isInHeap(address) && barrierTables.marks[reinterpret_cast<uintptr_t>(address) >> kLineShift] != 0) {
    rememberStore(address, value);
  }
}

// Follows any number of stores into [address, address + bytes), which may be anywhere but lies within one object.
// Generated code that can be stopped between those stores and this call must keep their values, or their source, alive.
void writeBarrierRange(void* address, size_t bytes) noexcept;

inline void storeReference(void* address, Object* value) noexcept {
  __atomic_store_n(static_cast<Object**>(address), value, __ATOMIC_RELEASE);
  writeBarrier(address, value);
}

// memmove and memset for whole, aligned words that hold references: no other thread sees half a pointer.
void moveWithBarrier(void* destination, const void* source, size_t bytes) noexcept;
void clearReferences(void* destination, size_t bytes) noexcept;

}  // namespace hearth::gc
