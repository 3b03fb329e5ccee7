#include "gc/block_space.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "support/error.h"

namespace hearth::gc {
namespace {

constexpr size_t kWordBits = 64;
constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kSmallestHeapBytes = size_t{64} << 20;
// A short run stays within these, and never waits for a huge page.
constexpr size_t kSmallPagedBytes = size_t{4} << 20;
// About what the small pages of the same range would take.
constexpr std::chrono::microseconds kSlowHugePageTime{1000};
constexpr size_t kMinBackOffBytes = size_t{32} << 20;
// Beyond this, an array may well be sparse.
constexpr size_t kMaxPrefaultedBytes = size_t{256} << 20;

u8* reserveTable(size_t bytes) {
  u8* table = reserveMemory(bytes);
  if (table == nullptr) fatal("cannot reserve {} bytes of address space for the collector's tables", bytes);
  return table;
}

}  // namespace

u8* reserveMemory(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<u8*>(memory);
}

void BlockSpace::reserve(size_t bytes) {
  bytes = alignUp(std::max(bytes, kSmallestHeapBytes), kHugePageBytes);
  u8* memory = nullptr;
  while ((memory = reserveMemory(bytes + kHugePageBytes)) == nullptr) {
    bytes = alignUp(bytes / 2, kHugePageBytes);
    if (bytes < kSmallestHeapBytes) fatal("cannot reserve address space for the managed heap");
  }
  const uintptr_t base = alignUp(reinterpret_cast<uintptr_t>(memory), kHugePageBytes);
  pagedBytes_ = kSmallPagedBytes;

  capacity_ = static_cast<u32>(bytes >> kBlockShift);
  const size_t markBytes = bytes >> kLineShift;
  const size_t cardBytes = bytes >> kCardShift;
  const size_t blockTableBytes = capacity_ * sizeof(Block);
  u8* marks = reserveTable(markBytes + cardBytes + blockTableBytes + capacity_ + capacity_ / 8);
  u8* cards = marks + markBytes;
  blocks_ = reinterpret_cast<Block*>(cards + cardBytes);
  dirtyBlocks_ = cards + cardBytes + blockTableBytes;
  takenBits_ = reinterpret_cast<u64*>(dirtyBlocks_ + capacity_);

  const auto biased = [](u8* table, uintptr_t bias) {
    return reinterpret_cast<u8*>(reinterpret_cast<uintptr_t>(table) - bias);
  };
  barrierTables = {base, bytes, biased(marks, base >> kLineShift), biased(cards, base >> kCardShift)};
}

// A huge page usually costs a tenth of the small ones that it replaces. But it costs several times more when the kernel
// must compact memory for it, or a hypervisor has taken the free ones back. So each is timed, and after a slow one the
// heap grows in small pages for a while.
void BlockSpace::choosePages(size_t usedBytes) {
  if (usedBytes > pagedBytes_ + kMaxPrefaultedBytes) pagedBytes_ = alignUp(usedBytes, kHugePageBytes);
  while (pagedBytes_ < usedBytes) {
    u8* page = blockAddress(0) + pagedBytes_;
    madvise(page, kHugePageBytes, MADV_HUGEPAGE);
    const auto start = std::chrono::steady_clock::now();
    *static_cast<volatile u8*>(page) = 0;
    const bool wasSlow = std::chrono::steady_clock::now() - start > kSlowHugePageTime;
    pagedBytes_ += wasSlow ? std::max(kMinBackOffBytes, alignUp(pagedBytes_ / 2, kHugePageBytes)) : kHugePageBytes;
  }
}

// At least `end` if there is no such block before it.
u32 BlockSpace::nextWith(bool isTaken, u32 from, u32 end) const {
  while (from < end) {
    const u64 word = takenBits_[from / kWordBits];
    if (const u64 bits = (isTaken ? word : ~word) >> (from % kWordBits)) return from + std::countr_zero(bits);
    from = alignUp(from + 1, kWordBits);
  }
  return from;
}

void BlockSpace::setTaken(u32 first, u32 count, bool isTaken) {
  for (u32 index = first; index != first + count; ++index) {
    const u64 bit = u64{1} << (index % kWordBits);
    u64& word = takenBits_[index / kWordBits];
    word = isTaken ? word | bit : word & ~bit;
  }
}

u32 BlockSpace::take(u32 count) {
  lowestFree_ = nextWith(false, lowestFree_, capacity_);
  for (u32 first = lowestFree_; size_t{first} + count <= capacity_;) {
    const u32 obstacle = nextWith(true, first, first + count);
    if (obstacle >= first + count) {
      setTaken(first, count, true);
      taken_ += count;
      frontier_ = std::max(frontier_, first + count);
      choosePages(size_t{frontier_} << kBlockShift);
      return first;
    }
    first = nextWith(false, obstacle, capacity_);
  }
  return kNoBlock;
}

void BlockSpace::free(u32 first, u32 count) {
  setTaken(first, count, false);
  for (u32 index = first; index != first + count; ++index) blocks_[index].state = BlockState::Free;
  taken_ -= count;
  lowestFree_ = std::min(lowestFree_, first);
}

void BlockSpace::decommitFreeBlocks(size_t keptBytes) {
  const auto isSpare = [&](u32 index) {
    return index < frontier_ && blocks_[index].state == BlockState::Free && blocks_[index].isCommitted;
  };
  u32 index = 0;
  for (size_t kept = 0; index < frontier_ && kept < keptBytes; ++index) {
    if (isSpare(index)) kept += kBlockBytes;
  }
  for (; index < frontier_; ++index) {
    const u32 first = index;
    while (isSpare(index)) ++index;
    // The system refuses for memory that the program has locked, which then keeps its contents.
    if (index == first || madvise(blockAddress(first), (index - first) * kBlockBytes, MADV_DONTNEED) != 0) continue;
    for (u32 freed = first; freed != index; ++freed) blocks_[freed].isCommitted = false;
  }
}

size_t BlockSpace::committedBytes() const {
  return kBlockBytes *
         std::count_if(blocks_, blocks_ + frontier_, [](const Block& block) { return block.isCommitted; });
}

}  // namespace hearth::gc
