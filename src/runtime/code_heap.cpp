// No address is both writable and executable. A chunk is an anonymous file that is mapped twice: to execute in the near
// region, and to write anywhere else. Only the chunk that is being filled keeps its writable view.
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
#include "runtime/perf_map.h"
#include "support/arena.h"
#include "support/error.h"
#include "support/near_region.h"
#include "types/load_context.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

// Unlike other memory, a chunk stays shared across `fork`. So a child never writes to a chunk that it inherited.
u32 forkDepth() {
  static u32 depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

class Chunk {
 public:
  explicit Chunk(size_t size) : executable_(NearRegion::reserve(size)), size_(size) {
    // Anonymous memory, because perf looks up no other kind in its map. Moving zero bytes makes a second view.
    writable_ = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (writable_ == MAP_FAILED ||
        mremap(writable_, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, executable_) == MAP_FAILED ||
        mprotect(executable_, size, PROT_READ | PROT_EXEC) != 0) {
      fatal("cannot map memory for generated code: {}", std::strerror(errno));
    }
  }

  ~Chunk() {
    seal();
    unregisterCode(executable_, size_);
    NearRegion::release(executable_, size_);
  }

  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  bool hasRoom(size_t bytes) const { return isOurs() && bytes <= size_ - used_; }
  bool isOurs() const { return forkDepth_ == forkDepth(); }

  const u8* allocate(size_t bytes) {
    return executable_ + std::exchange(used_, used_ + alignUp(bytes, CompiledCode::kAlignment));
  }

  u8* writableView(const u8* code) const { return static_cast<u8*>(writable_) + (code - executable_); }

  void publish(CodeInfo* code) { registerCode(code, std::exchange(last_, code)); }

  void seal() {
    if (writable_ != MAP_FAILED) munmap(std::exchange(writable_, MAP_FAILED), size_);
  }

 private:
  u8* executable_;
  void* writable_ = MAP_FAILED;
  size_t size_;
  size_t used_ = 0;
  CodeInfo* last_ = nullptr;
  u32 forkDepth_ = forkDepth();
};

class CodeHeap {
 public:
  static CodeHeap& of(LoadContext& context) {
    void* heap = context.codeHeap.load(std::memory_order_acquire);
    if (heap == nullptr) {
      auto made = std::make_unique<CodeHeap>(context.isDefault() ? kLargestChunk : kSmallestChunk);
      if (context.codeHeap.compare_exchange_strong(heap, made.get())) heap = made.release();
    }
    return *static_cast<CodeHeap*>(heap);
  }

  explicit CodeHeap(size_t firstChunkSize) : nextChunkSize_(firstChunkSize) {}

  // `targets` has an address for each relocation.
  const CodeInfo* install(const CompiledCode& code, std::span<const void* const> targets) {
    const LockGuard guard(lock_);
    Chunk& chunk = chunkWithRoom(code.bytes.size());
    const u8* start = chunk.allocate(code.bytes.size());
    u8* bytes = chunk.writableView(start);
    std::ranges::copy(code.bytes, bytes);
    for (size_t i = 0; i < targets.size(); ++i) {
      const Relocation& relocation = code.relocations[i];
      const i64 distance = static_cast<const u8*>(targets[i]) - (start + relocation.offset) + relocation.addend;
      const auto field = static_cast<i32>(distance);
      if (field != distance) fatal("{} is out of reach of generated code", describe(relocation.symbol));
      std::memcpy(bytes + relocation.offset, &field, sizeof field);
    }
    auto* info = tables_.make<CodeInfo>(start, code, tables_);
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

 private:
  static constexpr size_t kSmallestChunk = size_t{32} << 10;
  static constexpr size_t kLargestChunk = size_t{1} << 20;
  static constexpr u32 kThunkBlockSize = 512;

  Chunk& chunkWithRoom(size_t bytes) {
    if (chunks_.empty() || !chunks_.back()->hasRoom(bytes)) {
      if (!chunks_.empty()) chunks_.back()->seal();
      freeThunks_ = {};
      chunks_.push_back(std::make_unique<Chunk>(std::max(nextChunkSize_, alignUp(bytes, kPageSize))));
      nextChunkSize_ = std::min(2 * nextChunkSize_, kLargestChunk);
    }
    return *chunks_.back();
  }

  void addThunkBlock() {
    Chunk& chunk = chunkWithRoom(kThunkBlockSize);
    const u8* block = chunk.allocate(kThunkBlockSize);
    auto* info = tables_.make<CodeInfo>(block, kThunkBlockSize);
    chunk.publish(info);
    freeThunks_ = {block, kThunkBlockSize};
    addToPerfMap(*info);
  }

  Mutex lock_;
  Arena tables_;
  std::vector<std::unique_ptr<Chunk>> chunks_;  // the last one is being filled
  std::span<const u8> freeThunks_;              // in the last chunk
  size_t nextChunkSize_;
};

}  // namespace

const void* installCode(CompiledCode&& code) {
  // Resolving a symbol can collect or make an entry thunk, so it comes before the heap is locked.
  std::vector<const void*> targets;
  targets.reserve(code.relocations.size());
  for (const Relocation& relocation : code.relocations) targets.push_back(addressOf(relocation.symbol));

  const CodeInfo* info = CodeHeap::of(code.method->loadContext()).install(code, targets);
  addToPerfMap(*info);
  return info->start();
}

const void* installEntryThunk(MethodDesc* method) { return CodeHeap::of(method->loadContext()).installThunk(method); }

void releaseCode(LoadContext& context) { delete static_cast<CodeHeap*>(context.codeHeap.exchange(nullptr)); }

}  // namespace hearth
