// Conservative roots. Any word of a stack that points into an object, or just past it, keeps that object.
//
// The marks identify an old object, and the block table a large one. Young objects are recorded nowhere, to keep
// allocation short; they are found by walking the spans that some word points into.
#include <algorithm>

#include "gc/heap.h"
#include "gc/root_sets.h"
#include "gc/root_walk.h"
#include "gc/world.h"
#include "support/error.h"

namespace hearth::gc {
namespace {

class StackScanner {
 public:
  explicit StackScanner(bool reachesContexts) : reachesContexts_(reachesContexts) {}

  void scanThread(const Mutator& mutator) {
    const SafeFrame& frame = *mutator.stoppedFrame;
    if (const auto* top = static_cast<const u8*>(__atomic_load_n(&frame.stackPointer, __ATOMIC_RELAXED))) {
      if (top < mutator.stack.low || top > mutator.stack.high) fatal("a managed thread runs on a foreign stack");
      scanRange(&frame, &frame + 1);
      scanRange(top, mutator.stack.high);
    }
    for (const std::span<const u8> range : mutator.extraRanges) scanRange(range.data(), range.data() + range.size());
    if (mutator.isInterrupted) {
      const Span unused = mutator.allocator.unusedBuffer();
      if (unused.begin != unused.end) scanRange(unused.begin, unused.end - kHeaderBytes);
    }
  }

  std::vector<Object*> finish(const World& world) {
    std::ranges::sort(candidates_);
    world.forEachSpan([&](const Span& span) {
      if (blocks_[blockIndexOf(span.begin)].hasCandidate) searchSpan(span);
    });
    for (const u8* candidate : candidates_) blocks_[blockIndexOf(candidate)].hasCandidate = false;
    std::ranges::sort(objects_);
    objects_.erase(std::unique(objects_.begin(), objects_.end()), objects_.end());
    return std::move(objects_);
  }

 private:
  [[clang::no_sanitize("address", "thread")]] void scanRange(const void* begin, const void* end) {
    for (const auto* word = static_cast<u8* const*>(begin); word + 1 <= end; ++word) {
      if (u8* pointer = *word; isInHeap(pointer)) {
        if (blockIndexOf(pointer) < blocks_.frontier()) consider(pointer);
      } else if (reachesContexts_ && pointer != nullptr) {
        reachContextAt(pointer);
      }
    }
  }

  void consider(u8* pointer) {
    const u32 index = blockIndexOf(pointer);
    Block& block = blocks_[index];
    switch (block.state) {
      case BlockState::Free: return;
      case BlockState::LargeHead: return considerLarge(largeObjectIn(index), pointer);
      case BlockState::LargeTail: return considerLarge(largeObjectIn(index - block.run), pointer);
      case BlockState::Small: break;
    }
    if (pointer < blockAddress(index) + kHeaderBytes) return;
    if (marks_.isSet(pointer)) {
      objects_.push_back(objectAt(marks_.objectStart(pointer)));
    } else if (marks_.isSet(pointer - kHeaderBytes)) {
      objects_.push_back(objectAt(marks_.objectStart(pointer - kHeaderBytes)));
    } else {
      block.hasCandidate = true;
      candidates_.push_back(pointer);
    }
  }

  void considerLarge(Object* object, const u8* pointer) {
    if (pointer >= bytesOf(object) && pointer < bytesOf(object) + object->size()) objects_.push_back(object);
  }

  // An object counts as reaching to the address of the next, which takes in the pointer just past its end.
  void searchSpan(const Span& span) {
    u8* object = nullptr;
    u8* next = span.begin;
    for (auto candidate = std::ranges::lower_bound(candidates_, span.begin);
         candidate != candidates_.end() && *candidate < span.end; ++candidate) {
      while (next <= *candidate) {
        object = next;
        next += objectAt(object)->size();
      }
      objects_.push_back(objectAt(object));
    }
  }

  bool reachesContexts_;
  BlockSpace& blocks_ = heap.blocks();
  Marks marks_;
  std::vector<u8*> candidates_;
  std::vector<Object*> objects_;
};

}  // namespace

std::vector<Object*> findStackRoots(const World& world, bool reachesContexts) {
  StackScanner scanner(reachesContexts);
  for (const Mutator* mutator : world.mutators()) scanner.scanThread(*mutator);
  return scanner.finish(world);
}

std::vector<Object*> findStackRoots(const World& world, const Mutator& thread) {
  StackScanner scanner(false);
  scanner.scanThread(thread);
  return scanner.finish(world);
}

}  // namespace hearth::gc
