// Remembers, for one MethodTable, where its interface and generic virtual calls go and what its objects cast to.
//
// Generated code probes it without a lock, once: `entries[firstProbe(key) & mask]`. On a miss it calls
// `dispatchTarget` or `isInstanceOf`, which probe further and fill the cache. An entry is written value before key,
// and changes only once its key has been unloaded. A table that is replaced stays readable.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {

class LoadContext;
class MethodTable;

struct DispatchCache {
  // A MethodDesc maps to a CallTarget*, and a TypeHandle to 1 or 0.
  struct Entry {
    std::atomic<const void*> key;
    const void* value;
  };

  static constexpr u32 kHashMultiplier = 0x9E3779B1;
  static constexpr u32 kHashShift = 16;
  static constexpr u32 kEntriesOffset = 8;

  static u32 firstProbe(const void* key) {
    return static_cast<u32>(reinterpret_cast<uintptr_t>(key)) * kHashMultiplier >> kHashShift;
  }

  Entry* entries() { return reinterpret_cast<Entry*>(this + 1); }

  const Entry* find(const void* key) {
    // A table is never full, so an empty entry ends the search.
    for (u64 i = firstProbe(key);; ++i) {
      const Entry& entry = entries()[i & mask];
      const void* found = entry.key.load(std::memory_order_acquire);
      if (found == key) return &entry;
      if (found == nullptr) return nullptr;
    }
  }

  static DispatchCache* empty();
  // Does nothing if neither the type's context nor the key's keeps the other alive.
  static void insert(MethodTable* type, const void* key, LoadContext& keyContext, const void* value);

  u64 mask;
};

}  // namespace hearth
