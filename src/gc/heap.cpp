#include "gc/heap.h"

#include <algorithm>
#include <cstring>

#include "gc/object_shape.h"

namespace hearth::gc {
namespace {

// A block with less room than this is not worth a visit.
constexpr size_t kMinRecyclableBytes = kBlockBytes / 32;
// Small holes are filled only once they add up to this.
constexpr size_t kToleratedFragmentBytes = size_t{8} << 20;

}  // namespace

[[clang::no_destroy]] constinit Heap heap;

void Heap::initialize(size_t reservedBytes, size_t limitBytes) {
  blocks_.reserve(reservedBytes);
  limitBytes_ = limitBytes;
}

u32 Heap::takeFree(u32 count) {
  if (blocks_.takenBytes() + count * kBlockBytes > limitBytes_) return BlockSpace::kNoBlock;
  const u32 first = blocks_.take(count);
  if (first != BlockSpace::kNoBlock) youngBytes_ += count * kBlockBytes;
  return first;
}

u32 Heap::takeRecyclable(size_t holeClass) {
  const RecyclableBlock block = recyclable_[holeClass].back();
  recyclable_[holeClass].pop_back();
  recyclableBytes_ -= block.holeBytes;
  if (holeClass < kFirstRoomyClass) fragmentBytes_ -= block.holeBytes;
  youngBytes_ += block.holeBytes;
  return block.index;
}

u32 Heap::takeSmall(size_t size) {
  const size_t fittingClass = std::bit_width((size + kHeaderBytes - 1) / kMinHoleBytes);
  const auto bestFragmentClass = [&] {
    for (size_t holeClass = kFirstRoomyClass; holeClass-- > fittingClass;) {
      if (!recyclable_[holeClass].empty()) return holeClass;
    }
    return kHoleClasses;
  }();
  const bool hasFragments = bestFragmentClass != kHoleClasses;
  if (hasFragments && fragmentBytes_ > kToleratedFragmentBytes) return takeRecyclable(bestFragmentClass);
  for (size_t holeClass = std::max(fittingClass, kFirstRoomyClass); holeClass < kHoleClasses; ++holeClass) {
    if (!recyclable_[holeClass].empty()) return takeRecyclable(holeClass);
  }
  const u32 index = takeFree(1);
  return index == BlockSpace::kNoBlock && hasFragments ? takeRecyclable(bestFragmentClass) : index;
}

u8* Heap::takeBlock(size_t size) {
  const std::lock_guard guard(lock_);
  const u32 index = takeSmall(size);
  if (index == BlockSpace::kNoBlock) return nullptr;
  blocks_[index].state = BlockState::Small;
  blocks_[index].isCommitted = true;
  youngBlocks_.push_back(index);
  return blockAddress(index);
}

u8* Heap::takeLarge(size_t size, Contents contents) {
  const size_t bytes = kLargeObjectOffset + size;
  const auto count = static_cast<u32>(alignUp(bytes, kBlockBytes) / kBlockBytes);
  u32 first = 0;
  {
    const std::lock_guard guard(lock_);
    first = takeFree(count);
    if (first == BlockSpace::kNoBlock) return nullptr;
    youngBlocks_.push_back(first);
  }
  const size_t zeroedBytes = contents == Contents::Zeroed ? bytes : kLargeObjectOffset + kArrayPrefixBytes;
  // Backwards, so that the start of the object is what stays in the cache.
  for (u32 offset = count; offset-- != 0;) {
    Block& block = blocks_[first + offset];
    if (const size_t start = offset * kBlockBytes; block.isCommitted && start < zeroedBytes) {
      std::memset(blockAddress(first + offset), 0, std::min(kBlockBytes, zeroedBytes - start));
    }
    block.state = offset == 0 ? BlockState::LargeHead : BlockState::LargeTail;
    block.run = offset == 0 ? count : offset;
    block.isCommitted = true;
  }
  return reinterpret_cast<u8*>(largeObjectIn(first));
}

size_t Heap::committedBytes() {
  const std::lock_guard guard(lock_);
  return blocks_.committedBytes();
}

void Heap::clearMarks() {
  Marks marks;
  for (u32 index = 0; index != blocks_.frontier(); ++index) {
    const Block& block = blocks_[index];
    if (block.state == BlockState::Small) {
      marks.clearRange(blockAddress(index), kBlockBytes);
    } else if (block.state == BlockState::LargeHead && marks.isSet(largeObjectIn(index))) {
      marks.clearRange(blockAddress(index),
                       holdsReferences(largeObjectIn(index)) ? block.run * kBlockBytes : kLineBytes);
    }
  }
}

void Heap::sweepSmall(u32 index) {
  size_t holes = 0;
  size_t holeBytes = 0;
  HoleFinder finder(blockAddress(index));
  for (Hole hole = finder.next(); !hole.empty(); hole = finder.next()) {
    ++holes;
    holeBytes += hole.size();
  }
  if (holeBytes == kBlockBytes) {
    blocks_.free(index, 1);
  } else if (holeBytes >= kMinRecyclableBytes) {
    const size_t holeClass = std::bit_width(holeBytes / holes / kMinHoleBytes) - 1;
    recyclable_[holeClass].push_back({index, static_cast<u32>(holeBytes)});
    recyclableBytes_ += holeBytes;
    if (holeClass < kFirstRoomyClass) fragmentBytes_ += holeBytes;
  }
}

void Heap::sweep(u32 index) {
  Block& block = blocks_[index];
  if (block.isHeld) {
    block.isHeld = false;
    youngBlocks_.push_back(index);
  } else if (block.state == BlockState::Small) {
    sweepSmall(index);
  } else if (block.state == BlockState::LargeHead && !Marks().isSet(largeObjectIn(index))) {
    blocks_.free(index, block.run);
  }
}

void Heap::sweepYoung() {
  std::vector<u32> young;
  young.swap(youngBlocks_);
  youngBlocks_.reserve(young.size());
  for (const u32 index : young) sweep(index);
  youngBytes_ = 0;
}

void Heap::sweepAll() {
  youngBlocks_.clear();
  for (auto& blocks : recyclable_) blocks.clear();
  recyclableBytes_ = fragmentBytes_ = 0;
  // Downwards, so that the lowest blocks are refilled first and the highest drain.
  for (u32 index = blocks_.frontier(); index-- != 0;) sweep(index);
  youngBytes_ = 0;
}

}  // namespace hearth::gc
