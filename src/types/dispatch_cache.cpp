#include "types/dispatch_cache.h"

#include <algorithm>
#include <span>

#include "types/load_context.h"
#include "types/method_table.h"

namespace hearth {
namespace {

// A table grows to give a new key its first probe, but not beyond this many entries for each key.
constexpr u64 kMaxSparseness = 8;

struct EmptyCache {
  DispatchCache header;
  DispatchCache::Entry entry;
};

constinit EmptyCache emptyCache = {};
constinit Mutex insertionLock;

// The number of keys lies in the word before a table.
u64& keyCount(DispatchCache* cache) { return reinterpret_cast<u64*>(cache)[-1]; }

std::span<DispatchCache::Entry> entriesOf(DispatchCache* cache) { return {cache->entries(), cache->mask + 1}; }

void place(DispatchCache* cache, const void* key, const void* value) {
  u64 index = DispatchCache::firstProbe(key);
  while (cache->entries()[index & cache->mask].key.load(std::memory_order_relaxed) != nullptr) ++index;
  DispatchCache::Entry& entry = cache->entries()[index & cache->mask];
  entry.value = value;
  entry.key.store(key, std::memory_order_release);
  ++keyCount(cache);
}

u64 sizeWith(DispatchCache* cache, const void* key) {
  const u64 count = cache == DispatchCache::empty() ? 1 : keyCount(cache) + 1;
  const auto collidesAt = [&](u64 size) {
    return std::ranges::any_of(entriesOf(cache), [&](const DispatchCache::Entry& entry) {
      const void* other = entry.key.load(std::memory_order_relaxed);
      return other != nullptr &&
             ((DispatchCache::firstProbe(other) ^ DispatchCache::firstProbe(key)) & (size - 1)) == 0;
    });
  };
  u64 size = std::max<u64>(cache->mask + 1, 4);
  while (size < 2 * count || (size < kMaxSparseness * count && collidesAt(size))) size *= 2;
  return size;
}

}  // namespace

DispatchCache* DispatchCache::empty() { return &emptyCache.header; }

void DispatchCache::insert(MethodTable* type, const void* key, const void* value) {
  const LockGuard guard(insertionLock);
  DispatchCache* cache = type->dispatchCache();
  if (cache->find(key) != nullptr) return;
  const u64 size = sizeWith(cache, key);
  if (size == cache->mask + 1) {
    place(cache, key, value);
    return;
  }
  // With the count and the mask in 16 bytes, no entry straddles a cache line.
  void* memory = type->loadContext().highFrequencyHeap().allocate((size + 1) * sizeof(Entry), sizeof(Entry));
  auto* larger = reinterpret_cast<DispatchCache*>(static_cast<u64*>(memory) + 1);
  larger->mask = size - 1;
  for (const Entry& entry : entriesOf(cache)) {
    if (const void* known = entry.key.load(std::memory_order_relaxed)) place(larger, known, entry.value);
  }
  place(larger, key, value);
  type->dispatchCache_.store(larger, std::memory_order_release);
}

}  // namespace hearth
