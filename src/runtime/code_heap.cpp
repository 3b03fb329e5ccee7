// No address is both writable and executable. A chunk is an anonymous file that is mapped twice: to execute in the near
// region, and to write anywhere else. Only the chunk that is being filled keeps its writable view. The small
// chunks of collectible contexts share such files, which keep both views.
#include "runtime/code_heap.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "runtime/code_map.h"
#include "runtime/glue_x64.h"
#include "support/arena.h"
#include "support/block_pool.h"
#include "support/error.h"
#include "support/near_region.h"
#include "support/owned_memory.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/type_names.h"

namespace hearth {
namespace {

// Unlike other memory, a chunk stays shared across `fork`. So a child never writes to a chunk that it inherited.
u32 forkDepth() {
  static u32 depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

BlockPool::Block mapCode(size_t size) {
  u8* executable = NearRegion::reserve(size);
  // Anonymous memory, because perf looks up no other kind in its map. Moving zero bytes makes a second view.
  void* writable = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (writable == MAP_FAILED || mremap(writable, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, executable) == MAP_FAILED ||
      mprotect(executable, size, PROT_READ | PROT_EXEC) != 0) {
    fatal("cannot map memory for generated code: {}", std::strerror(errno));
  }
  return {executable, static_cast<u8*>(writable)};
}

BlockPool& smallChunks() {
  [[clang::no_destroy]] static constinit BlockPool pool(mapCode);
  static constinit std::atomic<u32> poolForkDepth = 0;
  if (poolForkDepth.exchange(forkDepth()) != forkDepth()) pool.abandon();
  return pool;
}

class Chunk {
 public:
  Chunk(size_t size, MemoryOwner* owner)
      : size_(size), isOwned_(owner != nullptr), memory_(isPooled() ? smallChunks().take(size) : mapCode(size)) {
    if (isOwned_) setOwner(memory_.start, size, owner);
  }

  ~Chunk() {
    seal();
    if (onCodeFreed != nullptr) onCodeFreed({memory_.start, size_});
    unregisterCode(memory_.start, size_);
    if (isOwned_) setOwner(memory_.start, size_, nullptr);
    if (!isPooled()) {
      NearRegion::release(memory_.start, size_);
    } else if (isOurs()) {
      smallChunks().give(memory_, size_);
    }
  }

  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  bool hasRoom(size_t bytes) const { return isOurs() && bytes <= size_ - used_; }
  size_t size() const { return size_; }
  size_t used() const { return used_; }
  bool isOurs() const { return forkDepth_ == forkDepth(); }

  const u8* allocate(size_t bytes) {
    return memory_.start + std::exchange(used_, used_ + alignUp(bytes, CompiledCode::kAlignment));
  }

  u8* writableView(const u8* code) const { return memory_.writable + (code - memory_.start); }

  void publish(CodeInfo* code) { registerCode(code, std::exchange(last_, code)); }

  // Two system calls are cheaper than a fault for each page of each view.
  void populate() const {
    madvise(memory_.writable, size_, MADV_POPULATE_WRITE);
    madvise(memory_.start, size_, MADV_POPULATE_READ);
  }

  void seal() {
    if (!isPooled() && memory_.writable != nullptr) munmap(std::exchange(memory_.writable, nullptr), size_);
  }

 private:
  bool isPooled() const { return isOwned_ && size_ <= BlockPool::kLargestBlock; }

  size_t size_;
  bool isOwned_;
  BlockPool::Block memory_;
  size_t used_ = 0;
  CodeInfo* last_ = nullptr;
  u32 forkDepth_ = forkDepth();
};

class CodeHeap {
 public:
  static CodeHeap& of(LoadContext& context) {
    void* heap = context.codeHeap.load(std::memory_order_acquire);
    if (heap == nullptr) {
      auto made = std::make_unique<CodeHeap>(context);
      if (context.codeHeap.compare_exchange_strong(heap, made.get())) heap = made.release();
    }
    return *static_cast<CodeHeap*>(heap);
  }

  explicit CodeHeap(LoadContext& context)
      : owner_(context.isCollectible() ? &context : nullptr),
        tables_(context.lowFrequencyHeap()),
        nextChunkSize_(context.isDefault() ? kLargestChunk
                       : owner_ != nullptr ? kSmallestOwnedChunk
                                           : kSmallestChunk) {}

  const CodeInfo* install(const CompiledCode& code, std::span<const u8> bytes, std::span<const Patch> patches,
                          const SiteTable* sites) {
    const LockGuard guard(lock_);
    Chunk& chunk = chunkWithRoom(bytes.size());
    const u8* start = chunk.allocate(bytes.size());
    u8* writable = chunk.writableView(start);
    std::ranges::copy(bytes, writable);
    for (const Patch& patch : patches) {
      const i64 distance = patch.target - (start + patch.offset);
      const auto field = static_cast<i32>(distance);
      if (field != distance) fatal("{} names something out of reach of generated code", methodName(code.method));
      std::memcpy(writable + patch.offset, &field, sizeof field);
    }
    auto* info = tables_.make<CodeInfo>(std::span(start, bytes.size()), code, sites, tables_);
    chunk.publish(info);
    return info;
  }

  const void* installThunk(MethodDesc* method) {
    const LockGuard guard(lock_);
    if (const void* known = method->entryThunk.load(std::memory_order_relaxed)) return known;
    if (freeThunks_.empty() || !chunks_.back()->isOurs()) addThunkBlock();
    const u8* thunk = freeThunks_.data();
    freeThunks_ = freeThunks_.subspan(kEntryThunkSize);
    writeEntryThunk(chunks_.back()->writableView(thunk), thunk, method);
    method->entryThunk.store(thunk, std::memory_order_release);
    return thunk;
  }

  CodeHeapSize size() {
    const LockGuard guard(lock_);
    CodeHeapSize total;
    for (const auto& chunk : chunks_) total = {total.usedBytes + chunk->used(), total.reservedBytes + chunk->size()};
    return total;
  }

 private:
  static constexpr size_t kSmallestOwnedChunk = 512;
  static constexpr size_t kSmallestChunk = size_t{32} << 10;
  static constexpr size_t kLargestChunk = size_t{1} << 20;
  static constexpr size_t kLargestThunkBlock = 512;

  Chunk& chunkWithRoom(size_t bytes) {
    if (chunks_.empty() || !chunks_.back()->hasRoom(bytes)) {
      if (!chunks_.empty()) chunks_.back()->seal();
      freeThunks_ = {};
      chunks_.push_back(std::make_unique<Chunk>(BlockPool::blockSizeFor(std::max(nextChunkSize_, bytes)), owner_));
      if (chunks_.size() > 1 && nextChunkSize_ == kLargestChunk) chunks_.back()->populate();
      nextChunkSize_ = std::min(2 * nextChunkSize_, kLargestChunk);
    }
    return *chunks_.back();
  }

  void addThunkBlock() {
    const auto size = static_cast<u32>(std::min(nextChunkSize_ / kEntryThunkSize, kLargestThunkBlock));
    Chunk& chunk = chunkWithRoom(size);
    const u8* block = chunk.allocate(size);
    auto* info = tables_.make<CodeInfo>(block, size);
    chunk.publish(info);
    freeThunks_ = {block, size};
    if (onCodeInstalled != nullptr) onCodeInstalled(*info);
  }

  Mutex lock_;
  MemoryOwner* owner_;
  Arena& tables_;
  std::vector<std::unique_ptr<Chunk>> chunks_;  // the last one is being filled
  std::span<const u8> freeThunks_;              // in the last chunk
  size_t nextChunkSize_;
};

}  // namespace

const void* installCode(CompiledCode&& code) {
  // Resolving a symbol can collect or make an entry thunk, so it comes before the heap is locked.
  std::vector<Patch> patches;
  patches.reserve(code.relocations.size());
  for (const Relocation& relocation : code.relocations) {
    patches.push_back({relocation.offset, static_cast<const u8*>(addressOf(relocation.symbol)) + relocation.addend});
  }
  return installCode(code, code.bytes, patches, nullptr);
}

const void* installCode(const CompiledCode& code, std::span<const u8> bytes, std::span<const Patch> patches,
                        const SiteTable* sites) {
  const CodeInfo* info = CodeHeap::of(code.method->loadContext()).install(code, bytes, patches, sites);
  if (onCodeInstalled != nullptr) onCodeInstalled(*info);
  return info->start();
}

const void* installEntryThunk(MethodDesc* method) { return CodeHeap::of(method->loadContext()).installThunk(method); }

CodeHeapSize codeHeapSize(const LoadContext& context) {
  auto* heap = static_cast<CodeHeap*>(context.codeHeap.load(std::memory_order_acquire));
  return heap != nullptr ? heap->size() : CodeHeapSize();
}

void releaseCode(LoadContext& context) { delete static_cast<CodeHeap*>(context.codeHeap.exchange(nullptr)); }

}  // namespace hearth
