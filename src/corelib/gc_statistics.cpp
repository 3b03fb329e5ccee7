// The figures of System.GC.
#include "corelib/bindings.h"
#include "gc/allocator.h"
#include "gc/collector.h"
#include "gc/machine.h"
#include "runtime/reflection_objects.h"

namespace hearth::corelib {
namespace {

constexpr const char* kGC = "System.GC";
constexpr u64 kNanosecondsPerTick = 100;
constexpr u64 kHighMemoryLoadPercent = 90;

enum class CollectionKind : i32 { Any, Ephemeral, FullBlocking, Background };

struct GenerationInfo {
  u64 sizeBefore;
  u64 fragmentationBefore;
  u64 sizeAfter;
  u64 fragmentationAfter;
};

gc::CollectionRecord lastCollection(CollectionKind kind = CollectionKind::Any) {
  const gc::Statistics& all = gc::statistics();
  switch (kind) {
    case CollectionKind::Any: return all.lastMinor.index > all.lastFull.index ? all.lastMinor : all.lastFull;
    case CollectionKind::Ephemeral: return all.lastMinor;
    case CollectionKind::FullBlocking: return all.lastFull;
    case CollectionKind::Background: break;
  }
  return {};
}

// The share of the process's time that collections have taken.
i32 pausedHundredthsOfPercent() noexcept {
  const gc::Statistics& all = gc::statistics();
  return all.elapsedNanoseconds == 0 ? 0 : static_cast<i32>(all.pauseNanoseconds * 10'000 / all.elapsedNanoseconds);
}

// Whatever survives is reported in generation 2, since the heap has only young and old.
void getMemoryInfo(Object* data, CollectionKind kind) {
  const auto set = [&]<typename T>(const char* name, T value) { NamedField<T>(name).set(data, value); };
  const gc::CollectionRecord record = lastCollection(kind);
  const u64 available = gc::availableMemory();
  set("_highMemoryLoadThresholdBytes", available / 100 * kHighMemoryLoadPercent);
  set("_totalAvailableMemoryBytes", available);
  if (record.index == 0) return;
  const u64 heapBytes = record.bytesAfter + record.fragmentedBytes;
  set("_memoryLoadBytes", gc::memoryLoad());
  set("_heapSizeBytes", heapBytes);
  set("_fragmentedBytes", record.fragmentedBytes);
  set("_totalCommittedBytes", gc::committedBytes());
  set("_promotedBytes", record.promotedBytes);
  set("_finalizationPendingCount", record.finalizersDue);
  set("_index", record.index);
  set("_generation", record.generation);
  set("_pauseTimePercentage", pausedHundredthsOfPercent());
  set("_generationInfo0", GenerationInfo{record.youngBytesBefore, 0, 0, 0});
  set("_generationInfo2",
      GenerationInfo{record.bytesBefore - record.youngBytesBefore, 0, heapBytes, record.fragmentedBytes});
  set("_pauseDuration0", record.pauseNanoseconds / kNanosecondsPerTick);
}

// The second argument asks for the background collections alone.
i32 collectionCount(i32 generation, i32 wantsBackground) noexcept {
  if (generation > gc::kMaxGeneration || wantsBackground != 0) return 0;
  return static_cast<i32>(gc::statistics().collections[generation]);
}

u64 generationSize(i32 generation) noexcept {
  return generation == gc::kMaxGeneration ? lastCollection().bytesAfter : 0;
}

}  // namespace

HEARTH_BINDINGS(method<getMemoryInfo>(kGC, "GetMemoryInfo"), method<collectionCount>(kGC, "_CollectionCount"),
                method<generationSize>(kGC, "GetGenerationSize"), method<gc::availableMemory>(kGC, "GetSegmentSize"),
                method<[]() noexcept { return pausedHundredthsOfPercent() / 100; }>(kGC, "GetLastGCPercentTimeInGC"),
                method<[]() noexcept { return gc::statistics().pauseNanoseconds / kNanosecondsPerTick; }>(
                    kGC, "_GetTotalPauseDuration"),
                method<gc::bytesAllocatedByThisThread>(kGC, "GetAllocatedBytesForCurrentThread"),
                method<[] { return gc::totalAllocatedBytes(); }>(kGC, "GetTotalAllocatedBytesApproximate"),
                qcall<[] { return gc::totalAllocatedBytes(true); }>("GCInterface_GetTotalAllocatedBytesPrecise"),
                qcall<gc::usedBytes>("GCInterface_GetTotalMemory"),
                qcall<[](i32 generation) noexcept { return generation == 0 ? gc::youngBudget() : 0; }>(
                    "GCInterface_GetGenerationBudget"))

}  // namespace hearth::corelib
