// A type's statics are one block in the statics heap. Its thread statics are one block for each thread that uses them,
// which the thread finds in a table of its own, under an index that the type gets on first use.
#include "runtime/statics.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "gc/contexts.h"
#include "gc/world.h"
#include "support/error.h"
#include "support/mutex.h"
#include "types/field_desc.h"
#include "types/load_context.h"
#include "types/type_names.h"

namespace hearth {
namespace {

constexpr size_t kWordSize = sizeof(void*);

struct ThreadBlock {
  u8* base;
  size_t rootedBytes;
  LoadContext* context;
};

// Entry 0 stays empty, so a type without an index needs no test of its own. Only its thread reads it without the lock.
struct ThreadBlocks {
  ThreadBlock* entries;
  u32 count;
};
constinit thread_local ThreadBlocks threadBlocks{};

// Guards what follows, and every change to a thread's blocks.
constinit Mutex staticsLock;
constinit u32 lastThreadStaticIndex = 0;
[[clang::no_destroy]] constinit std::vector<u32> freeThreadStaticIndexes;
[[clang::no_destroy]] constinit std::vector<ThreadBlocks*> allThreadBlocks;

// When its type is unloaded, it frees the blocks of all threads. Their roots have gone with the context.
class ThreadStaticIndex {
 public:
  ThreadStaticIndex() {
    if (freeThreadStaticIndexes.empty()) freeThreadStaticIndexes.push_back(++lastThreadStaticIndex);
    value_ = freeThreadStaticIndexes.back();
    freeThreadStaticIndexes.pop_back();
  }

  ~ThreadStaticIndex() {
    const LockGuard guard(staticsLock);
    for (const ThreadBlocks* blocks : allThreadBlocks) {
      if (value_ < blocks->count) std::free(std::exchange(blocks->entries[value_], {}).base);
    }
    freeThreadStaticIndexes.push_back(value_);
  }

  ThreadStaticIndex(const ThreadStaticIndex&) = delete;
  ThreadStaticIndex& operator=(const ThreadStaticIndex&) = delete;

  u32 value() const { return value_; }

 private:
  u32 value_;
};

size_t alignmentOf(const StaticsLayout& layout) { return std::max<size_t>(layout.alignment, kWordSize); }

size_t sizeOf(const StaticsLayout& layout) { return alignUp(std::max<size_t>(layout.size, 1), alignmentOf(layout)); }

u32 threadStaticIndexOf(MethodTable* type) {
  std::atomic<u32>& index = type->auxiliary().threadStaticIndex;
  if (index == 0) index = type->loadContext().lowFrequencyHeap().make<ThreadStaticIndex>()->value();
  return index;
}

void growThreadBlocks(u32 count) {
  if (threadBlocks.count == 0) allThreadBlocks.push_back(&threadBlocks);
  void* grown = std::realloc(threadBlocks.entries, count * sizeof(ThreadBlock));
  if (grown == nullptr) fatal("out of memory for thread statics");
  threadBlocks.entries = static_cast<ThreadBlock*>(grown);
  std::fill(threadBlocks.entries + threadBlocks.count, threadBlocks.entries + count, ThreadBlock{});
  threadBlocks.count = count;
}

// The layout cannot fail here: whoever knows the offset of a field has computed it.
[[gnu::noinline]] u8* newThreadBlock(MethodTable* type) {
  const StaticsLayout& layout = threadStaticsLayout(type);
  const LockGuard guard(staticsLock);
  const u32 index = threadStaticIndexOf(type);
  if (index >= threadBlocks.count) growThreadBlocks(index * 2);

  auto* base = static_cast<u8*>(std::aligned_alloc(alignmentOf(layout), sizeOf(layout)));
  if (base == nullptr) fatal("out of memory for the thread statics of {}", typeName(type));
  std::memset(base, 0, sizeOf(layout));
  gc::addRoots(type->loadContext(), base, layout.references);
  threadBlocks.entries[index] = {base, layout.references.empty() ? 0 : sizeOf(layout), &type->loadContext()};
  return base;
}

}  // namespace

u8* staticBase(MethodTable* type) {
  std::atomic<u8*>& statics = type->auxiliary().statics;
  if (u8* base = statics.load(std::memory_order_acquire)) return base;
  const StaticsLayout& layout = staticsLayout(type);

  LockGuard guard(staticsLock);
  if (statics == nullptr) {
    auto* base = static_cast<u8*>(type->loadContext().staticsHeap().allocate(sizeOf(layout), alignmentOf(layout)));
    gc::addRoots(type->loadContext(), base, layout.references);
    statics = base;
  }
  return statics;
}

u8* threadStaticBase(MethodTable* type) noexcept {
  const u32 index = type->auxiliary().threadStaticIndex.load(std::memory_order_relaxed);
  if (index < threadBlocks.count) [[likely]] {
    if (u8* base = threadBlocks.entries[index].base) [[likely]] {
      return base;
    }
  }
  return newThreadBlock(type);
}

const u8* existingThreadStatics(const gc::Mutator& thread, const MethodTable* type) {
  const ThreadBlocks& blocks = thread.copyOf(threadBlocks);
  const u32 index = type->auxiliary().threadStaticIndex;
  return index < blocks.count ? blocks.entries[index].base : nullptr;
}

void* staticAddress(FieldDesc* field) {
  if (field->isLiteral()) raise(ErrorKind::MissingField, "Field not found: '{}'.", fieldName(field));
  if (field->hasRva()) return const_cast<u8*>(field->rvaData().data());
  const u32 offset = field->offset();
  return (field->isThreadStatic() ? threadStaticBase(field->owner()) : staticBase(field->owner())) + offset;
}

void releaseThreadStatics() {
  const LockGuard guard(staticsLock);
  std::erase(allThreadBlocks, &threadBlocks);
  for (const ThreadBlock& block : std::span(threadBlocks.entries, threadBlocks.count)) {
    if (block.rootedBytes != 0) gc::removeRoots(*block.context, block.base, block.rootedBytes);
    std::free(block.base);
  }
  std::free(threadBlocks.entries);
  threadBlocks = {};
}

}  // namespace hearth
