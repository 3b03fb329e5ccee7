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

// Stands for a key that was removed, as long as the search for another must pass it.
constexpr const void* kRemoved = &insertionLock;

DispatchCache::Entry& entryAt(DispatchCache* cache, u64 index) { return cache->entries()[index & cache->mask]; }

bool isInUse(const DispatchCache::Entry& entry) {
  const void* key = entry.key.load(std::memory_order_relaxed);
  return key != nullptr && key != kRemoved;
}

void place(DispatchCache* cache, const void* key, const void* value) {
  u64 index = DispatchCache::firstProbe(key);
  while (isInUse(entryAt(cache, index))) ++index;
  DispatchCache::Entry& entry = entryAt(cache, index);
  entry.value = value;
  if (entry.key.exchange(key, std::memory_order_release) == nullptr) ++keyCount(cache);
}

// How far the entry lies behind its first probe.
u64 displacementAt(DispatchCache* cache, u64 index) {
  return (index - DispatchCache::firstProbe(entryAt(cache, index).key)) & cache->mask;
}

bool isPassedBySearches(DispatchCache* cache, u64 index) {
  for (u64 later = index + 1; entryAt(cache, later).key != nullptr; ++later) {
    if (isInUse(entryAt(cache, later)) && displacementAt(cache, later) >= later - index) return true;
  }
  return false;
}

void remove(DispatchCache* cache, u64 index) {
  const u64 displacement = displacementAt(cache, index);
  entryAt(cache, index).key = kRemoved;
  for (u64 back = 0; back <= displacement; ++back) {
    if (entryAt(cache, index - back).key != kRemoved || isPassedBySearches(cache, index - back)) continue;
    entryAt(cache, index - back).key = nullptr;
    --keyCount(cache);
  }
}

// An entry whose key dies before the type does. It lies in the key's context, and removes the entry when that goes.
class MortalEntry {
 public:
  MortalEntry(MethodTable* type, const void* key) : type_(type), key_(key) {}
  MortalEntry(const MortalEntry&) = delete;
  MortalEntry& operator=(const MortalEntry&) = delete;

  ~MortalEntry() {
    const LockGuard guard(insertionLock);
    DispatchCache* cache = type_->dispatchCache();
    if (const DispatchCache::Entry* entry = cache->find(key_)) remove(cache, entry - cache->entries());
  }

 private:
  MethodTable* type_;
  const void* key_;
};

u64 sizeWith(DispatchCache* cache, const void* key) {
  const u64 count = cache == DispatchCache::empty() ? 1 : keyCount(cache) + 1;
  const auto collidesAt = [&](u64 size) {
    return std::ranges::any_of(entriesOf(cache), [&](const DispatchCache::Entry& entry) {
      return isInUse(entry) &&
             ((DispatchCache::firstProbe(entry.key) ^ DispatchCache::firstProbe(key)) & (size - 1)) == 0;
    });
  };
  u64 size = std::max<u64>(cache->mask + 1, 4);
  while (size < 2 * count || (size < kMaxSparseness * count && collidesAt(size))) size *= 2;
  return size;
}

}  // namespace

DispatchCache* DispatchCache::empty() { return &emptyCache.header; }

void DispatchCache::insert(MethodTable* type, const void* key, LoadContext& keyContext, const void* value) {
  const bool isMortal = !type->loadContext().diesNoLaterThan(keyContext);
  if (isMortal && !keyContext.diesNoLaterThan(type->loadContext())) return;
  const LockGuard guard(insertionLock);
  DispatchCache* cache = type->dispatchCache();
  if (cache->find(key) != nullptr) return;
  if (isMortal) keyContext.lowFrequencyHeap().make<MortalEntry>(type, key);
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
    if (isInUse(entry)) place(larger, entry.key, entry.value);
  }
  place(larger, key, value);
  type->dispatchCache_.store(larger, std::memory_order_release);
}

}  // namespace hearth
