// The heap's address range, divided into blocks, and which of them are free. Blocks are taken lowest first, so the
// young generation keeps reusing the same cached memory and the top of the range is what goes back to the system.
#pragma once

#include "gc/barrier.h"
#include "support/integers.h"

namespace hearth::gc {

constexpr unsigned kBlockShift = 15;
constexpr size_t kBlockBytes = size_t{1} << kBlockShift;

enum class BlockState : u8 { Free, Small, LargeHead, LargeTail };

struct Block {
  BlockState state;
  bool isCommitted;   // it has been written to since the system last zeroed it
  bool isHeld;        // a thread keeps allocating in it across this collection
  bool hasCandidate;  // a stack word may point to a young object in it
  u32 run;            // LargeHead: the object's blocks. LargeTail: the distance to its head
};

// Zeroed address space that costs nothing until it is touched. Null if the system refuses.
u8* reserveMemory(size_t bytes);

inline u8* blockAddress(size_t index) { return reinterpret_cast<u8*>(barrierTables.heapBase + (index << kBlockShift)); }

inline u32 blockIndexOf(const void* address) {
  return static_cast<u32>((reinterpret_cast<uintptr_t>(address) - barrierTables.heapBase) >> kBlockShift);
}

class BlockSpace {
 public:
  static constexpr u32 kNoBlock = ~0U;

  // Reserves the heap and its side tables, and fills in `barrierTables`.
  void reserve(size_t bytes);

  // The first of `count` adjacent blocks, or kNoBlock.
  u32 take(u32 count);
  void free(u32 first, u32 count);

  // Gives all but the lowest `keptBytes` of free memory back to the system.
  void decommitFreeBlocks(size_t keptBytes);

  Block& operator[](u32 index) { return blocks_[index]; }
  // No block from here on has ever been used.
  u32 frontier() const { return frontier_; }
  size_t takenBytes() const { return size_t{taken_} << kBlockShift; }
  size_t committedBytes() const;

  // A byte for each block, which is nonzero if it may have a dirty card.
  u8* dirtyBlocks() const { return dirtyBlocks_; }

 private:
  void choosePages(size_t usedBytes);
  u32 nextWith(bool isTaken, u32 from, u32 end) const;
  void setTaken(u32 first, u32 count, bool isTaken);

  Block* blocks_ = nullptr;
  u64* takenBits_ = nullptr;
  u8* dirtyBlocks_ = nullptr;
  size_t pagedBytes_ = 0;  // the size of page is settled up to here
  u32 capacity_ = 0;
  u32 frontier_ = 0;
  u32 taken_ = 0;
  u32 lowestFree_ = 0;  // a lower bound
};

}  // namespace hearth::gc
