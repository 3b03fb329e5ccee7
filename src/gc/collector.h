// The collector's controls and figures. heap.h describes how it works.
//
// Of the eight header bytes before an object, the collector owns the first four, at `object - 8`. It never touches the
// lock word at `object - 4`, which is zero in a new object.
#pragma once

#include <functional>
#include <string_view>

#include "support/integers.h"

namespace hearth {
class Object;
}

namespace hearth::gc {

constexpr int kMaxGeneration = 2;
// From this size on, an object is reported as generation 2, as on dotnet.
constexpr size_t kBornOldBytes = 85000;

constexpr std::string_view kExhaustionMessage = "Exception of type 'System.OutOfMemoryException' was thrown.";

struct Settings {
  u64 heapLimit = 0;       // in bytes; 0 leaves it to the machine
  u64 stressInterval = 0;  // collect and verify at every Nth allocation
};

// Reserves the heap and touches none of it. Call it once, before any thread attaches.
void initialize(const Settings& settings = {});

const Settings& settings();

// 0 leaves it to the container, if there is one.
void setHeapLimit(u64 bytes);

// Collects `generation` and the younger ones.
void collect(int generation = kMaxGeneration);

// The same to get back something other than heap, unless collections have been put off.
void collectEarly(int generation);

// The same for a call that came straight from generated code: the C++ frames in between are not scanned.
void collectForManagedCaller(int generation);

// Called in each collection while the world is stopped, once it is known what survives. It may ask `survives`, and must
// take no lock that a stopped thread can hold. Add hooks while running.
using SweepHook = void (*)();
void addSweepHook(SweepHook hook);
bool survives(const Object* object);

// Counts as dotnet does: 0 when new, 1 after a collection, 2 after another of generation 1 or 2, and 2 when large.
int generationOf(const Object* object);
// For a new object that dotnet would put on its pinned heap, or outside its heap. Only `generationOf` changes.
void reportAsOld(Object* object);
void reportAsFrozen(Object* object);

// Memory outside the heap that finalizers will free. It brings the next full collection nearer.
void addMemoryPressure(u64 bytes);
void removeMemoryPressure(u64 bytes);

// Memory of collectible contexts, which only a full collection can find dead. It may collect.
void addUnloadableBytes(u64 bytes);

// Puts off collections until `bytes` more are allocated, and those of the stress mode until `endReservation`.
void reserveAllocation(u64 bytes);
void endReservation();

// Calls `alarm` once, from within an allocation, when about `bytes` more are allocated. A collection cancels it.
void setAllocationAlarm(u64 bytes, void (*alarm)());

bool isFullCollectionNext();
// Whether the collector would soon choose to collect `generation` by itself.
bool isCollectionNear(int generation);

// Gives all free blocks back to the system.
void releaseFreeMemory();

// The bytes of objects, by what `generationOf` and their size say.
struct GenerationSizes {
  u64 generations[kMaxGeneration + 1] = {};
  u64 large = 0;

  u64 total() const { return generations[0] + generations[1] + generations[2] + large; }
};

struct CollectionRecord {
  u64 index = 0;  // from 1; 0 if there was no such collection
  int generation = 0;
  GenerationSizes before;
  GenerationSizes after;
  u64 promotedBytes = 0;
  u64 fragmentedBytes = 0;
  u64 finalizersDue = 0;
  u64 pauseNanoseconds = 0;
};

struct Statistics {
  u64 collections[kMaxGeneration + 1] = {};  // of that generation or an older one
  u64 automaticFullCollections = 0;
  u64 pauseNanoseconds = 0;
  u64 elapsedNanoseconds = 0;  // from the start to the last collection
  CollectionRecord lastMinor;
  CollectionRecord lastFull;
};

// Stable while the calling thread is running.
const Statistics& statistics();

// The space that is handed out between two collections, at present.
u64 youngBudget();
// Unless it is exact, it leaves out up to two blocks for each other thread.
u64 totalAllocatedBytes(bool isExact = false);
// The bytes of all objects that have not been found dead.
u64 usedBytes();
u64 committedBytes();
// The heap limit, or else the memory of the machine.
u64 availableMemory();

// Stops the world and visits each object that has not been found dead. `visit` must not allocate an object.
void walkHeap(const std::function<void(Object*)>& visit);

// Collects, poisons the dead objects, and aborts with a description if the heap is inconsistent.
void collectAndVerify(int generation = kMaxGeneration);

}  // namespace hearth::gc
