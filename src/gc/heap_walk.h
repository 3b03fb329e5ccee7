// Visits objects, while the world is stopped and its allocators are retired. `visit` takes an Object*.
#pragma once

#include "gc/heap.h"
#include "gc/object_shape.h"
#include "gc/world.h"

namespace hearth::gc {

template <typename Visit>
void forEachMarkedObject(Visit visit) {
  const Marks marks;
  BlockSpace& blocks = heap.blocks();
  for (u32 index = 0; index != blocks.frontier(); ++index) {
    if (blocks[index].state == BlockState::Small) {
      const u8* end = blockAddress(index + 1);
      for (u8* object = marks.nextSet(blockAddress(index), end); object < end;
           object = marks.nextSet(object + objectAt(object)->size(), end)) {
        visit(objectAt(object));
      }
    } else if (blocks[index].state == BlockState::LargeHead && marks.isSet(largeObjectIn(index))) {
      visit(largeObjectIn(index));
    }
  }
}

// Those that were allocated since the last collection.
template <typename Visit>
void forEachYoungObject(const World& world, Visit visit) {
  world.forEachSpan([&](const Span& span) {
    for (u8* object = span.begin; object != span.end; object += objectAt(object)->size()) visit(objectAt(object));
  });
  for (const u32 index : heap.youngBlocks()) {
    if (heap.blocks()[index].state == BlockState::LargeHead) visit(largeObjectIn(index));
  }
}

}  // namespace hearth::gc
