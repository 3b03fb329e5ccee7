#include "gc/collection.h"

#include <limits>
#include <vector>

#include "gc/heap_walk.h"
#include "gc/root_sets.h"
#include "gc/verifier.h"

namespace hearth::gc {
namespace {

// Advances with each collection of generation 1 or 2. What first survived in an earlier epoch is in generation 2.
constinit u32 epoch = 1;

std::vector<Object*> objectsAtRisk(const World& world, bool isMinor) {
  std::vector<Object*> objects;
  const auto add = [&](Object* object) { objects.push_back(object); };
  forEachYoungObject(world, add);
  if (!isMinor) forEachMarkedObject(add);
  return objects;
}

// A string has its length where an array has.
size_t unpaddedSizeOf(const Object* object) {
  const MethodTable* type = object->methodTable();
  if (!type->hasComponentSize()) return type->baseSize();
  return type->baseSize() + size_t{type->componentSize()} * static_cast<const Array*>(object)->length();
}

std::vector<Object*> oldestGeneration() {
  std::vector<Object*> objects;
  forEachMarkedObject([&](Object* object) {
    if (generationOf(object) >= kMaxGeneration) objects.push_back(object);
  });
  return objects;
}

void markAllReachable(Marker& marker, bool tracesContexts) {
  do {
    drainWithDependents(marker);
  } while (tracesContexts && visitReachedContexts(marker));
}

void holdInterruptedBuffers(const World& world) {
  for (const Mutator* mutator : world.mutators()) {
    const Span unused = mutator->allocator.unusedBuffer();
    if (unused.begin != nullptr) heap.blocks()[blockIndexOf(unused.end - 1)].isHeld = true;
  }
}

// The frames that hold these may go on storing into them without a barrier.
void rememberSmallObjects(const std::vector<Object*>& objects) {
  for (Object* object : objects) {
    const size_t size = object->size();
    if (size <= kMaxBarrierFreeBytes && holdsReferences(object)) writeBarrierRange(object, size - kHeaderBytes);
  }
}

}  // namespace

CollectionResult runCollection(World& world, const CollectionPlan& plan) {
  const bool isMinor = plan.generation == 0;
  const bool tracesContexts = !isMinor && tracksContexts();
  world.retireAllocators();
  const std::vector<Object*> stackRoots = findStackRoots(world, tracesContexts);
  const auto spared = plan.generation == 1 ? oldestGeneration() : std::vector<Object*>();
  const auto atRisk = plan.poisonsDeadObjects ? objectsAtRisk(world, isMinor) : std::vector<Object*>();
  world.forgetSpans();
  if (!isMinor) {
    heap.clearMarks();
    ++epoch;
  }

  Marker marker(isMinor, epoch, plan.poisonsDeadObjects);
  visitDirtyCards(marker);
  for (Object* const& object : stackRoots) marker.visit(&object);
  for (Object* const& object : spared) marker.visit(&object);
  visitRoots(marker);
  if (tracksContexts()) visitContextRoots(marker);
  visitStrongHandles(marker);
  visitFinalizerQueue(marker);
  markAllReachable(marker, tracesContexts);
  clearShortWeakHandles(marker);
  const u64 reachableBytes = marker.markedBytes();
  const size_t queuedFinalizers = queueDeadFinalizables(marker);
  if (queuedFinalizers != 0) markAllReachable(marker, tracesContexts);
  clearLongWeakHandles(marker);
  if (tracesContexts) buryUnreachedContexts();
  for (const SweepHook hook : plan.sweepHooks) hook();

  if (plan.verifiesHeap) verifyHeap();
  for (Object* object : atRisk) {
    if (!marker.isMarked(object)) poison(object);
  }
  holdInterruptedBuffers(world);
  isMinor ? heap.sweepYoung() : heap.sweepAll();
  rememberSmallObjects(stackRoots);
  return {.markedBytes = marker.markedBytes(),
          .largeBytes = marker.largeBytes(),
          .newcomerBytes = marker.newcomerBytes(),
          .resurrectedBytes = marker.markedBytes() - reachableBytes,
          .visitedSlots = marker.visitedSlots(),
          .queuedFinalizers = queuedFinalizers};
}

bool survives(const Object* object) { return Marks().isSet(object); }

int generationOf(const Object* object) {
  const u32 firstEpoch = headerBitsOf(object).epoch;
  if (firstEpoch == HeaderBits::kFrozen) return std::numeric_limits<int>::max();
  if (firstEpoch == HeaderBits::kBornOld || unpaddedSizeOf(object) >= kBornOldBytes) return kMaxGeneration;
  if (!Marks().isSet(object)) return 0;
  return firstEpoch == epoch ? 1 : kMaxGeneration;
}

void reportAsOld(Object* object) { headerBitsOf(object).epoch = HeaderBits::kBornOld; }

void reportAsFrozen(Object* object) { headerBitsOf(object).epoch = HeaderBits::kFrozen; }

}  // namespace hearth::gc
