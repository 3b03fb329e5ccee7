// System.GC: collections, finalization and allocation. gc_statistics.cpp and gc_settings.cpp have the rest.
#include <algorithm>

#include "corelib/bindings.h"
#include "corelib/gc_settings.h"
#include "corelib/qcall.h"
#include "gc/collector.h"
#include "gc/finalization.h"
#include "runtime/allocation.h"
#include "runtime/entry_points.h"
#include "runtime/finalizer.h"
#include "runtime/managed_call.h"
#include "support/error.h"
#include "types/dispatch.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

constexpr const char* kGC = "System.GC";

enum class CollectionMode : i32 { Default, Forced, Optimized, Aggressive };

constinit CoreLibMethod validatingCollect{kGC, "Collect", "Int32,GCCollectionMode,Boolean,Boolean,Boolean"};

// A negative generation means all of them.
void collect(i32 generation) {
  if (generation < 0 || generation > gc::kMaxGeneration) generation = gc::kMaxGeneration;
  gc::collectForManagedCaller(generation);
  noteInducedCollection(generation);
}

void collectWithFlags(i32 generation, i32 flags) {
  constexpr i32 kAggressive = 0x10;
  collect(generation);
  if ((flags & kAggressive) != 0) gc::releaseFreeMemory();
}

// The public overloads are replaced, because their frames would lie over those that the caller has just left, and stale
// references there would keep objects alive. Unusual arguments still go through CoreLib's checks.
void collectInMode(i32 generation, CollectionMode mode, bool isBlocking, bool isCompacting) {
  if (generation >= 0 && mode == CollectionMode::Optimized &&
      !gc::isCollectionNear(std::min(generation, gc::kMaxGeneration)))
    return;
  if (generation >= 0 && mode >= CollectionMode::Default && mode < CollectionMode::Aggressive)
    return collect(generation);
  validatingCollect.call(generation, mode, isBlocking, isCompacting, false);
}

void collectBlockingOrNot(i32 generation, CollectionMode mode, bool isBlocking) {
  collectInMode(generation, mode, isBlocking, generation == gc::kMaxGeneration && mode == CollectionMode::Aggressive);
}

const void* nextFinalizableObject(ObjectHandleOnStack result) {
  Object* object = gc::takeFinalizableObject();
  if (object == nullptr) return nullptr;
  result.set(object);
  return entryPointOf(finalizerOf(object->methodTable()));
}

// Nothing moves, so a pinned array is an ordinary one.
void allocateNewArray(MethodTable* arrayType, i32 length, i32 flags, ObjectHandleOnStack result) {
  constexpr i32 kZeroingOptional = 0x10;
  constexpr i32 kPinned = 0x40;
  Array* array =
      (flags & kZeroingOptional) != 0 ? newUninitializedArray(arrayType, length) : newArray(arrayType, length);
  if ((flags & kPinned) != 0) gc::reportAsOld(array);
  result.set(array);
}

[[noreturn]] void refuseFrozenSegments() {
  raise(ErrorKind::PlatformNotSupported, "Hearth does not support frozen heap segments.");
}

}  // namespace

HEARTH_BINDINGS(
    method<[] { collect(gc::kMaxGeneration); }>(kGC, "Collect", ""),
    method<[](i32 generation) { collectBlockingOrNot(generation, CollectionMode::Default, true); }>(kGC, "Collect",
                                                                                                    "Int32"),
    method<[](i32 generation, CollectionMode mode) { collectBlockingOrNot(generation, mode, true); }>(
        kGC, "Collect", "Int32,GCCollectionMode"),
    method<collectBlockingOrNot>(kGC, "Collect", "Int32,GCCollectionMode,Boolean"),
    method<collectInMode>(kGC, "Collect", "Int32,GCCollectionMode,Boolean,Boolean"),
    qcall<[](i32 generation, i32 flags, u8 /*isMemoryLow*/) { collectWithFlags(generation, flags); }>(
        "GCInterface_Collect"),
    constantMethod<gc::kMaxGeneration>(kGC, "GetMaxGeneration"),
    method<[](Object* object) noexcept { return gc::generationOf(object); }>(kGC, "GetGenerationInternal"),
    qcall<gc::addMemoryPressure>("GCInterface_AddMemoryPressure"),
    qcall<gc::removeMemoryPressure>("GCInterface_RemoveMemoryPressure"),
    method<gc::suppressFinalizer>(kGC, "SuppressFinalizeInternal"),
    qcall<[](ObjectHandleOnStack object) { reregisterFinalizer(object.get()); }>("GCInterface_ReRegisterForFinalize"),
    qcall<nextFinalizableObject>("GCInterface_GetNextFinalizableObject"),
    qcall<waitForPendingFinalizers>("GCInterface_WaitForPendingFinalizers"),
    qcall<allocateNewArray>("GCInterface_AllocateNewArray"),
    qcall<[](void* /*address*/, size_t /*bytes*/) -> void* { refuseFrozenSegments(); }>(
        "GCInterface_RegisterFrozenSegment"),
    qcall<[](void* /*segment*/) { refuseFrozenSegments(); }>("GCInterface_UnregisterFrozenSegment"))

}  // namespace hearth::corelib
