// The heap of a generational mark-region collector with sticky marks.
//
// The heap is one range of 32 KB blocks. Threads bump-allocate into whole free blocks, and into the holes between the
// survivors in others; an object too big for a block gets a run of blocks to itself. Nothing moves, so pinning is free.
//
// An object is old if it is marked (marks.h), and marks stay from one collection to the next. A minor collection marks
// from the roots and the dirty cards (barrier.h), stops at what is marked already, and looks only at the blocks that
// were allocated into. So it costs in proportion to the survivors, and never touches a dead object. A full collection
// clears the marks first. Sweeping a block means reading its marks, to sort it by the size of its holes.
//
// Between collections:
// - every object that has not been found dead is marked, or lies in a span of a thread's allocator, or is large;
// - every old slot that holds a young object lies in a dirty card;
// - a free block has no marks.
//
// Only stack words are ambiguous. Every other reference is visited through its slot, as evacuation would need.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "gc/allocator.h"
#include "gc/block_space.h"
#include "gc/holes.h"

namespace hearth::gc {

constexpr size_t kMaxSmallObjectBytes = kBlockBytes - kHeaderBytes;

// Puts the elements of a large array at the start of a cache line.
constexpr size_t kLargeObjectOffset = 48;

inline Object* largeObjectIn(u32 block) { return reinterpret_cast<Object*>(blockAddress(block) + kLargeObjectOffset); }

class Heap {
 public:
  void initialize(size_t reservedBytes, size_t limitBytes);

  // A block with a hole for an object of `size`, or null if the heap is full.
  u8* takeBlock(size_t size);
  // The address for a large object, or null if the heap is full. Its header is zero.
  u8* takeLarge(size_t size, Contents contents);

  // The space that was handed out since the last collection.
  size_t youngBytes() const { return youngBytes_.load(std::memory_order_relaxed); }

  size_t committedBytes();
  size_t limitBytes() const { return limitBytes_; }
  void setLimit(size_t bytes) { limitBytes_ = bytes; }

  // The rest is for a stopped world.

  void clearMarks();
  void sweepYoung();
  void sweepAll();

  // Blocks in use, less their holes. It is exact right after a sweep.
  size_t occupiedBytes() const { return blocks_.takenBytes() - recyclableBytes_; }

  BlockSpace& blocks() { return blocks_; }
  // The blocks that were allocated into since the last collection; of a large object, the first.
  const std::vector<u32>& youngBlocks() const { return youngBlocks_; }

 private:
  // Class n holds the blocks whose mean hole has at least `kMinHoleBytes << n` bytes.
  static constexpr size_t kHoleClasses = 8;
  // Below this class, allocation leaves its fast path so often that a little unused memory is the better bargain.
  static constexpr size_t kFirstRoomyClass = 4;

  struct RecyclableBlock {
    u32 index;
    u32 holeBytes;
  };

  u32 takeFree(u32 count);
  u32 takeSmall(size_t size);
  u32 takeRecyclable(size_t holeClass);
  void sweep(u32 index);
  void sweepSmall(u32 index);

  std::mutex lock_;
  BlockSpace blocks_;
  std::atomic<size_t> limitBytes_ = 0;
  std::atomic<size_t> youngBytes_ = 0;
  std::vector<u32> youngBlocks_;
  std::array<std::vector<RecyclableBlock>, kHoleClasses> recyclable_;
  size_t recyclableBytes_ = 0;
  size_t fragmentBytes_ = 0;  // the part of that below kFirstRoomyClass
};

[[clang::no_destroy]] extern constinit Heap heap;

}  // namespace hearth::gc
