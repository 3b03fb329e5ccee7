#include "support/mutex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

#include "support/cpu_features.h"

namespace hearth {
namespace {

constexpr i64 kNanosecondsPerSecond = 1'000'000'000;
constexpr int kSpinsBeforeSleep = 64;

constinit std::atomic<BlockingHook> blockingHook{nullptr};

// Returns the error number, and keeps errno: a lock may be taken between a P/Invoke and the reading of its error.
int futex(const std::atomic<u32>& word, int operation, u32 value, const timespec* timeout) {
  const int saved = errno;
  const int error = syscall(SYS_futex, &word, operation, value, timeout, nullptr, 0) < 0 ? errno : 0;
  errno = saved;
  return error;
}

}  // namespace

void setBlockingHook(BlockingHook hook) { blockingHook.store(hook, std::memory_order_release); }

bool futexWaitWithoutHook(const std::atomic<u32>& word, u32 expected, i64 timeoutNanoseconds) noexcept {
  const timespec timeout{timeoutNanoseconds / kNanosecondsPerSecond, timeoutNanoseconds % kNanosecondsPerSecond};
  return futex(word, FUTEX_WAIT_PRIVATE, expected, timeoutNanoseconds < 0 ? nullptr : &timeout) != ETIMEDOUT;
}

bool futexWait(const std::atomic<u32>& word, u32 expected, i64 timeoutNanoseconds) noexcept {
  const BlockingHook hook = blockingHook.load(std::memory_order_acquire);
  if (hook == nullptr) return futexWaitWithoutHook(word, expected, timeoutNanoseconds);
  bool inTime = true;
  auto wait = [&] { inTime = futexWaitWithoutHook(word, expected, timeoutNanoseconds); };
  hook([](void* context) { (*static_cast<decltype(wait)*>(context))(); }, &wait);
  return inTime;
}

void futexWakeOne(const std::atomic<u32>& word) noexcept { futex(word, FUTEX_WAKE_PRIVATE, 1, nullptr); }

void futexWakeAll(const std::atomic<u32>& word) noexcept { futex(word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr); }

void Mutex::lockContended() noexcept {
  for (int spin = 0; spin < kSpinsBeforeSleep; ++spin) {
    spinPause();
    if (state_.load(std::memory_order_relaxed) == kFree && tryLock()) return;
  }
  while (state_.exchange(kHeldWithWaiters, std::memory_order_acquire) != kFree) futexWait(state_, kHeldWithWaiters);
}

bool ConditionVariable::wait(Mutex& mutex, i64 timeoutNanoseconds) noexcept {
  ++waiters_;
  const u32 seen = sequence_;
  mutex.unlock();
  const bool inTime = futexWait(sequence_, seen, timeoutNanoseconds);
  --waiters_;
  mutex.lock();
  return inTime;
}

void ConditionVariable::notifyOne() noexcept {
  ++sequence_;
  if (waiters_ != 0) futexWakeOne(sequence_);
}

void ConditionVariable::notifyAll() noexcept {
  ++sequence_;
  if (waiters_ != 0) futexWakeAll(sequence_);
}

}  // namespace hearth
