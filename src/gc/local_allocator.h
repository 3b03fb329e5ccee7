// One thread's share of the heap, and its record of where it put its objects.
#pragma once

#include <atomic>
#include <vector>

#include "gc/allocator.h"
#include "gc/holes.h"

namespace hearth::gc {

// Young objects that lie end to end. `end` is the address that one more would have had.
struct Span {
  u8* begin;
  u8* end;
};

class LocalAllocator {
 public:
  // Serves the calling thread's `allocationBuffer`.
  LocalAllocator();

  // Memory for an object from the blocks that this thread has already, or null.
  u8* tryAllocate(size_t size, Contents contents);
  // Memory from a new block, or null if the heap is full.
  u8* allocateInNewBlock(size_t size, Contents contents);

  // Ends the open spans and gives up the blocks. A thread that may be within an inline allocation keeps its buffer.
  void retire(bool keepsBuffer);
  // The part of the inline buffer that has no objects yet.
  Span unusedBuffer() const { return {small_.buffer->cursor, small_.buffer->limit}; }

  std::vector<Span>& spans() { return spans_; }
  u64 allocatedBytes() const { return retiredBytes() + small_.openBytes() + medium_.openBytes(); }
  // Any thread may ask. It leaves out the open spans.
  u64 retiredBytes() const { return retiredBytes_.load(std::memory_order_relaxed); }

  // Keeps the inline buffers empty, so that every allocation can be counted.
  static inline bool disablesInlineBuffers = false;

 private:
  // A bump pointer that moves through the holes of one block.
  struct Lane {
    AllocationBuffer* buffer;
    u8* spanBegin = nullptr;
    HoleFinder holes = {};

    size_t openBytes() const { return buffer->cursor - spanBegin; }
  };

  Lane& laneFor(size_t size);
  bool enterNextHole(Lane& lane, size_t size);
  void closeSpan(Lane& lane);
  void countBytes(size_t bytes) { retiredBytes_.store(retiredBytes() + bytes, std::memory_order_relaxed); }

  // What fits every hole goes through the inline buffer, which wastes none of them. A bigger object that does not fit
  // the rest of that buffer takes the second lane, which skips the holes that are too small.
  Lane small_;
  AllocationBuffer mediumBuffer_ = {};
  Lane medium_;
  std::vector<Span> spans_;
  std::atomic<u64> retiredBytes_ = 0;
};

}  // namespace hearth::gc
