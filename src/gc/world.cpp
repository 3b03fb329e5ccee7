// Stopping the world. The collector sets `stopRequested` and then reads each thread's `safeFrame`; a thread that leaves
// its region clears `safeFrame` and then reads `stopRequested`. All four accesses are sequentially consistent, so
// either the collector sees the thread running and waits for it, or the thread sees the request and goes back.
//
// A running thread is signalled until it stops. The handler parks it if the signal arrived in generated code, with all
// its registers in the signal's frame on its stack; anywhere else the handler returns at once.
#include "gc/world.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "support/cpu_features.h"
#include "support/error.h"
#include "support/mutex.h"
#include "support/process_barrier.h"

namespace hearth::gc {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

// A wait spins for about as long as it takes to sleep and be woken. It never yields, which on a busy machine gives away
// a whole time slice.
constexpr microseconds kSpinTime{60};
constexpr microseconds kSignalInterval{5};
constexpr microseconds kNapTime{50};

constinit std::atomic<u32> sleepingThreads = 0;

void onStopSignal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  Mutator* self = currentMutator;
  if (self == nullptr) return;
  self->hasPendingSignal = false;
  if (stopRequested == 0 || self->safeFrame != nullptr) return;
  if (isGeneratedCode == nullptr || !isGeneratedCode(programCounterOf(context))) return;
  self->isInterrupted = true;
  self->signalContext = context;
  stopForCollection();
  self->signalContext = nullptr;
  self->isInterrupted = false;
}

void installSignalHandler() {
  struct sigaction action = {};
  action.sa_sigaction = onStopSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  HEARTH_CHECK(sigaction(SIGRTMIN, &action, nullptr) == 0);
}

void signalToStop(Mutator* mutator) {
  [[maybe_unused]] static const bool kIsInstalled = (installSignalHandler(), true);
  if (!mutator->hasPendingSignal.exchange(true) && pthread_kill(mutator->thread, SIGRTMIN) != 0) {
    mutator->hasPendingSignal = false;
  }
}

// Lets other threads make progress; one of them may need this processor.
void giveWay(Clock::time_point waitingSince) {
  const Clock::time_point now = Clock::now();
  if (now - waitingSince > kSpinTime) return std::this_thread::sleep_for(kNapTime);
  while (Clock::now() - now < kSignalInterval) spinPause();
}

}  // namespace

constinit std::atomic<u32> stopRequested = 0;
constinit std::atomic<u32> delayedThreads = 0;

constinit std::mutex World::lock_;
[[clang::no_destroy]] constinit std::vector<Mutator*> World::mutators_;
[[clang::no_destroy]] constinit std::vector<Span> World::orphanedSpans_;
constinit u64 World::orphanedBytes_ = 0;

void waitForRestart() noexcept {
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < kSpinTime; spinPause()) {
    if (stopRequested == 0) return;
  }
  ++sleepingThreads;
  while (stopRequested != 0) futexWaitWithoutHook(stopRequested, 1);
  --sleepingThreads;
}

void World::stop() {
  const Clock::time_point start = Clock::now();
  // Without this, a loop of collections would starve the other threads.
  while (delayedThreads != 0) giveWay(start);
  stopRequested = 1;
  // Pairs with `startRunning`: either that thread sees the request, or this one sees it running.
  if (mutators_.size() > 1) processWideBarrier();
  isStopped_ = true;
  for (Mutator* mutator : mutators_) mutator->stoppedFrame = nullptr;
  for (;; giveWay(start)) {
    bool areAllStopped = true;
    for (Mutator* mutator : mutators_) {
      if (mutator->stoppedFrame == nullptr) mutator->stoppedFrame = mutator->safeFrame;
      if (mutator->stoppedFrame != nullptr) continue;
      areAllStopped = false;
      signalToStop(mutator);
    }
    if (areAllStopped) return;
  }
}

World::~World() {
  if (!isStopped_) return;
  stopRequested = 0;
  if (sleepingThreads != 0) futexWakeAll(stopRequested);
}

void World::add(Mutator* mutator) { mutators_.push_back(mutator); }

void World::remove(Mutator* mutator) {
  LocalAllocator& allocator = mutator->allocator;
  allocator.retire(false);
  orphanedSpans_.insert(orphanedSpans_.end(), allocator.spans().begin(), allocator.spans().end());
  orphanedBytes_ += allocator.allocatedBytes();
  std::erase(mutators_, mutator);
}

void World::retireAllocators() {
  for (Mutator* mutator : mutators_) mutator->allocator.retire(mutator->isInterrupted);
}

void World::forgetSpans() {
  orphanedSpans_.clear();
  for (Mutator* mutator : mutators_) mutator->allocator.spans().clear();
}

u64 World::allocatedBytes() const {
  u64 bytes = orphanedBytes_;
  for (const Mutator* mutator : mutators_) {
    const bool isStill = isStopped_ || mutator == currentMutator;
    bytes += isStill ? mutator->allocator.allocatedBytes() : mutator->allocator.retiredBytes();
  }
  return bytes;
}

}  // namespace hearth::gc
