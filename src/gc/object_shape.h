// What the collector knows about an object, beyond types/object.h.
#pragma once

#include "gc/allocator.h"
#include "types/object.h"

namespace hearth::gc {

// The MethodTable pointer, the length and its padding.
constexpr size_t kArrayPrefixBytes = Array::kVectorDataOffset;

// The collector's half of the header.
struct HeaderBits {
  // In place of an epoch, for objects that are reported as older than they are.
  static constexpr u32 kBornOld = (1U << 31) - 2;
  static constexpr u32 kFrozen = (1U << 31) - 1;

  u32 epoch : 31;  // the one in which the object first survived; 0 until then
  u32 isFinalizerSuppressed : 1;
};

inline u8* bytesOf(const Object* object) { return reinterpret_cast<u8*>(const_cast<Object*>(object)); }
inline Object* objectAt(u8* address) { return reinterpret_cast<Object*>(address); }

inline HeaderBits& headerBitsOf(const Object* object) {
  return *reinterpret_cast<HeaderBits*>(bytesOf(object) - kHeaderBytes);
}

inline bool holdsReferences(const Object* object) { return object->methodTable()->hasReferences(); }

}  // namespace hearth::gc
