#include "support/arena.h"

#include <sys/mman.h>

#include <algorithm>

#include "support/block_pool.h"
#include "support/error.h"
#include "support/near_region.h"
#include "support/owned_memory.h"

namespace hearth {
namespace {

// Chunks grow with the arena, so that a small load context stays small and a large one makes few system calls.
constexpr size_t kSmallestChunk = size_t{64} << 10;
constexpr size_t kSmallestOwnedChunk = 512;
constexpr size_t kLargestChunk = size_t{2} << 20;

}  // namespace

// Lies at the start of the memory that it describes.
struct Arena::Chunk {
  Chunk* next;
  size_t size;
  std::atomic<size_t> used;

  void* tryAllocate(size_t bytes, size_t alignment) {
    size_t before = used.load(std::memory_order_relaxed);
    for (;;) {
      const size_t offset = alignUp(before, alignment);
      if (bytes > size - offset) return nullptr;
      if (used.compare_exchange_weak(before, offset + bytes, std::memory_order_relaxed)) {
        return reinterpret_cast<u8*>(this) + offset;
      }
    }
  }
};

struct Arena::Destructor {
  void* object;
  void (*destroy)(void*);
  Destructor* next;
};

Arena::~Arena() {
  runDestructors();
  while (Chunk* chunk = chunks_) {
    chunks_ = chunk->next;
    owner_ != nullptr ? releaseOwned(chunk, chunk->size) : NearRegion::release(chunk, chunk->size);
  }
}

void* Arena::allocate(size_t size, size_t alignment) {
  if (Chunk* chunk = current_.load(std::memory_order_acquire)) {
    if (void* result = chunk->tryAllocate(size, alignment)) return result;
  }
  return allocateInNewChunk(size, alignment);
}

void* Arena::allocateInNewChunk(size_t size, size_t alignment) {
  if (size > NearRegion::kSize) raise(ErrorKind::OutOfMemory);
  LockGuard guard(lock_);
  if (Chunk* latest = current_.load(std::memory_order_relaxed)) {
    if (void* result = latest->tryAllocate(size, alignment)) return result;
  }
  // A large request gets a chunk of its own, and the rest of the current one stays in use.
  const size_t regularSize =
      std::clamp(reservedBytes_, owner_ != nullptr ? kSmallestOwnedChunk : kSmallestChunk, kLargestChunk);
  const size_t neededSize = alignUp(sizeof(Chunk), alignment) + size;
  const bool isLarge = neededSize > regularSize / 2;
  const size_t chunkSize = BlockPool::blockSizeFor(isLarge ? neededSize : regularSize);
  u8* memory = owner_ != nullptr ? allocateOwned(chunkSize, owner_) : NearRegion::allocate(chunkSize);
  // Large requests are for tables whose slots are read before they are written. Each page would fault twice, and
  // interrupt the other threads to replace the page of zeros.
  if (isLarge && owner_ == nullptr && chunkSize <= kLargestChunk) madvise(memory, chunkSize, MADV_POPULATE_WRITE);
  chunks_ = new (memory) Chunk{chunks_, chunkSize, sizeof(Chunk)};
  reservedBytes_ += chunkSize;
  void* result = chunks_->tryAllocate(size, alignment);
  if (!isLarge) current_.store(chunks_, std::memory_order_release);
  return result;
}

void Arena::addDestructor(void* object, void (*destroy)(void*)) {
  auto* added = make<Destructor>(Destructor{object, destroy, destructors_.load()});
  while (!destructors_.compare_exchange_weak(added->next, added)) {
  }
}

void Arena::runDestructors() {
  for (Destructor* next = destructors_.exchange(nullptr); next != nullptr; next = next->next)
    next->destroy(next->object);
}

std::string_view Arena::copyString(std::string_view text) {
  auto* copy = static_cast<char*>(allocate(text.size() + 1, 1));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

bool Arena::contains(const void* address) const {
  LockGuard guard(lock_);
  for (const Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
    if (reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(chunk) < chunk->size) return true;
  }
  return false;
}

size_t Arena::usedBytes() const {
  LockGuard guard(lock_);
  size_t total = 0;
  for (const Chunk* chunk = chunks_; chunk != nullptr; chunk = chunk->next) {
    total += chunk->used.load(std::memory_order_relaxed) - sizeof(Chunk);
  }
  return total;
}

size_t Arena::reservedBytes() const {
  LockGuard guard(lock_);
  return reservedBytes_;
}

}  // namespace hearth
