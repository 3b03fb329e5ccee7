#include "support/block_pool.h"

#include <algorithm>
#include <utility>

#include "support/near_region.h"

namespace hearth {
namespace {

constexpr size_t kSlabSize = size_t{1} << 20;

}  // namespace

size_t BlockPool::blockSizeFor(size_t bytes) {
  return bytes > kLargestBlock ? alignUp(bytes, kPageSize) : std::bit_ceil(std::max(bytes, kSmallestBlock));
}

BlockPool::Block BlockPool::take(size_t size) {
  const LockGuard guard(lock_);
  if (std::vector<Block>& free = free_[classOf(size)]; !free.empty()) {
    const Block block = free.back();
    free.pop_back();
    return block;
  }
  if (unusedBytes_ < size) {
    unused_ = newSlab_(kSlabSize);
    unusedBytes_ = kSlabSize;
  }
  unusedBytes_ -= size;
  return std::exchange(unused_, {unused_.start + size, unused_.writable + size});
}

void BlockPool::give(Block block, size_t size) {
  const LockGuard guard(lock_);
  free_[classOf(size)].push_back(block);
}

void BlockPool::abandon() {
  const LockGuard guard(lock_);
  free_ = {};
  unusedBytes_ = 0;
}

}  // namespace hearth
