// Locks for the runtime's own data. All are constant-initialized, need no destructor, and sleep through the blocking
// hook, so that a waiting thread never holds up a collection.
#pragma once

#include <atomic>

#include "support/integers.h"

namespace hearth {

// The hook calls `wait(context)` inside a GC safe region. It runs on any thread that sleeps: also one that the
// collector does not know, one that is in a safe region already, and the collecting thread.
using BlockingHook = void (*)(void (*wait)(void* context), void* context);
void setBlockingHook(BlockingHook hook);

inline constexpr i64 kWaitForever = -1;

// Sleeps while `word` holds `expected`, and may return early. False means that the time ran out.
bool futexWait(const std::atomic<u32>& word, u32 expected, i64 timeoutNanoseconds = kWaitForever) noexcept;
// The same without the hook: for the collector's own waits and for signal handlers.
bool futexWaitWithoutHook(const std::atomic<u32>& word, u32 expected, i64 timeoutNanoseconds = kWaitForever) noexcept;
void futexWakeOne(const std::atomic<u32>& word) noexcept;
void futexWakeAll(const std::atomic<u32>& word) noexcept;

// A waiter takes the lock only after it has left its safe region, so waiting for a lock never makes a stopped thread
// its owner.
class Mutex {
 public:
  constexpr Mutex() = default;

  bool tryLock() noexcept {
    u32 expected = kFree;
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire, std::memory_order_relaxed);
  }
  void lock() noexcept {
    if (!tryLock()) lockContended();
  }
  // Wakes every waiter: a single one might be held up by a collection whose thread waits for this lock too.
  void unlock() noexcept {
    if (state_.exchange(kFree, std::memory_order_release) == kHeldWithWaiters) futexWakeAll(state_);
  }

 private:
  static constexpr u32 kFree = 0;
  static constexpr u32 kHeld = 1;
  static constexpr u32 kHeldWithWaiters = 2;

  void lockContended() noexcept;

  std::atomic<u32> state_{kFree};
};

class RecursiveMutex {
 public:
  constexpr RecursiveMutex() = default;

  void lock() noexcept {
    if (!isHeldByCurrentThread()) {
      mutex_.lock();
      owner_.store(__builtin_thread_pointer(), std::memory_order_relaxed);
    }
    ++depth_;
  }
  void unlock() noexcept {
    if (--depth_ != 0) return;
    owner_.store(nullptr, std::memory_order_relaxed);
    mutex_.unlock();
  }
  bool isHeldByCurrentThread() const noexcept {
    return owner_.load(std::memory_order_relaxed) == __builtin_thread_pointer();
  }

 private:
  Mutex mutex_;
  u32 depth_ = 0;
  std::atomic<const void*> owner_{nullptr};
};

// Like std::lock_guard, which works on these locks too, without the weight of <mutex>.
template <typename Lock>
class [[nodiscard]] LockGuard {
 public:
  explicit LockGuard(Lock& lock) : lock_(lock) { lock_.lock(); }
  ~LockGuard() { lock_.unlock(); }
  LockGuard(const LockGuard&) = delete;
  LockGuard& operator=(const LockGuard&) = delete;

 private:
  Lock& lock_;
};

class ConditionVariable {
 public:
  constexpr ConditionVariable() = default;

  // The caller holds `mutex`. May return early; false means that the time ran out.
  bool wait(Mutex& mutex, i64 timeoutNanoseconds = kWaitForever) noexcept;

  template <typename Predicate>
  void waitUntil(Mutex& mutex, Predicate isDone) {
    while (!isDone()) wait(mutex);
  }

  void notifyOne() noexcept;
  void notifyAll() noexcept;

 private:
  std::atomic<u32> sequence_{0};
  std::atomic<u32> waiters_{0};
};

}  // namespace hearth
