#include "gc/verifier.h"

#include <algorithm>
#include <cstring>

#include "gc/heap_walk.h"
#include "support/error.h"
#include "support/near_region.h"
#include "types/type_names.h"

namespace hearth::gc {
namespace {

bool looksLikeObject(const Object* object) {
  return isInHeap(object) && reinterpret_cast<uintptr_t>(object) % kGranuleBytes == 0 &&
         NearRegion::contains(object->methodTable());
}

bool isStartOfMarkedObject(const Marks& marks, const Object* object) {
  return isInHeap(object) && marks.isSet(object) && !marks.isSet(bytesOf(object) - kHeaderBytes);
}

std::string describe(const Object* object) {
  return fmt::format("{} at {}", looksLikeObject(object) ? typeName(object->methodTable()) : "no object",
                     static_cast<const void*>(object));
}

std::string describeSlot(const void* slot) {
  const Marks marks;
  if (!isInHeap(slot)) return fmt::format("the root at {}", slot);
  if (!marks.isSet(slot)) return fmt::format("the field at {}", slot);
  u8* holder = marks.objectStart(slot);
  return fmt::format("offset {} of {}", static_cast<const u8*>(slot) - holder, describe(objectAt(holder)));
}

void verifyExtent(const Marks& marks, const Object* object) {
  if (!looksLikeObject(object)) fatal("heap verification: a mark stands on {}", describe(object));
  const size_t size = object->size();
  if (size > kMaxSmallObjectBytes) return;
  const u8* last = bytesOf(object) + size - kHeaderBytes - kGranuleBytes;
  if (!marks.isSet(last) || marks.isSet(last + kGranuleBytes) || marks.objectStart(last) != bytesOf(object)) {
    fatal("heap verification: the marks of {} do not match its size of {}", describe(object), size);
  }
}

}  // namespace

void verifyReference(Object* const* slot) {
  if (*slot != nullptr && !looksLikeObject(*slot)) {
    fatal("heap verification: {} points to {}", describeSlot(slot), describe(*slot));
  }
}

void verifyHeap() {
  const Marks marks;
  forEachMarkedObject([&](Object* object) {
    verifyExtent(marks, object);
    object->forEachReference([&](Object** slot) {
      if (*slot == nullptr || isStartOfMarkedObject(marks, *slot)) return;
      fatal("heap verification: {} points to {}, which is dead; a write barrier may be missing", describeSlot(slot),
            describe(*slot));
    });
  });
}

// The start of a large object is enough to catch its use.
void poison(Object* object) {
  std::memset(bytesOf(object) - kHeaderBytes, kPoison, std::min(object->size(), kMaxSmallObjectBytes));
}

}  // namespace hearth::gc
