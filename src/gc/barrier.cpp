// Cards. A dirty card stands for 128 bytes of old objects that may point to young ones, and a byte for each block says
// which blocks have such cards. Only C++ sets the two, so no collection can come between them.
#include "gc/barrier.h"

#include <algorithm>
#include <cstring>

#include "gc/heap.h"
#include "gc/root_sets.h"

namespace hearth::gc {
namespace {

constexpr size_t kCardBytes = size_t{1} << kCardShift;
constexpr size_t kCardsPerBlock = kBlockBytes / kCardBytes;
constexpr u8 kDirty = 1;

u8* cardOf(const void* address) { return barrierTables.cards + (reinterpret_cast<uintptr_t>(address) >> kCardShift); }

// Reading first keeps the table's lines shared between processors.
void setDirty(u8* flag) {
  if (__atomic_load_n(flag, __ATOMIC_RELAXED) != kDirty) __atomic_store_n(flag, kDirty, __ATOMIC_RELAXED);
}

void dirtyCard(const void* address) {
  setDirty(heap.blocks().dirtyBlocks() + blockIndexOf(address));
  setDirty(cardOf(address));
}

// Two words that move in one instruction. Each half is aligned, so it is never torn.
using WordPair [[gnu::vector_size(16), gnu::aligned(8)]] = u64;

void movePair(u8* destination, const u8* source) {
  *reinterpret_cast<volatile WordPair*>(destination) = *reinterpret_cast<const volatile WordPair*>(source);
}

void moveWord(u8* destination, const u8* source) {
  *reinterpret_cast<volatile u64*>(destination) = *reinterpret_cast<const volatile u64*>(source);
}

void moveWords(u8* destination, const u8* source, size_t bytes) {
  const size_t pairBytes = bytes & ~(sizeof(WordPair) - 1);
  if (static_cast<size_t>(destination - source) >= bytes) {
    for (size_t i = 0; i != pairBytes; i += sizeof(WordPair)) movePair(destination + i, source + i);
    if (pairBytes != bytes) moveWord(destination + pairBytes, source + pairBytes);
    return;
  }
  if (pairBytes != bytes) moveWord(destination + pairBytes, source + pairBytes);
  for (size_t i = pairBytes; i != 0;) {
    i -= sizeof(WordPair);
    movePair(destination + i, source + i);
  }
}

// Of an array, only the elements that overlap [begin, end).
void visitPart(Marker& marker, Object* object, const u8* begin, const u8* end) {
  const MethodTable* type = object->methodTable();
  if (!type->hasReferences()) return;
  const auto visit = [&](Object** slot) { marker.visit(slot); };
  if (!type->hasComponentSize()) return object->forEachReference(visit);

  auto* array = static_cast<Array*>(object);
  const size_t stride = type->componentSize();
  u8* element = array->elements();
  end = std::min<const u8*>(end, element + stride * array->length());
  if (begin > element) element += (begin - element) / stride * stride;
  for (const ReferenceMap map = type->references(); element < end; element += stride) {
    map.forEachReference(element, visit);
  }
}

void visitRange(Marker& marker, u32 index, u8* begin, const u8* end) {
  const Block& block = heap.blocks()[index];
  if (block.state == BlockState::Small) {
    const Marks marks;
    u8* object = marks.isSet(begin) ? marks.objectStart(begin) : marks.nextSet(begin, end);
    for (; object < end; object = marks.nextSet(object + objectAt(object)->size(), end)) {
      visitPart(marker, objectAt(object), begin, end);
    }
  } else if (block.state != BlockState::Free) {
    visitPart(marker, largeObjectIn(block.state == BlockState::LargeHead ? index : index - block.run), begin, end);
  }
}

u8* findDirty(u8* from, u8* end) {
  auto* found = static_cast<u8*>(std::memchr(from, kDirty, end - from));
  return found != nullptr ? found : end;
}

void visitBlock(Marker& marker, u32 index) {
  u8* const block = blockAddress(index);
  u8* const cards = cardOf(block);
  u8* const end = cards + kCardsPerBlock;
  // The objects are rarely cached, so their misses had better overlap.
  for (u8* card = findDirty(cards, end); card != end; card = findDirty(std::find(card, end, 0), end)) {
    __builtin_prefetch(block + (card - cards) * kCardBytes);
    __builtin_prefetch(block + (card - cards) * kCardBytes + kLineBytes);
  }
  for (u8* card = findDirty(cards, end); card != end;) {
    u8* const clean = std::find(card, end, 0);
    visitRange(marker, index, block + (card - cards) * kCardBytes, block + (clean - cards) * kCardBytes);
    card = findDirty(clean, end);
  }
}

}  // namespace

constinit BarrierTables barrierTables = {};

void rememberStore(void* address, Object* value) noexcept {
  if (value != nullptr && !Marks().isSet(value)) dirtyCard(address);
}

void writeBarrierRange(void* address, size_t bytes) noexcept {
  if (!isInHeap(address) || bytes == 0 || !Marks().isSet(address)) return;
  const u8* last = static_cast<u8*>(address) + bytes - 1;
  for (const u8* part = static_cast<u8*>(address); part < last; part += kCardBytes) dirtyCard(part);
  dirtyCard(last);
}

void moveWithBarrier(void* destination, const void* source, size_t bytes) noexcept {
  moveWords(static_cast<u8*>(destination), static_cast<const u8*>(source), bytes);
  writeBarrierRange(destination, bytes);
}

void clearReferences(void* destination, size_t bytes) noexcept {
  auto* next = static_cast<u8*>(destination);
  for (; bytes >= sizeof(WordPair); bytes -= sizeof(WordPair), next += sizeof(WordPair)) {
    *reinterpret_cast<volatile WordPair*>(next) = WordPair{};
  }
  if (bytes != 0) *reinterpret_cast<volatile u64*>(next) = 0;
}

void visitDirtyCards(Marker& marker) {
  u8* const flags = heap.blocks().dirtyBlocks();
  u8* const end = flags + heap.blocks().frontier();
  for (u8* flag = findDirty(flags, end); flag != end; flag = findDirty(flag, end)) {
    const auto index = static_cast<u32>(flag - flags);
    if (marker.isMinor()) visitBlock(marker, index);
    std::memset(cardOf(blockAddress(index)), 0, kCardsPerBlock);
    *flag = 0;
  }
}

}  // namespace hearth::gc
