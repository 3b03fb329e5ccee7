// The collector knows nothing of sync blocks: it only clears their weak handles. When the free list runs out, the table
// is swept for cleared handles before it may grow, and it grows until half of it is free. So a sweep is paid for by the
// allocations since the last one.
#include "runtime/sync_block.h"

#include <utility>
#include <vector>

#include "support/error.h"
#include "support/mutex.h"

namespace hearth {
namespace {

constinit Mutex tableLock;

class Table {
 public:
  u32 size() const { return size_; }

  u32 allocate(Object* object) {
    if (free_.empty()) refill();
    const u32 index = free_.back();
    // A finalizer can still lock or hash the object, so the handle lasts through resurrection.
    SyncBlock::at(index).object = gc::newHandle(gc::HandleKind::WeakTrackResurrection, object);
    free_.pop_back();
    return index;
  }

  void free(u32 index) {
    gc::freeHandle(std::exchange(SyncBlock::at(index).object, nullptr));
    free_.push_back(index);
  }

 private:
  void refill() {
    for (u32 index = 0; index < size_; ++index) {
      if (*SyncBlock::at(index).object == nullptr) free(index);
    }
    while (free_.size() <= size_ / 2 && size_ / SyncBlock::kChunkSize < SyncBlock::kMaxChunks) addChunk();
    if (free_.empty()) raise(ErrorKind::OutOfMemory);
  }

  void addChunk() {
    SyncBlock::chunks[size_ / SyncBlock::kChunkSize] = new SyncBlock[SyncBlock::kChunkSize];
    size_ += SyncBlock::kChunkSize;
    for (u32 i = 1; i <= SyncBlock::kChunkSize; ++i) free_.push_back(size_ - i);
  }

  u32 size_ = 0;
  std::vector<u32> free_;
};

Table& table() {
  static auto* instance = new Table;
  return *instance;
}

}  // namespace

SyncBlock& SyncBlock::inflate(Object* object) {
  HeaderWord word = HeaderWord::load(object);
  if (word.hasSyncBlock()) return at(word.syncBlockIndex());

  LockGuard guard(tableLock);
  word = HeaderWord::load(object);
  if (word.hasSyncBlock()) return at(word.syncBlockIndex());
  const u32 index = table().allocate(object);
  SyncBlock& block = at(index);
  // Other threads may still lock, unlock and hash, but cannot inflate.
  do {
    block.lock.reset(word.thinOwner(), word.thinRecursion());
    block.hash.store(word.hash(), std::memory_order_relaxed);
  } while (!word.replace(object, HeaderWord::kSyncBlockTag | index));
  return block;
}

void SyncBlock::forEach(const std::function<void(u32 index, SyncBlock&)>& visit) {
  LockGuard guard(tableLock);
  for (u32 index = 0; index < table().size(); ++index) {
    SyncBlock& block = at(index);
    if (block.object != nullptr && *block.object != nullptr) visit(index, block);
  }
}

size_t SyncBlock::capacity() {
  LockGuard guard(tableLock);
  return table().size();
}

}  // namespace hearth
