#pragma once

#include <algorithm>
#include <atomic>

#include "support/arena.h"
#include "support/mutex.h"

namespace hearth {

// Maps the rows of a metadata table to pointers. Reading takes no lock. It starts out empty, and grows with its table.
template <typename T>
class RowMap {
 public:
  T find(u32 row) const {
    const Block* block = block_.load(std::memory_order_acquire);
    return block != nullptr && row < block->size() ? (*block)[row].load(std::memory_order_acquire) : T{};
  }

  // Returns the value that got there first. `row` is at most `rowCount`.
  T publish(u32 row, T value, u32 rowCount, Arena& heap) {
    const LockGuard guard(lock_);
    Block* block = block_.load(std::memory_order_relaxed);
    if (block == nullptr || row >= block->size()) {
      const size_t known = block == nullptr ? 0 : block->size();
      auto* larger = heap.make<Block>(heap.makeArray<std::atomic<T>>(std::max<size_t>(rowCount + 1, 2 * known)));
      for (size_t i = 0; i < known; ++i) (*larger)[i].store((*block)[i].load(), std::memory_order_relaxed);
      block = larger;
      block_.store(larger, std::memory_order_release);
    }
    if (const T earlier = (*block)[row].load(std::memory_order_relaxed)) return earlier;
    (*block)[row].store(value, std::memory_order_release);
    return value;
  }

 private:
  using Block = std::span<std::atomic<T>>;

  std::atomic<Block*> block_ = nullptr;
  Mutex lock_;
};

}  // namespace hearth
