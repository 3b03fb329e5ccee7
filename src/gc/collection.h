// One collection, from the roots to the sweep.
#pragma once

#include <span>

#include "gc/collector.h"

namespace hearth::gc {

class World;

struct CollectionPlan {
  // 0 is a minor collection. 1 is a full one that spares what `generationOf` calls generation 2.
  int generation = 0;
  bool poisonsDeadObjects = false;  // and checks each reference before following it
  bool verifiesHeap = false;
  std::span<const SweepHook> sweepHooks;
};

struct CollectionResult {
  u64 markedBytes = 0;
  u64 largeBytes = 0;        // the part of that in objects that are born old
  u64 newcomerBytes = 0;     // the part in other objects that survived for the first time
  u64 resurrectedBytes = 0;  // the part that only finalizers can reach
  u64 visitedSlots = 0;
  size_t queuedFinalizers = 0;
};

// The world is stopped.
CollectionResult runCollection(World& world, const CollectionPlan& plan);

}  // namespace hearth::gc
