#include "runtime/monitor_lock.h"

#include <utility>

namespace hearth {
namespace {

constexpr u64 kStarvationNanoseconds = 5'000'000;

constinit std::atomic<u64> contentions = 0;

}  // namespace

u64 MonitorLock::contentionCount() { return contentions.load(std::memory_order_relaxed); }

void MonitorLock::reset(u32 owner, u32 recursion) {
  state_.store(owner, std::memory_order_relaxed);
  recursion_ = recursion;
}

WaitOutcome MonitorLock::enter(Deadline deadline, bool interruptible) {
  if (tryEnter() || spinUntil([&] { return tryEnter(); })) return WaitOutcome::Ready;

  contentions.fetch_add(1, std::memory_order_relaxed);
  Thread* self = Thread::current();
  {
    LockGuard guard(queueLock_);
    if (queue_.empty()) firstInQueueSince_ = monotonicNanoseconds();
    queue_.push_back(self);
  }
  const WaitOutcome outcome = BlockedScope(WaitKind::MonitorEnter, this)
                                  .waitUntil([&] { return takeOrAskForWakeUp(self); }, deadline, interruptible);
  if (outcome == WaitOutcome::Ready) return outcome;

  LockGuard guard(queueLock_);
  if (owner() == self->id()) {
    // The lock was handed over as the thread gave up. An interrupt is kept for its next wait.
    if (outcome == WaitOutcome::Interrupted) self->interrupt();
    return WaitOutcome::Ready;
  }
  leaveQueue(self);
  // This thread may have used up the wake-up that the queue was owed.
  if (!queue_.empty()) queue_.front()->parker().unpark();
  return outcome;
}

bool MonitorLock::takeOrAskForWakeUp(Thread* self) {
  LockGuard guard(queueLock_);
  if (owner() == self->id()) return true;
  const u32 taken = self->id() | (queue_.size() > 1 ? kMustWake : 0);
  u32 state = state_.load(std::memory_order_relaxed);
  while (!state_.compare_exchange_weak(state, state == 0 ? taken : state | kMustWake)) {
  }
  if (state != 0) return false;
  leaveQueue(self);
  return true;
}

void MonitorLock::leaveQueue(Thread* thread) {
  if (queue_.front() == thread) firstInQueueSince_ = monotonicNanoseconds();
  std::erase(queue_, thread);
}

void MonitorLock::exit() {
  if (tryExit()) return;
  LockGuard guard(queueLock_);
  if (queue_.empty()) {
    state_ = 0;
    return;
  }
  Thread* next = queue_.front();
  if (monotonicNanoseconds() - firstInQueueSince_ < kStarvationNanoseconds) {
    state_ = 0;
  } else {
    leaveQueue(next);
    state_ = next->id() | (queue_.empty() ? 0 : kMustWake);
  }
  next->parker().unpark();
}

WaitOutcome MonitorLock::wait(Deadline deadline) {
  Sleeper sleeper{Thread::current()};
  sleepers_.push_back(&sleeper);
  const u64 recursion = std::exchange(recursion_, 0);
  exit();
  const WaitOutcome outcome =
      BlockedScope(WaitKind::MonitorWait, this).waitUntil([&] { return sleeper.pulsed.load(); }, deadline, true);
  enter(Deadline{}, false);
  recursion_ = recursion;

  if (!sleeper.pulsed) {
    std::erase(sleepers_, &sleeper);
  } else if (outcome != WaitOutcome::Ready) {
    pulse();  // it came too late for this thread, and must not be lost
  }
  return outcome;
}

void MonitorLock::pulse() {
  if (sleepers_.empty()) return;
  Sleeper* sleeper = sleepers_.front();
  sleepers_.erase(sleepers_.begin());
  sleeper->pulsed = true;
  sleeper->thread->parker().unpark();
}

void MonitorLock::pulseAll() {
  while (!sleepers_.empty()) pulse();
}

}  // namespace hearth
