// System.Runtime.GCSettings, and the parts of System.GC that steer the collector: regions without collections,
// notifications and limits.
#include "corelib/gc_settings.h"

#include <atomic>
#include <optional>
#include <utility>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "gc/collector.h"
#include "gc/machine.h"
#include "gc/mutator.h"
#include "runtime/finalizer.h"
#include "runtime/thread.h"
#include "support/mutex.h"

namespace hearth::corelib {
namespace {

constexpr const char* kGC = "System.GC";
constexpr const char* kSettings = "System.Runtime.GCSettings";

enum class LatencyMode : i32 { Batch, Interactive, LowLatency, SustainedLowLatency, NoGCRegion };
enum class CompactionMode : i32 { Default = 1, CompactOnce };

// Both are hints, which are only reported back.
constinit std::atomic<LatencyMode> latencyMode = LatencyMode::Interactive;
constinit std::atomic<CompactionMode> compactionMode = CompactionMode::Default;

// CoreLib's NoGCRegionCallbackFinalizerWorkItem. Calling it frees it, and runs the action unless it was abandoned.
struct RegionCallback {
  RegionCallback* next;
  void (*call)(RegionCallback*);
  bool isScheduled;
  bool isAbandoned;
};

struct Region {
  u64 collectionsAtStart;
  u64 allocatedAtStart;
  u64 bytes;
};

constinit Mutex regionLock;
constinit std::optional<Region> region;
constinit std::atomic<RegionCallback*> regionCallback = nullptr;

u64 collectionCount() { return gc::statistics().collections[0]; }

// Any collection ends the region. The caller holds the lock.
bool isRegionActive() { return region && region->collectionsAtStart == collectionCount(); }

bool isInRegion() {
  const LockGuard guard(regionLock);
  return isRegionActive();
}

void releaseRegionCallback(bool isAbandoned) {
  RegionCallback* callback = regionCallback.exchange(nullptr);
  if (callback == nullptr) return;
  callback->isScheduled = true;
  callback->isAbandoned = isAbandoned;
  runOnFinalizerThread([callback] {
    const gc::SafeRegion native;
    callback->call(callback);
  });
}

enum class StartStatus : i32 { Succeeded, NotEnoughMemory, AmountTooLarge, AlreadyInProgress };

StartStatus startRegion(i64 bytes, Bool32 /*isLargePartKnown*/, i64 /*largeBytes*/, Bool32 avoidsFullCollection) {
  const LockGuard guard(regionLock);
  if (isRegionActive()) {
    region.reset();  // as dotnet does
    return StartStatus::AlreadyInProgress;
  }
  if (!avoidsFullCollection) gc::collect();
  if (gc::usedBytes() + bytes > gc::availableMemory()) return StartStatus::NotEnoughMemory;
  gc::reserveAllocation(bytes);
  region = {collectionCount(), gc::totalAllocatedBytes(), static_cast<u64>(bytes)};
  return StartStatus::Succeeded;
}

enum class EndStatus : i32 { Succeeded, NotInProgress };

EndStatus endRegion() {
  releaseRegionCallback(true);
  const LockGuard guard(regionLock);
  const bool wasActive = isRegionActive();
  region.reset();
  gc::endReservation();
  return wasActive ? EndStatus::Succeeded : EndStatus::NotInProgress;
}

enum class CallbackStatus : i32 { Success, NotStarted, InsufficientBudget, AlreadyRegistered };

CallbackStatus enableRegionCallback(RegionCallback* callback, i64 bytes) {
  const LockGuard guard(regionLock);
  if (!isRegionActive()) return CallbackStatus::NotStarted;
  if (regionCallback != nullptr) return CallbackStatus::AlreadyRegistered;
  const u64 used = gc::totalAllocatedBytes() - region->allocatedAtStart;
  if (std::cmp_greater(bytes, region->bytes) || std::cmp_less(bytes, used)) return CallbackStatus::InsufficientBudget;
  regionCallback = callback;
  gc::setAllocationAlarm(bytes - used, [] { releaseRegionCallback(false); });
  return CallbackStatus::Success;
}

// Returns whether it refused.
Bool32 setLatencyMode(LatencyMode mode) {
  if (isInRegion()) return true;
  latencyMode = mode;
  return false;
}

enum class NotificationStatus : i32 { Succeeded, Failed, Canceled, Timeout, NotApplicable };

// How many of the full collections that the collector chose by itself have been announced.
constinit std::atomic<bool> wantsNotifications = false;
constinit std::atomic<u64> announcedApproaches = 0;
constinit std::atomic<u64> announcedCompletions = 0;

u64 completions() { return gc::statistics().automaticFullCollections; }
u64 approaches() { return completions() + (gc::isFullCollectionNext() ? 1 : 0); }

bool registerForNotifications(i32 /*oldPercentage*/, i32 /*largePercentage*/) noexcept {
  announcedApproaches = announcedCompletions = completions();
  return wantsNotifications = true;
}

bool cancelNotifications() noexcept {
  wantsNotifications = false;
  return true;
}

NotificationStatus awaitNotification(u64 (*count)(), std::atomic<u64>& announced, i32 milliseconds) {
  constexpr i32 kPollMilliseconds = 1;
  if (!wantsNotifications) return NotificationStatus::NotApplicable;
  for (const Deadline deadline = Deadline::after(milliseconds); wantsNotifications; Thread::sleep(kPollMilliseconds)) {
    if (const u64 current = count(); current > announced) {
      announced = current;
      return NotificationStatus::Succeeded;
    }
    if (deadline.hasPassed()) return NotificationStatus::Timeout;
  }
  return NotificationStatus::Canceled;
}

// The start of CoreLib's GCHeapHardLimitInfo. The limits for single heaps that follow have no meaning here.
struct HardLimit {
  static constexpr u64 kUnset = ~u64{0};
  u64 bytes;
  u64 percent;
};

enum class RefreshStatus : i32 { Succeeded, TooLow, Invalid };

RefreshStatus refreshMemoryLimit(const HardLimit* limit) {
  u64 bytes = gc::settings().heapLimit;
  if (limit->bytes != HardLimit::kUnset) {
    bytes = limit->bytes;
  } else if (limit->percent != HardLimit::kUnset) {
    if (limit->percent >= 100) return RefreshStatus::Invalid;
    bytes = gc::containerMemoryLimit().value_or(gc::physicalMemory()) / 100 * limit->percent;
  }
  if (bytes != 0 && bytes < gc::committedBytes()) return RefreshStatus::TooLow;
  gc::setHeapLimit(bytes);
  return RefreshStatus::Succeeded;
}

enum class ValueKind : i32 { Int64, Utf8, Boolean };

void enumerateConfiguration(void* context, void (*report)(void*, const char*, const char*, ValueKind, i64)) {
  const auto heapLimit = static_cast<i64>(gc::settings().heapLimit);
  const gc::SafeRegion native;
  report(context, "ServerGC", "System.GC.Server", ValueKind::Boolean, 0);
  report(context, "ConcurrentGC", "System.GC.Concurrent", ValueKind::Boolean, 0);
  report(context, "RetainVM", "System.GC.RetainVM", ValueKind::Boolean, 0);
  report(context, "HeapCount", "System.GC.HeapCount", ValueKind::Int64, 1);
  report(context, "LOHThreshold", "System.GC.LOHThreshold", ValueKind::Int64, gc::kBornOldBytes);
  report(context, "GCHeapHardLimit", "System.GC.HeapHardLimit", ValueKind::Int64, heapLimit);
}

}  // namespace

void noteInducedCollection(int generation) {
  if (generation == gc::kMaxGeneration) compactionMode = CompactionMode::Default;
  releaseRegionCallback(true);
}

HEARTH_BINDINGS(constantMethod<0>(kSettings, "get_IsServerGC"),
                method<[] { return isInRegion() ? LatencyMode::NoGCRegion : latencyMode.load(); }>(kSettings,
                                                                                                   "GetGCLatencyMode"),
                method<setLatencyMode>(kSettings, "SetGCLatencyMode"),
                method<[]() noexcept { return compactionMode.load(); }>(kSettings, "GetLOHCompactionMode"),
                method<[](CompactionMode mode) noexcept { compactionMode = mode; }>(kSettings, "SetLOHCompactionMode"),
                qcall<startRegion>("GCInterface_StartNoGCRegion"), qcall<endRegion>("GCInterface_EndNoGCRegion"),
                qcall<enableRegionCallback>("GCInterface_EnableNoGCRegionCallback"),
                method<registerForNotifications>(kGC, "_RegisterForFullGCNotification"),
                method<cancelNotifications>(kGC, "_CancelFullGCNotification"),
                qcall<[](i32 timeout) { return awaitNotification(approaches, announcedApproaches, timeout); }>(
                    "GCInterface_WaitForFullGCApproach"),
                qcall<[](i32 timeout) { return awaitNotification(completions, announcedCompletions, timeout); }>(
                    "GCInterface_WaitForFullGCComplete"),
                qcall<refreshMemoryLimit>("GCInterface_RefreshMemoryLimit"),
                qcall<enumerateConfiguration>("GCInterface_EnumerateConfigurationValues"))

}  // namespace hearth::corelib
