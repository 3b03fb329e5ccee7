// Handles lie in aligned chunks, each for one kind. A free slot holds null. A store flags its chunk, so a minor
// collection skips the chunks that can hold only old objects.
#include "gc/handles.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "gc/root_sets.h"
#include "gc/root_walk.h"

namespace hearth::gc {
namespace {

constexpr size_t kChunkBytes = 4096;
constexpr size_t kKinds = static_cast<size_t>(HandleKind::Dependent) + 1;

struct alignas(kChunkBytes) Chunk {
  static constexpr size_t kSlots = kChunkBytes / sizeof(Object*) - 2;

  HandleKind kind;
  std::atomic<bool> mayHoldYoung = false;
  Object* slots[kSlots] = {};
};

struct Pool {
  std::vector<Chunk*> chunks;
  std::vector<Handle> free;  // it has room for all of them
};

constinit std::mutex lock;
[[clang::no_destroy]] constinit std::array<Pool, kKinds> pools;

Pool& poolOf(HandleKind kind) { return pools[static_cast<size_t>(kind)]; }
size_t slotsPerHandle(HandleKind kind) { return kind >= HandleKind::Counted ? 2 : 1; }
Chunk& chunkOf(Handle handle) {
  return *reinterpret_cast<Chunk*>(reinterpret_cast<uintptr_t>(handle) & ~(kChunkBytes - 1));
}

std::atomic<u64>*& counterOf(Handle handle) { return *reinterpret_cast<std::atomic<u64>**>(handle + 1); }

void noteStore(Handle handle) { chunkOf(handle).mayHoldYoung.store(true, std::memory_order_relaxed); }

void grow(HandleKind kind) {
  Pool& pool = poolOf(kind);
  pool.free.reserve(std::bit_ceil((pool.chunks.size() + 1) * Chunk::kSlots));
  Chunk* chunk = pool.chunks.emplace_back(new Chunk{kind});
  for (size_t index = Chunk::kSlots; index != 0;) {
    index -= slotsPerHandle(kind);
    pool.free.push_back(&chunk->slots[index]);
  }
}

// Visits the handles that matter to this collection, free ones too.
template <typename Visit>
void forEachHandle(bool isMinor, HandleKind kind, Visit visit) {
  const std::lock_guard guard(lock);
  for (Chunk* chunk : poolOf(kind).chunks) {
    if (isMinor && !chunk->mayHoldYoung) continue;
    for (size_t index = 0; index != Chunk::kSlots; index += slotsPerHandle(kind)) visit(&chunk->slots[index]);
  }
}

void clearDeadTargets(const Marker& marker, HandleKind kind) {
  forEachHandle(marker.isMinor(), kind, [&](Handle handle) {
    if (marker.isDead(*handle)) *handle = nullptr;
  });
}

}  // namespace

Handle newHandle(HandleKind kind, Object* target) {
  const std::lock_guard guard(lock);
  Pool& pool = poolOf(kind);
  if (pool.free.empty()) grow(kind);
  Handle handle = pool.free.back();
  pool.free.pop_back();
  setHandle(handle, target);
  return handle;
}

void freeHandle(Handle handle) noexcept {
  const HandleKind kind = chunkOf(handle).kind;
  const std::lock_guard guard(lock);
  std::fill_n(handle, slotsPerHandle(kind), nullptr);
  poolOf(kind).free.push_back(handle);
}

void setHandle(Handle handle, Object* target) noexcept {
  __atomic_store_n(handle, target, __ATOMIC_RELEASE);
  noteStore(handle);
}

Object* compareExchangeHandle(Handle handle, Object* target, Object* expected) noexcept {
  __atomic_compare_exchange_n(handle, &expected, target, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  noteStore(handle);
  return expected;
}

Handle newCountedHandle(Object* target, std::atomic<u64>* counter) {
  Handle handle = newHandle(HandleKind::Counted, target);
  counterOf(handle) = counter;
  return handle;
}

Handle newDependentHandle(Object* target, Object* dependent) {
  Handle handle = newHandle(HandleKind::Dependent, target);
  setDependent(handle, dependent);
  return handle;
}

void setDependent(Handle handle, Object* dependent) noexcept { setHandle(handle + 1, dependent); }

void visitStrongHandles(Marker& marker) {
  for (const HandleKind kind : {HandleKind::Strong, HandleKind::Pinned}) {
    forEachHandle(marker.isMinor(), kind, [&](Handle handle) { marker.visit(handle); });
  }
  forEachHandle(marker.isMinor(), HandleKind::Counted, [&](Handle handle) {
    if (counterOf(handle) != nullptr && *counterOf(handle) != 0) marker.visit(handle);
  });
}

void drainWithDependents(Marker& marker) {
  marker.drain();
  std::vector<Handle> waiting;
  forEachHandle(marker.isMinor(), HandleKind::Dependent, [&](Handle handle) {
    if (handle[0] != nullptr && marker.isDead(handle[1])) waiting.push_back(handle);
  });
  const auto tryMarkDependent = [&](Handle handle) {
    if (marker.isDead(handle[0])) return false;
    marker.visit(handle + 1);
    marker.drain();
    return true;
  };
  // Changing direction settles a chain in two passes, whichever end it was built from.
  while (std::erase_if(waiting, tryMarkDependent) != 0) std::ranges::reverse(waiting);
}

void clearShortWeakHandles(const Marker& marker) { clearDeadTargets(marker, HandleKind::Weak); }

void clearLongWeakHandles(const Marker& marker) {
  clearDeadTargets(marker, HandleKind::WeakTrackResurrection);
  clearDeadTargets(marker, HandleKind::Counted);
  forEachHandle(marker.isMinor(), HandleKind::Dependent, [&](Handle handle) {
    if (handle[0] == nullptr || marker.isDead(handle[0])) handle[0] = handle[1] = nullptr;
  });
  const std::lock_guard guard(lock);
  for (const Pool& pool : pools) {
    for (Chunk* chunk : pool.chunks) chunk->mayHoldYoung.store(false, std::memory_order_relaxed);
  }
}

void forEachHandleInUse(HandleKind kind, const std::function<void(Handle)>& visit) {
  forEachHandle(false, kind, [&](Handle handle) {
    if (*handle != nullptr) visit(handle);
  });
}

}  // namespace hearth::gc
