// Hands out small blocks of the near region and takes them back, without system calls. A load context that holds a
// single DynamicMethod needs about a kilobyte, and a service can have a hundred thousand of them: far more than the
// kernel allows a process mappings.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "support/integers.h"
#include "support/mutex.h"

namespace hearth {

class BlockPool {
 public:
  static constexpr size_t kSmallestBlock = 256;
  static constexpr size_t kLargestBlock = size_t{32} << 10;

  // Code is written at another address than it runs at.
  struct Block {
    u8* start = nullptr;
    u8* writable = nullptr;
  };

  // The size of the block that serves a request. Beyond `kLargestBlock` it is whole pages, which no pool has.
  static size_t blockSizeFor(size_t bytes);

  // Slabs are never given back.
  constexpr explicit BlockPool(Block (*newSlab)(size_t size)) : newSlab_(newSlab) {}

  // `size` comes from `blockSizeFor`. The block holds what its last user left in it.
  Block take(size_t size);
  void give(Block block, size_t size);

  // Forgets all that is free.
  void abandon();

 private:
  static constexpr size_t classOf(size_t size) { return std::countr_zero(size / kSmallestBlock); }

  Mutex lock_;
  Block (*newSlab_)(size_t size);
  Block unused_;  // of the latest slab
  size_t unusedBytes_ = 0;
  std::array<std::vector<Block>, std::bit_width(kLargestBlock / kSmallestBlock)> free_;
};

}  // namespace hearth
