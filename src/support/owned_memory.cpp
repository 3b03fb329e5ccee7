#include "support/owned_memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstring>

#include "support/block_pool.h"
#include "support/error.h"
#include "support/near_region.h"

namespace hearth {
namespace {

using Entry = std::atomic<MemoryOwner*>;

constexpr size_t kGranuleSize = BlockPool::kSmallestBlock;
constexpr int kPoison = 0xDD;

constinit std::atomic<Entry*> table = nullptr;
constinit std::atomic<size_t> newlyOwnedBytes = 0;

[[clang::no_destroy]] constinit BlockPool dataPool([](size_t size) {
  u8* slab = NearRegion::allocate(size);
  return BlockPool::Block{slab, slab};
});

Entry* mapTable() {
  void* memory = mmap(nullptr, NearRegion::kSize / kGranuleSize * sizeof(Entry), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) raise(ErrorKind::OutOfMemory);
  return table = static_cast<Entry*>(memory);
}

size_t offsetOf(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(NearRegion::base());
}

}  // namespace

MemoryOwner* ownerAt(const void* address) noexcept {
  const Entry* entries = table.load(std::memory_order_acquire);
  if (entries == nullptr) return nullptr;
  const size_t offset = offsetOf(address);
  return offset < NearRegion::kSize ? entries[offset / kGranuleSize].load(std::memory_order_relaxed) : nullptr;
}

void setOwner(const void* start, size_t size, MemoryOwner* owner) {
  static Entry* const kEntries = mapTable();
  Entry* first = kEntries + offsetOf(start) / kGranuleSize;
  for (size_t i = 0; i < size / kGranuleSize; ++i) first[i].store(owner, std::memory_order_relaxed);
  if (owner != nullptr) newlyOwnedBytes.fetch_add(size, std::memory_order_relaxed);
}

u8* allocateOwned(size_t size, MemoryOwner* owner) {
  u8* start = size > BlockPool::kLargestBlock ? NearRegion::allocate(size)
                                              : static_cast<u8*>(std::memset(dataPool.take(size).start, 0, size));
  setOwner(start, size, owner);
  return start;
}

void releaseOwned(void* start, size_t size) {
  setOwner(start, size, nullptr);
  if (size > BlockPool::kLargestBlock) return NearRegion::release(start, size);
  // So that a pointer which outlives its context fails at once, and does not seem to work until the block is reused.
  std::memset(start, kPoison, size);
  dataPool.give({static_cast<u8*>(start), static_cast<u8*>(start)}, size);
}

size_t takeNewlyOwnedBytes() { return newlyOwnedBytes.exchange(0, std::memory_order_relaxed); }

}  // namespace hearth
