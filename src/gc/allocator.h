// Allocation of raw objects. runtime/allocation.h builds `new` on this.
//
// Optimized code allocates an object or array that has no finalizer like this, with `size` a multiple of 8 that counts
// the header:
//
//   object = allocationBuffer.cursor                    volatile load
//   if (object + size > allocationBuffer.limit) call runtime/allocation.h
//   object->methodTable = type; object->length = n      volatile stores
//   allocationBuffer.cursor = object + size             volatile store, after those
//
// The memory is zero already. A signal may stop the thread anywhere in the sequence: it then keeps its buffer, and the
// collector scans the unused part like a stack, so stores to the other fields need no ordering. Neither `cursor` nor
// `limit` may be kept in a register across a call.
#pragma once

#include "support/integers.h"

namespace hearth {
class MethodTable;
class Object;
}  // namespace hearth

namespace hearth::gc {

constexpr size_t kGranuleBytes = 8;
constexpr size_t kHeaderBytes = 8;

struct AllocationBuffer {
  u8* cursor;  // the address that the next object gets; its header lies before that
  u8* limit;

  u8* tryBump(size_t size) {
    u8* object = cursor;
    if (size > static_cast<size_t>(limit - object)) [[unlikely]] {
      return nullptr;
    }
    cursor = object + size;
    return object;
  }
};

extern constinit thread_local AllocationBuffer allocationBuffer;

enum class Contents : u8 {
  Zeroed,
  Arbitrary,  // the elements of an array without references need not be cleared
};

// May collect. `length` is 0 for anything but an array or a string. Raises OutOfMemory.
Object* allocateSlowly(const MethodTable* type, size_t size, u32 length, Contents contents = Contents::Zeroed);

inline Object* initializeObject(u8* memory, const MethodTable* type, u32 length) {
  *reinterpret_cast<const MethodTable**>(memory) = type;
  *reinterpret_cast<u32*>(memory + sizeof(type)) = length;
  return reinterpret_cast<Object*>(memory);
}

inline Object* allocate(const MethodTable* type, size_t size, u32 length = 0) {
  if (u8* memory = allocationBuffer.tryBump(size)) [[likely]] {
    return initializeObject(memory, type, length);
  }
  return allocateSlowly(type, size, length);
}

// Exact, in the sizes that dotnet counts.
u64 bytesAllocatedByThisThread() noexcept;

}  // namespace hearth::gc
