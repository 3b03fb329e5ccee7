#include "runtime/monitor.h"

#include "runtime/object_header.h"
#include "runtime/sync_block.h"
#include "runtime/thread.h"
#include "support/error.h"

namespace hearth {
namespace {

// The range that dotnet's hash codes have, which leaves room for checked arithmetic on them.
constexpr u32 kHashBits = 26;

// Holds the object on the stack, so that its sync block is not reused while this thread blocks.
class BlockInUse {
 public:
  explicit BlockInUse(Object* object) : object_(object), block_(SyncBlock::inflate(object)) {}
  ~BlockInUse() { asm volatile("" : : "r"(object_) : "memory"); }

  SyncBlock* operator->() const { return &block_; }

 private:
  Object* object_;
  SyncBlock& block_;
};

MonitorLock& lockOf(HeaderWord word) { return SyncBlock::at(word.syncBlockIndex()).lock; }

u32 ownerOf(Object* object) {
  const HeaderWord word = HeaderWord::load(object);
  return word.hasSyncBlock() ? lockOf(word).owner() : word.thinOwner();
}

void requireOwnership(Object* object) {
  if (!monitorIsEntered(object)) {
    raise(ErrorKind::SynchronizationLock,
          "Object synchronization method was called from an unsynchronized block of code.");
  }
}

// A linear congruential sequence for each thread, which starts at a place of its own.
u32 nextHash() {
  static constinit std::atomic<u64> seeds = 0;
  static constinit thread_local u64 state = 0;
  if (state == 0) state = ++seeds * 0x9E3779B97F4A7C15;
  u32 hash = 0;
  while (hash == 0) {
    state = state * 6364136223846793005 + 1442695040888963407;
    hash = u32(state >> (64 - kHashBits));
  }
  return hash;
}

}  // namespace

bool monitorEnterFast(Object* object) noexcept {
  const u32 self = currentThread.id;
  HeaderWord word = HeaderWord::load(object);
  if (word.isFree()) [[likely]] {
    return word.replace(object, self);
  }
  if (word.hasSyncBlock()) return lockOf(word).tryEnter();
  return word.thinOwner() == self && word.thinRecursion() < HeaderWord::kMaxThinRecursion &&
         word.replace(object, word.bits + HeaderWord::kRecursionUnit);
}

bool monitorExitFast(Object* object) noexcept {
  const u32 self = currentThread.id;
  HeaderWord word = HeaderWord::load(object);
  if (word.bits == self) [[likely]] {
    return word.replace(object, 0);
  }
  if (word.hasSyncBlock()) return lockOf(word).owner() == self && lockOf(word).tryExit();
  return word.thinOwner() == self && word.replace(object, word.bits - HeaderWord::kRecursionUnit);
}

bool monitorTryEnter(Object* object, i32 milliseconds) {
  if (monitorEnterFast(object)) return true;
  if (const u32 owner = HeaderWord::load(object).thinOwner(); owner != 0 && owner != currentThread.id) {
    if (milliseconds == 0) return false;
    if (spinUntil([&] { return monitorEnterFast(object); })) return true;
  }
  const BlockInUse block(object);
  if (milliseconds == 0) return block->lock.tryEnter();
  return succeeded(block->lock.enter(Deadline::after(milliseconds), true));
}

void monitorEnter(Object* object) {
  if (!monitorEnterFast(object)) monitorTryEnter(object, kInfiniteTimeout);
}

void monitorExit(Object* object) {
  if (monitorExitFast(object)) return;
  requireOwnership(object);
  BlockInUse(object)->lock.exit();
}

bool monitorIsEntered(Object* object) noexcept { return ownerOf(object) == currentThread.id; }

bool monitorWait(Object* object, i32 milliseconds) {
  requireOwnership(object);
  return succeeded(BlockInUse(object)->lock.wait(Deadline::after(milliseconds)));
}

// Without a sync block, nobody waits.
void monitorPulse(Object* object) {
  requireOwnership(object);
  if (const HeaderWord word = HeaderWord::load(object); word.hasSyncBlock()) lockOf(word).pulse();
}

void monitorPulseAll(Object* object) {
  requireOwnership(object);
  if (const HeaderWord word = HeaderWord::load(object); word.hasSyncBlock()) lockOf(word).pulseAll();
}

u64 monitorContentionCount() noexcept { return MonitorLock::contentionCount(); }

i32 existingIdentityHash(Object* object) noexcept {
  const HeaderWord word = HeaderWord::load(object);
  return i32(word.hasSyncBlock() ? SyncBlock::at(word.syncBlockIndex()).hash.load() : word.hash());
}

i32 identityHash(Object* object) {
  if (const i32 existing = existingIdentityHash(object)) return existing;
  const u32 hash = nextHash();
  HeaderWord word;
  if (word.replace(object, HeaderWord::kHashTag | hash)) return i32(hash);
  if (word.hasHash()) return i32(word.hash());
  u32 existing = 0;
  return i32(BlockInUse(object)->hash.compare_exchange_strong(existing, hash) ? hash : existing);
}

}  // namespace hearth
