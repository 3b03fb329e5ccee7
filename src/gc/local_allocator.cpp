#include "gc/local_allocator.h"

#include <algorithm>
#include <cstring>

#include "gc/heap.h"
#include "gc/object_shape.h"

namespace hearth::gc {

constinit thread_local AllocationBuffer allocationBuffer = {};

LocalAllocator::LocalAllocator() : small_{&allocationBuffer}, medium_{&mediumBuffer_} {}

LocalAllocator::Lane& LocalAllocator::laneFor(size_t size) {
  return size + kHeaderBytes <= kMinHoleBytes && !disablesInlineBuffers ? small_ : medium_;
}

void LocalAllocator::closeSpan(Lane& lane) {
  if (lane.openBytes() == 0) return;
  spans_.push_back({lane.spanBegin, lane.buffer->cursor});
  countBytes(lane.openBytes());
  lane.spanBegin = lane.buffer->cursor;
}

bool LocalAllocator::enterNextHole(Lane& lane, size_t size) {
  const Hole hole = lane.holes.next(std::max(size + kHeaderBytes, kMinHoleBytes));
  if (hole.empty()) return false;
  closeSpan(lane);
  lane.spanBegin = hole.data() + kHeaderBytes;
  *lane.buffer = {lane.spanBegin, hole.data() + hole.size()};
  if (&lane == &small_) std::memset(hole.data(), 0, hole.size() - kHeaderBytes);
  return true;
}

u8* LocalAllocator::tryAllocate(size_t size, Contents contents) {
  if (u8* memory = small_.buffer->tryBump(size)) return memory;
  Lane& lane = laneFor(size);
  u8* memory = lane.buffer->tryBump(size);
  if (memory == nullptr) {
    if (!enterNextHole(lane, size)) return nullptr;
    memory = lane.buffer->tryBump(size);
  }
  if (&lane == &medium_) {
    std::memset(memory - kHeaderBytes, 0, contents == Contents::Zeroed ? size : kHeaderBytes + kArrayPrefixBytes);
  }
  return memory;
}

u8* LocalAllocator::allocateInNewBlock(size_t size, Contents contents) {
  if (size > kMaxSmallObjectBytes) {
    u8* memory = heap.takeLarge(size, contents);
    if (memory != nullptr) countBytes(size);
    return memory;
  }
  u8* block = heap.takeBlock(size);
  if (block == nullptr) return nullptr;
  laneFor(size).holes = HoleFinder(block);
  return tryAllocate(size, contents);
}

void LocalAllocator::retire(bool keepsBuffer) {
  for (Lane* lane : {&small_, &medium_}) {
    closeSpan(*lane);
    lane->holes = {};
    if (lane == &small_ && keepsBuffer) continue;
    *lane->buffer = {};
    lane->spanBegin = nullptr;
  }
}

}  // namespace hearth::gc
