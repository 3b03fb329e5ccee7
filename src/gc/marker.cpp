#include "gc/marker.h"

#include <sys/mman.h>

#include "gc/collector.h"
#include "gc/heap.h"
#include "gc/root_sets.h"
#include "gc/verifier.h"
#include "support/error.h"

namespace hearth::gc {
namespace {

// Objects wait this many turns between their prefetch and their scan.
constexpr size_t kPrefetchDistance = 16;
constexpr size_t kRetainedStackBytes = size_t{1} << 20;

Object** markStack() {
  static u8* const kStack = reserveMemory(barrierTables.heapBytes);
  if (kStack == nullptr) fatal("cannot reserve address space for the mark stack");
  return reinterpret_cast<Object**>(kStack);
}

}  // namespace

Marker::Marker(bool isMinor, u32 epoch, bool checksReferences)
    : bottom_(markStack()), top_(bottom_), epoch_(epoch), isMinor_(isMinor), checksReferences_(checksReferences) {}

Marker::~Marker() {
  Object** excess = bottom_ + kRetainedStackBytes / sizeof(Object*);
  if (!isMinor_ && *excess != nullptr) madvise(excess, barrierTables.heapBytes - kRetainedStackBytes, MADV_DONTNEED);
}

void Marker::check(Object* const* slot) { verifyReference(slot); }

void Marker::drain() {
  Marks marks = marks_;
  Object** const bottom = bottom_;
  Object** top = top_;
  u64 markedBytes = markedBytes_;
  u64 newcomerBytes = newcomerBytes_;
  Object* waiting[kPrefetchDistance];
  size_t first = 0;
  size_t end = 0;
  for (;;) {
    while (top != bottom && end - first != kPrefetchDistance) {
      Object* object = *--top;
      if (!marks.trySet(object)) continue;
      __builtin_prefetch(object);
      waiting[end++ % kPrefetchDistance] = object;
    }
    if (first == end) break;
    Object* object = waiting[first++ % kPrefetchDistance];

    if (checksReferences_) [[unlikely]] {
      object->forEachReference(check);
    }
    const size_t size = object->size();
    markedBytes += size;
    if (object->methodTable()->isCollectible() && !isMinor_) [[unlikely]] {
      reachContext(object->methodTable()->loadContext());
    }
    HeaderBits& header = headerBitsOf(object);
    if (size >= kBornOldBytes) [[unlikely]] {
      largeBytes_ += size;
    } else if (header.epoch == 0) {
      header.epoch = epoch_;
      newcomerBytes += size;
    }
    if (size <= kMaxSmallObjectBytes) [[likely]] {
      marks.setRange(object, size - kHeaderBytes);
      // Whether a field is null is too hard to predict for a branch.
      object->forEachReference([&](Object** slot) {
        Object* target = *slot;
        *top = target;
        top += target != nullptr ? 1 : 0;
      });
    } else if (holdsReferences(object)) {
      marks.setRange(object, size - kHeaderBytes);
      object->forEachReference([&](Object** slot) {
        if (*slot != nullptr && !marks.isSet(*slot)) *top++ = *slot;
      });
    }
  }
  top_ = top;
  markedBytes_ = markedBytes;
  newcomerBytes_ = newcomerBytes;
}

}  // namespace hearth::gc
