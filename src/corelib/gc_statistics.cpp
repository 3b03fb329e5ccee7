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

// All holes count towards generation 2.
void getMemoryInfo(Object* data, CollectionKind kind) {
  const auto set = [&]<typename T>(const char* name, T value) { NamedField<T>(name).set(data, value); };
  const gc::CollectionRecord record = lastCollection(kind);
  set("_highMemoryLoadThresholdBytes",
      gc::containerMemoryLimit().value_or(gc::physicalMemory()) * kHighMemoryLoadPercent / 100);
  set("_totalAvailableMemoryBytes", gc::availableMemory());
  if (record.index == 0) return;
  const u64 heapBytes = record.after.total() + record.fragmentedBytes;
  set("_memoryLoadBytes", gc::memoryLoad());
  set("_heapSizeBytes", heapBytes);
  set("_fragmentedBytes", record.fragmentedBytes);
  set("_totalCommittedBytes", gc::committedBytes());
  set("_promotedBytes", record.promotedBytes);
  set("_finalizationPendingCount", record.finalizersDue);
  set("_index", record.index);
  set("_generation", record.generation);
  set("_pauseTimePercentage", pausedHundredthsOfPercent());
  const auto& [before, largeBefore] = record.before;
  const auto& [after, largeAfter] = record.after;
  set("_generationInfo0", GenerationInfo{before[0], 0, after[0], 0});
  set("_generationInfo1", GenerationInfo{before[1], 0, after[1], 0});
  set("_generationInfo2", GenerationInfo{before[2], 0, after[2] + record.fragmentedBytes, record.fragmentedBytes});
  set("_generationInfo3", GenerationInfo{largeBefore, 0, largeAfter, 0});
  set("_pauseDuration0", record.pauseNanoseconds / kNanosecondsPerTick);
}

// The second argument asks for the background collections alone.
i32 collectionCount(i32 generation, i32 wantsBackground) noexcept {
  if (generation > gc::kMaxGeneration || wantsBackground != 0) return 0;
  return static_cast<i32>(gc::statistics().collections[generation]);
}

u64 generationSize(i32 generation) noexcept {
  const gc::GenerationSizes sizes = lastCollection().after;
  if (generation <= gc::kMaxGeneration) return sizes.generations[generation];
  return generation == gc::kMaxGeneration + 1 ? sizes.large : 0;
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
