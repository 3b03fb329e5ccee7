// Decides on collections, for allocations that run out of space and for callers that ask, and keeps the figures.
#include "gc/collector.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "gc/collection.h"
#include "gc/finalization.h"
#include "gc/heap_walk.h"
#include "gc/machine.h"
#include "gc/policy.h"
#include "gc/root_sets.h"
#include "support/error.h"
#include "support/mutex.h"
#include "support/trace.h"

namespace hearth::gc {
namespace {

using Clock = std::chrono::steady_clock;

// Address space to spare lets large objects find room in a fragmented heap.
constexpr u64 kReservedPerPhysicalByte = 4;
constexpr u64 kMaxReservedBytes = u64{1} << 40;
// In a container, the rest is left to code, stacks and native memory.
constexpr u64 kHeapPercentOfContainer = 75;

// The top of the heap opens only once the rest is exhausted, so that the program can be told, and can react.
constexpr u64 kMaxReserveBytes = u64{1} << 20;
constexpr u64 kLimitPerReserveByte = 8;

enum class Cause : u8 { Budget, Stress, Exhaustion, Request, Verification };
constexpr const char* kCauseNames[] = {"budget", "stress", "exhaustion", "request", "verification"};

// Changes only under a World, and so is stable for a running thread.
struct State {
  Settings settings;
  Policy policy;
  StressSchedule stress;
  Statistics statistics;
  std::vector<SweepHook> sweepHooks;
  Clock::time_point start;
  std::atomic<void (*)()> alarm = nullptr;
  std::atomic<size_t> alarmYoungBytes = 0;
  std::atomic<u64> limit = 0;  // with the reserve
  GenerationSizes survivors;
  std::atomic<bool> hasReservation = false;
  u64 allocatedAtLastCollection = 0;
};

[[clang::no_destroy]] constinit State state;

u64 reserveBytes() { return std::min(kMaxReserveBytes, state.limit / kLimitPerReserveByte); }
u64 limitWithoutReserve() { return state.limit - reserveBytes(); }

void applyLimit(u64 bytes) {
  state.limit = bytes;
  heap.setLimit(limitWithoutReserve());
}

u64 limitFor(u64 configured) {
  if (configured != 0) return configured;
  const std::optional<u64> container = containerMemoryLimit();
  return container ? *container / 100 * kHeapPercentOfContainer : kMaxReservedBytes;
}

u64 nanosecondsSince(Clock::time_point start) { return std::chrono::nanoseconds(Clock::now() - start).count(); }

int generationFor(Cause cause) {
  const bool isStressed = cause == Cause::Stress && state.stress.takeFullCollection(state.survivors.total());
  return isStressed || state.policy.isFullCollectionDue() ? kMaxGeneration : 0;
}

void traceCollection(const CollectionRecord& record, Cause cause) {
  constexpr u64 kKilobyte = 1024;
  traceSince(Clock::now() - std::chrono::nanoseconds(record.pauseNanoseconds), TraceTopic::Gc,
             fmt::format("generation {}", record.generation),
             fmt::format("collection {} ({}), {} KB -> {} KB, {} KB fragmented, next after {} KB", record.index,
                         kCauseNames[static_cast<size_t>(cause)], record.before.total() / kKilobyte,
                         record.after.total() / kKilobyte, record.fragmentedBytes / kKilobyte,
                         state.policy.youngBudget() / kKilobyte));
}

void publish(CollectionRecord record, Cause cause) {
  Statistics& statistics = state.statistics;
  for (int generation = 0; generation <= record.generation; ++generation) ++statistics.collections[generation];
  if (cause != Cause::Request && record.generation == kMaxGeneration) ++statistics.automaticFullCollections;
  statistics.elapsedNanoseconds = nanosecondsSince(state.start);
  statistics.pauseNanoseconds += record.pauseNanoseconds;
  record.index = statistics.collections[0];
  (record.generation == kMaxGeneration ? statistics.lastFull : statistics.lastMinor) = record;
  if (isTracing(TraceTopic::Gc)) traceCollection(record, cause);
}

// Returns how many finalizers it made due.
size_t stopAndCollect(World& world, int generation, Cause cause) {
  const Clock::time_point start = Clock::now();
  world.stop();
  state.alarm = nullptr;
  state.hasReservation = false;
  // Not at start-up, since it reads files, and no container is smaller than the first young generation.
  if (state.statistics.collections[0] == 0) setHeapLimit(state.settings.heapLimit);

  const bool isVerification = cause == Cause::Verification;
  const CollectionPlan plan = {
      .generation = generation,
      .poisonsDeadObjects = isVerification || state.stress.isActive(),
      .verifiesHeap =
          isVerification || (state.stress.isActive() && state.stress.takeVerification(state.survivors.total())),
      .sweepHooks = state.sweepHooks};
  const size_t youngBytes = heap.youngBytes();
  const u64 allocated = world.allocatedBytes();
  GenerationSizes before = state.survivors;
  before.generations[0] = allocated - state.allocatedAtLastCollection;
  const CollectionResult result = runCollection(world, plan);
  state.allocatedAtLastCollection = allocated;

  GenerationSizes& survivors = state.survivors;
  if (generation != 0) survivors = {};
  survivors.generations[1] += result.newcomerBytes;
  survivors.generations[2] += result.markedBytes - result.newcomerBytes - result.largeBytes;
  survivors.large += result.largeBytes;
  if (generation == 0) {
    state.policy.recordMinor(youngBytes, result.markedBytes + result.visitedSlots * sizeof(Object*),
                             heap.occupiedBytes());
  } else {
    state.policy.recordFull(heap.occupiedBytes(), result.resurrectedBytes);
    if (heap.blocks().takenBytes() < limitWithoutReserve()) heap.setLimit(limitWithoutReserve());
    heap.blocks().decommitFreeBlocks(state.policy.expectedGrowth());
  }
  publish({.generation = generation,
           .before = before,
           .after = survivors,
           .promotedBytes = result.markedBytes,
           .fragmentedBytes = heap.blocks().takenBytes() - survivors.total(),
           .finalizersDue = finalizableObjectCount(),
           .pauseNanoseconds = nanosecondsSince(start)},
          cause);
  return result.queuedFinalizers;
}

// Without a generation the policy chooses. Returns how many finalizers became due.
[[gnu::noinline]] size_t tryCollect(Cause cause, std::optional<int> generation) {
  const u64 collectionsSeen = state.statistics.collections[0];
  World world;
  // Several threads use up the budget at once, and one collection serves them all.
  if (cause == Cause::Budget && state.statistics.collections[0] != collectionsSeen) return 0;
  return stopAndCollect(world, generation ? *generation : generationFor(cause), cause);
}

void finishCollection(size_t queuedFinalizers) {
  if (queuedFinalizers != 0 && onFinalizersDue != nullptr) onFinalizersDue();
  announceDeadContexts();
  clearDeadStack();
}

void collectFor(Cause cause, std::optional<int> generation = std::nullopt) {
  finishCollection(tryCollect(cause, generation));
}

[[noreturn]] void raiseExhausted() {
  if (heap.blocks().takenBytes() + reserveBytes() > heap.limitBytes()) heap.setLimit(state.limit);
  raise(ErrorKind::OutOfMemory, "{}", kExhaustionMessage);
}

[[gnu::noinline]] u8* allocateOrCollect(LocalAllocator& allocator, size_t size, Contents contents) {
  if (size > kMaxSmallObjectBytes) {
    static const u64 kPhysicalBytes = physicalMemory();
    if (size > std::min<u64>(heap.limitBytes(), kPhysicalBytes)) raiseExhausted();
  }
  const size_t youngBytes = heap.youngBytes();
  if (state.alarm != nullptr && youngBytes + size > state.alarmYoungBytes) {
    if (const auto alarm = state.alarm.exchange(nullptr)) alarm();
  }
  if (youngBytes != 0 && youngBytes + size > state.policy.youngBudget()) collectFor(Cause::Budget);
  if (u8* memory = allocator.allocateInNewBlock(size, contents)) return memory;
  collectFor(Cause::Exhaustion, kMaxGeneration);
  if (u8* memory = allocator.allocateInNewBlock(size, contents)) return memory;
  raiseExhausted();
}

}  // namespace

void initialize(const Settings& settings) {
  state.settings = settings;
  state.start = Clock::now();
  state.stress.setInterval(settings.stressInterval);
  LocalAllocator::disablesInlineBuffers = state.stress.isActive();
  // Of a limited address space, the mark stack, the near region, libraries and thread stacks need the larger part.
  const u64 reserved =
      std::min<u64>({physicalMemory() * kReservedPerPhysicalByte, kMaxReservedBytes, addressSpaceLimit() / 6});
  heap.initialize(reserved, kMaxReservedBytes);
  applyLimit(settings.heapLimit != 0 ? settings.heapLimit : kMaxReservedBytes);
  setBlockingHook([](void (*wait)(void*), void* context) {
    const SafeRegion region;
    wait(context);
  });
}

const Settings& settings() { return state.settings; }

void setHeapLimit(u64 bytes) {
  state.settings.heapLimit = bytes;
  applyLimit(limitFor(bytes));
}

Object* allocateSlowly(const MethodTable* type, size_t size, u32 length, Contents contents) {
  poll();
  if (state.stress.isActive() && !state.hasReservation && state.stress.isCollectionDue()) [[unlikely]] {
    collectFor(Cause::Stress);
  }
  LocalAllocator& allocator = currentMutator->allocator;
  u8* memory = size <= kMaxSmallObjectBytes ? allocator.tryAllocate(size, contents) : nullptr;
  if (memory == nullptr) memory = allocateOrCollect(allocator, size, contents);
  return initializeObject(memory, type, length);
}

void collect(int generation) { collectFor(Cause::Request, generation); }

void collectEarly(int generation) {
  if (!state.hasReservation) collectFor(Cause::Budget, generation);
}

void collectForManagedCaller(int generation) {
  SafeFrame caller;
  if (!captureManagedCaller(&caller)) return collect(generation);
  hearthPublishSafeFrame(&caller);
  const size_t queuedFinalizers = tryCollect(Cause::Request, generation);
  leaveSafeRegion(&caller);
  finishCollection(queuedFinalizers);
}

void collectAndVerify(int generation) { collectFor(Cause::Verification, generation); }

void addSweepHook(SweepHook hook) {
  const World world;
  state.sweepHooks.push_back(hook);
}

void addMemoryPressure(u64 bytes) {
  if (state.policy.addPressure(bytes)) collectFor(Cause::Budget, kMaxGeneration);
}

void addUnloadableBytes(u64 bytes) {
  if (state.policy.addUnloadable(bytes)) collectEarly(kMaxGeneration);
}

void removeMemoryPressure(u64 bytes) { state.policy.removePressure(bytes); }

// Twice as much, for what objects leave unused of their holes and blocks.
void reserveAllocation(u64 bytes) {
  state.policy.raiseYoungBudget(heap.youngBytes() + 2 * bytes + Policy::kMinYoungBudget);
  state.hasReservation = true;
}

void endReservation() { state.hasReservation = false; }

void setAllocationAlarm(u64 bytes, void (*alarm)()) {
  state.alarmYoungBytes = heap.youngBytes() + bytes;
  state.alarm = alarm;
}

bool isFullCollectionNext() { return state.policy.isFullCollectionDue(); }

bool isCollectionNear(int generation) {
  return generation == kMaxGeneration ? isFullCollectionNext() : 2 * heap.youngBytes() > state.policy.youngBudget();
}

void releaseFreeMemory() {
  World world;
  world.stop();
  heap.blocks().decommitFreeBlocks(0);
}

const Statistics& statistics() { return state.statistics; }

u64 youngBudget() { return state.policy.youngBudget(); }

u64 bytesAllocatedByThisThread() noexcept { return currentMutator->allocator.allocatedBytes(); }

u64 totalAllocatedBytes(bool isExact) {
  World world;
  if (isExact) world.stop();
  return world.allocatedBytes();
}

u64 usedBytes() {
  const World world;
  return state.survivors.total() + world.allocatedBytes() - state.allocatedAtLastCollection;
}

u64 committedBytes() { return heap.committedBytes(); }

u64 availableMemory() { return std::min(limitFor(state.settings.heapLimit), physicalMemory()); }

void walkHeap(const std::function<void(Object*)>& visit) {
  World world;
  world.stop();
  world.retireAllocators();
  forEachMarkedObject(std::cref(visit));
  forEachYoungObject(world, std::cref(visit));
}

}  // namespace hearth::gc
