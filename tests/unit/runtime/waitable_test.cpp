#include "runtime/waitable.h"

#include <deque>
#include <vector>

#include "test_threads.h"

namespace hearth {
namespace {

using WaitableTest = ThreadedTest;

constexpr bool kManual = true, kAutomatic = false;

u32 waitFor(std::vector<WaitableHandle> handles, i32 milliseconds = 0, WaitOptions options = {}) {
  return waitForHandles(handles, milliseconds, options);
}

TEST_F(WaitableTest, OnlyAManualEventStaysSet) {
  const WaitableHandle manual = createEvent(kManual, true), automatic = createEvent(kAutomatic, true);
  EXPECT_EQ(waitFor({automatic, manual}), 0U);
  EXPECT_EQ(waitFor({automatic, manual}), 1U);
  EXPECT_EQ(waitFor({automatic, manual}), 1U);
  resetEvent(manual);
  EXPECT_EQ(waitFor({automatic, manual}, 1), kWaitTimedOut);
}

TEST_F(WaitableTest, ASemaphoreKeepsToItsMaximum) {
  const WaitableHandle semaphore = createSemaphore(1, 3);
  i32 previous = -1;
  EXPECT_EQ(releaseSemaphore(semaphore, 2, &previous), Win32Error::None);
  EXPECT_EQ(previous, 1);
  EXPECT_EQ(releaseSemaphore(semaphore, 1, nullptr), Win32Error::TooManyPosts);
  EXPECT_EQ(signalAndWait(semaphore, semaphore, 0), u32(Win32Error::TooManyPosts));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(waitFor({semaphore}), 0U);
  EXPECT_EQ(waitFor({semaphore}), kWaitTimedOut);
}

TEST_F(WaitableTest, AWaitForAllTakesEverythingOrNothing) {
  const WaitableHandle first = createEvent(kAutomatic, true), second = createEvent(kAutomatic, false);
  TestThread waiter([&] { EXPECT_EQ(waitFor({first, second}, kInfiniteTimeout, {.all = true}), 0U); });
  waiter.awaitBlocked(WaitKind::WaitHandles);
  EXPECT_EQ(waitFor({first}), 0U);
  setEvent(second);
  setEvent(first);
  EXPECT_EQ(waitFor({first, second}), kWaitTimedOut);
  EXPECT_EQ(errorOf([&] { waitFor({first, first}, 0, {.all = true}); }), ErrorKind::DuplicateWaitObject);
}

TEST_F(WaitableTest, WaitersAreServedInTheOrderThatTheyAskFor) {
  for (const bool lastFirst : {false, true}) {
    const WaitableHandle semaphore = createSemaphore(0, 3);
    std::deque<TestThread> threads;
    for (int i = 0; i < 3; ++i) {
      threads
          .emplace_back([&] { EXPECT_EQ(waitFor({semaphore}, kInfiniteTimeout, {.lastInFirstOut = lastFirst}), 0U); })
          .awaitBlocked(WaitKind::WaitHandles);
    }
    for (int i = 0; i < 3; ++i) {
      const TestThread& next = threads[lastFirst ? 2 - i : i];
      EXPECT_FALSE(next->hasEnded());
      releaseSemaphore(semaphore, 1, nullptr);
      next.join();
    }
  }
}

TEST_F(WaitableTest, AMutexIsRecursiveAndKnowsItsOwner) {
  const WaitableHandle mutex = createMutex(true);
  EXPECT_EQ(waitFor({mutex}), 0U);
  EXPECT_EQ(releaseMutex(mutex), Win32Error::None);
  onAnotherThread([&] {
    EXPECT_EQ(waitFor({mutex}, 1), kWaitTimedOut);
    EXPECT_EQ(releaseMutex(mutex), Win32Error::NotOwner);
    EXPECT_EQ(errorOf([&] { signalAndWait(mutex, mutex, 0); }), ErrorKind::Application);
  });
  EXPECT_EQ(releaseMutex(mutex), Win32Error::None);
  EXPECT_EQ(releaseMutex(mutex), Win32Error::NotOwner);
}

TEST_F(WaitableTest, OnlyTheNextOwnerHearsOfAbandonment) {
  const WaitableHandle never = createEvent(kManual, false), mutex = createMutex(false);
  onAnotherThread([&] { EXPECT_EQ(waitFor({mutex}), 0U); });
  EXPECT_EQ(waitFor({never, mutex}), kWaitAbandoned + 1);
  EXPECT_EQ(releaseMutex(mutex), Win32Error::None);
  EXPECT_EQ(waitFor({mutex}), 0U);
  EXPECT_EQ(closeWaitable(mutex), Win32Error::None);
  EXPECT_TRUE(Thread::current()->ownedMutexes().empty());
}

TEST_F(WaitableTest, ANameLastsWhileAHandleIsOpen) {
  const std::string name = "hearth-test-" + std::to_string(getpid());
  const OpenedMutex first = createNamedMutex({name}, true);
  const OpenedMutex second = createNamedMutex({"Local\\" + name}, true);
  EXPECT_EQ(first.error, Win32Error::None);
  EXPECT_EQ(second.error, Win32Error::AlreadyExists);
  EXPECT_EQ(openNamedMutex({"Global\\" + name}).error, Win32Error::FileNotFound);
  EXPECT_EQ(openNamedMutex({"a/b"}).error, Win32Error::InvalidName);
  closeWaitable(first.handle);
  onAnotherThread([&] { EXPECT_EQ(waitFor({second.handle}), kWaitTimedOut); });
  closeWaitable(second.handle);
  EXPECT_EQ(openNamedMutex({name}).error, Win32Error::FileNotFound);
}

TEST_F(WaitableTest, AnInterruptedWaitTakesNothing) {
  const WaitableHandle event = createEvent(kAutomatic, false);
  TestThread waiter(
      [&] { EXPECT_EQ(errorOf([&] { waitFor({event}, kInfiniteTimeout); }), ErrorKind::ThreadInterrupted); });
  waiter.awaitBlocked(WaitKind::WaitHandles);
  waiter->interrupt();
  waiter.join();

  setEvent(event);
  Thread::current()->interrupt();
  EXPECT_EQ(waitFor({event}, 0, {.interruptible = false}), 0U);
  EXPECT_EQ(errorOf([&] { waitFor({event}); }), ErrorKind::ThreadInterrupted);
}

TEST_F(WaitableTest, WrongHandlesAreRefused) {
  const WaitableHandle semaphore = createSemaphore(0, 1);
  EXPECT_EQ(setEvent(semaphore), Win32Error::InvalidHandle);
  EXPECT_EQ(closeWaitable(semaphore), Win32Error::None);
  EXPECT_EQ(closeWaitable(semaphore), Win32Error::InvalidHandle);
  EXPECT_EQ(errorOf([] { waitFor({WaitableHandle{1U << 30}}); }), ErrorKind::InvalidOperation);
}

TEST_F(WaitableTest, SignalAndWaitTakesTurns) {
  constexpr int kRounds = 2000;
  const WaitableHandle ping = createEvent(kAutomatic, false), pong = createEvent(kAutomatic, false);
  int turns = 0;
  TestThread partner([&] {
    for (int i = 0; i < kRounds; ++i) {
      waitFor({ping}, kInfiniteTimeout);
      ++turns;
      setEvent(pong);
    }
  });
  for (int i = 1; i <= kRounds; ++i) {
    EXPECT_EQ(signalAndWait(ping, pong, kInfiniteTimeout), 0U);
    EXPECT_EQ(turns, i);
  }
}

}  // namespace
}  // namespace hearth
