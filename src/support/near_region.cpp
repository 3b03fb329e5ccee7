#include "support/near_region.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "support/error.h"
#include "support/mutex.h"

// The linker defines them.
extern "C" char __executable_start[];  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" char _end[];                // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace hearth {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr uintptr_t kReach = uintptr_t{1} << 31;
constexpr uintptr_t kPlacementStep = uintptr_t{2} << 20;

struct Range {
  u8* start;
  u8* end;
};

constinit std::atomic<u8*> regionBase{nullptr};
constinit Mutex regionLock;
// Sorted by address, with no two ranges adjacent.
constinit std::vector<Range>* freeRanges = nullptr;

bool tryReserveAt(uintptr_t address) {
  void* wanted = reinterpret_cast<void*>(address);
  void* result = mmap(wanted, NearRegion::kSize, PROT_NONE, kAnonymous | MAP_FIXED_NOREPLACE, -1, 0);
  // Kernels before 4.17 take the address as a hint.
  if (result != wanted && result != MAP_FAILED) munmap(result, NearRegion::kSize);
  return result == wanted;
}

// Below the executable is preferred, because the C heap grows upwards from its end.
u8* placeRegion() {
  const auto imageStart = reinterpret_cast<uintptr_t>(__executable_start);
  const auto imageEnd = reinterpret_cast<uintptr_t>(_end);
  for (uintptr_t end = imageStart & ~(kPlacementStep - 1);
       end > NearRegion::kSize && imageEnd - (end - NearRegion::kSize) < kReach; end -= kPlacementStep) {
    if (tryReserveAt(end - NearRegion::kSize)) return reinterpret_cast<u8*>(end - NearRegion::kSize);
  }
  for (uintptr_t start = (imageStart + kReach - NearRegion::kSize - 1) & ~(kPlacementStep - 1); start >= imageEnd;
       start -= kPlacementStep) {
    if (tryReserveAt(start)) return reinterpret_cast<u8*>(start);
  }
  fatal("cannot reserve {} MB of address space near the executable; check `ulimit -v`", NearRegion::kSize >> 20);
}

// The caller holds the lock.
std::vector<Range>& placedFreeRanges() {
  if (freeRanges == nullptr) {
    u8* start = placeRegion();
    freeRanges = new std::vector<Range>{{start, start + NearRegion::kSize}};
    regionBase.store(start, std::memory_order_release);
  }
  return *freeRanges;
}

}  // namespace

u8* NearRegion::reserve(size_t size) {
  if (size > kSize) raise(ErrorKind::OutOfMemory);
  size = alignUp(size, kPageSize);
  LockGuard guard(regionLock);
  std::vector<Range>& ranges = placedFreeRanges();
  auto range = std::ranges::find_if(ranges, [size](Range free) { return free.start + size <= free.end; });
  if (range == ranges.end()) raise(ErrorKind::OutOfMemory);
  u8* start = range->start;
  range->start += size;
  if (range->start == range->end) ranges.erase(range);
  return start;
}

u8* NearRegion::allocate(size_t size) {
  u8* start = reserve(size);
  if (mprotect(start, alignUp(size, kPageSize), PROT_READ | PROT_WRITE) != 0) {
    release(start, size);
    raise(ErrorKind::OutOfMemory);
  }
  return start;
}

void NearRegion::release(void* start, size_t size) {
  size = alignUp(size, kPageSize);
  // At the limit on mappings the old pages stay, and must not be handed out as zeroed.
  if (mmap(start, size, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0) == MAP_FAILED) return;

  Range freed{static_cast<u8*>(start), static_cast<u8*>(start) + size};
  LockGuard guard(regionLock);
  std::vector<Range>& ranges = placedFreeRanges();
  auto next = std::ranges::lower_bound(ranges, freed.start, {}, &Range::start);
  if (next != ranges.end() && next->start == freed.end) {
    freed.end = next->end;
    next = ranges.erase(next);
  }
  if (next != ranges.begin() && std::prev(next)->end == freed.start) {
    std::prev(next)->end = freed.end;
  } else {
    ranges.insert(next, freed);
  }
}

u8* NearRegion::base() {
  if (u8* start = regionBase.load(std::memory_order_acquire)) return start;
  LockGuard guard(regionLock);
  placedFreeRanges();
  return regionBase.load(std::memory_order_relaxed);
}

bool NearRegion::contains(const void* address) {
  const u8* start = regionBase.load(std::memory_order_acquire);
  return start != nullptr && reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < kSize;
}

}  // namespace hearth
