// The registry of mutators, and how they are stopped.
#pragma once

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "gc/local_allocator.h"
#include "gc/mutator.h"

namespace hearth::gc {

struct Mutator {
  std::atomic<SafeFrame*> safeFrame = nullptr;  // null while the thread is running
  std::atomic<bool> hasPendingSignal = false;
  bool isInterrupted = false;     // by a signal, at any instruction of generated code
  void* signalContext = nullptr;  // the registers of an interrupted thread
  // What the collector saw. `safeFrame` itself flickers when the thread tries to leave its region.
  const SafeFrame* stoppedFrame = nullptr;
  pthread_t thread = pthread_self();
  StackBounds stack;
  std::vector<std::span<const u8>> extraRanges;
  LocalAllocator allocator;
  SafeFrame idleFrame = {};

  // This thread's copy of a thread-local variable of the executable, which lies equally far from each thread's handle.
  template <typename T>
  T& copyOf(T& own) const {
    return *reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(&own) - pthread_self() + thread);
  }
};

extern constinit thread_local Mutator* currentMutator;

// Enters a safe region with a frame that is filled in.
extern "C" void hearthPublishSafeFrame(SafeFrame* frame) noexcept;

// The right to stop the world, which one thread has at a time. It is in a safe region meanwhile, so its own stack is
// scanned like any other. No thread attaches or detaches while this exists.
class World {
 public:
  [[gnu::always_inline]] World() : guard_(lock_) {}
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  // Returns once no thread is running. They run again when this is destroyed.
  void stop();

  const std::vector<Mutator*>& mutators() const { return mutators_; }
  void add(Mutator* mutator);
  void remove(Mutator* mutator);

  // Ends the open spans of all threads, which are stopped.
  void retireAllocators();
  // Visits the retired spans, those of threads that have detached too.
  template <typename Visit>
  void forEachSpan(Visit visit) const {
    for (const Span& span : orphanedSpans_) visit(span);
    for (Mutator* mutator : mutators_) {
      for (const Span& span : mutator->allocator.spans()) visit(span);
    }
  }
  void forgetSpans();

  // Of all threads that there ever were. It leaves out the open spans of other threads, unless they are stopped.
  u64 allocatedBytes() const;

 private:
  static std::mutex lock_;
  static std::vector<Mutator*> mutators_;
  static std::vector<Span> orphanedSpans_;
  static u64 orphanedBytes_;

  SafeRegion region_;
  std::lock_guard<std::mutex> guard_;
  bool isStopped_ = false;
};

// Sleeps, in a safe region, until no collection waits or runs.
void waitForRestart() noexcept;
// Counts the threads between `waitForRestart` and running, which the next collection lets go first.
extern constinit std::atomic<u32> delayedThreads;

// What is specific to the processor.

const void* programCounterOf(const void* signalContext);
// Describes the nearest frame of generated code above the caller. False if there is none.
bool captureManagedCaller(SafeFrame* frame);

}  // namespace hearth::gc
