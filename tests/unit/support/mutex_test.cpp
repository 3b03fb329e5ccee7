#include "support/mutex.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace hearth {
namespace {

TEST(Mutex, ExcludesOtherThreads) {
  RecursiveMutex mutex;
  int total = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 50'000; ++i) {
          const LockGuard outer(mutex);
          const LockGuard inner(mutex);
          ++total;
        }
      });
    }
  }
  EXPECT_EQ(total, 200'000);
  EXPECT_FALSE(mutex.isHeldByCurrentThread());
}

// A collection may hold a woken waiter inside the hook, and need the lock itself.
TEST(Mutex, IsFreeWhileAWokenWaiterIsInTheHook) {
  enum Stage : u8 { Started, Sleeping, Woken, Released };
  static std::atomic<Stage> stage;
  stage = Started;
  setBlockingHook([](void (*wait)(void*), void* context) {
    stage = Sleeping;
    wait(context);
    stage = Woken;
    while (stage != Released) std::this_thread::yield();
  });
  Mutex mutex;
  mutex.lock();
  std::thread waiter([&] { const LockGuard guard(mutex); });
  while (stage == Started) std::this_thread::yield();
  mutex.unlock();
  while (stage != Woken) std::this_thread::yield();
  EXPECT_TRUE(mutex.tryLock());
  mutex.unlock();
  stage = Released;
  waiter.join();
  setBlockingHook(nullptr);
}

TEST(ConditionVariable, TimesOutAndKeepsErrno) {
  Mutex mutex;
  ConditionVariable condition;
  const LockGuard guard(mutex);
  errno = EDOM;
  EXPECT_FALSE(condition.wait(mutex, 1'000'000));
  EXPECT_EQ(errno, EDOM);
  EXPECT_FALSE(mutex.tryLock());
}

TEST(ConditionVariable, PassesTurnsBetweenThreads) {
  Mutex mutex;
  ConditionVariable condition;
  int turn = 0;
  auto play = [&](int parity) {
    for (int round = 0; round < 100; ++round) {
      const LockGuard guard(mutex);
      condition.waitUntil(mutex, [&] { return turn % 2 == parity; });
      ++turn;
      condition.notifyOne();
    }
  };
  std::thread other(play, 1);
  play(0);
  other.join();
  EXPECT_EQ(turn, 200);
}

}  // namespace
}  // namespace hearth
