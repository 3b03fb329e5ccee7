// The inflated form of an object's lock: recursive, with a queue of threads that want it and one of those in Wait.
//
// A released lock goes to whoever takes it first, which is usually a running thread. Only the first in the queue is
// woken, and `kMustWake` stays clear until that thread has tried again, so a busy owner pays for one wake-up at a time.
// A thread that has been first for too long is handed the lock instead, so nobody starves.
#pragma once

#include <atomic>
#include <vector>

#include "runtime/object_header.h"
#include "runtime/thread.h"
#include "support/mutex.h"

namespace hearth {

class MonitorLock {
 public:
  // For a lock that no other thread can see yet.
  void reset(u32 owner, u32 recursion);

  u32 owner() const { return state_.load(std::memory_order_relaxed) & HeaderWord::kOwnerMask; }
  // Entries beyond the first.
  u64 recursion() const { return recursion_; }

  bool tryEnter() {
    u32 state = state_.load(std::memory_order_relaxed);
    if ((state & HeaderWord::kOwnerMask) == currentThread.id) {
      ++recursion_;
      return true;
    }
    return state == 0 && state_.compare_exchange_strong(state, currentThread.id);
  }
  WaitOutcome enter(Deadline deadline, bool interruptible);

  // The rest is for the owner. `tryExit` fails if a thread must be woken.
  bool tryExit() {
    if (recursion_ != 0) {
      --recursion_;
      return true;
    }
    u32 expected = currentThread.id;
    return state_.compare_exchange_strong(expected, 0);
  }
  void exit();
  WaitOutcome wait(Deadline deadline);
  void pulse();
  void pulseAll();

  static u64 contentionCount();

 private:
  // Only set while the lock is held.
  static constexpr u32 kMustWake = 1U << 31;

  struct Sleeper {
    Thread* thread;
    std::atomic<bool> pulsed = false;
  };

  bool takeOrAskForWakeUp(Thread* self);
  void leaveQueue(Thread* thread);

  std::atomic<u32> state_ = 0;
  Mutex queueLock_;
  u64 recursion_ = 0;
  u64 firstInQueueSince_ = 0;
  std::vector<Thread*> queue_;
  std::vector<Sleeper*> sleepers_;  // guarded by the monitor itself
};

// Spins for about as long as a short critical section takes.
template <typename Attempt>
bool spinUntil(Attempt attempt) {
  constexpr u32 kLongestPause = 64;
  for (u32 pause = 2; pause <= kLongestPause; pause *= 2) {
    Thread::spin(pause);
    if (attempt()) return true;
  }
  return false;
}

}  // namespace hearth
