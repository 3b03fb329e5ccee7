#include <thread>

#include "gc/collector.h"
#include "runtime/shutdown.h"
#include "test_threads.h"

namespace hearth {
namespace {

using ThreadTest = ThreadedTest;

constexpr u32 kRunning = 0, kBackground = 4, kUnstarted = 8, kStopped = 16, kWaitSleepJoin = 32;

bool isRegistered(const Thread* wanted) {
  bool found = false;
  Thread::forEach([&](Thread& thread) { found |= &thread == wanted; });
  return found;
}

TEST_F(ThreadTest, MainThreadIsNumberOne) {
  EXPECT_EQ(Thread::current()->id(), 1U);
  EXPECT_EQ(Thread::current()->managedState(), kRunning);
  EXPECT_TRUE(Thread::hasSufficientStack());
}

TEST_F(ThreadTest, GoesThroughItsStates) {
  Thread* thread = Thread::create();
  EXPECT_GE(thread->id(), 4U);
  EXPECT_EQ(thread->managedState(), kUnstarted);
  EXPECT_EQ(errorOf([&] { thread->join(0); }), ErrorKind::ThreadState);

  thread->setBackground(true);
  thread->start([] { EXPECT_EQ(errorOf([] { Thread::sleep(kInfiniteTimeout); }), ErrorKind::ThreadInterrupted); });
  yieldUntil([&] { return thread->managedState() == (kBackground | kWaitSleepJoin); });
  EXPECT_FALSE(thread->join(1));
  thread->interrupt();
  EXPECT_TRUE(thread->join(kInfiniteTimeout));
  EXPECT_EQ(thread->managedState(), kStopped);
  EXPECT_EQ(errorOf([&] { thread->start([] {}); }), ErrorKind::ThreadState);
  thread->release();
}

TEST_F(ThreadTest, AnIdIsUsedAgainOnceItsThreadIsGone) {
  Thread* first = Thread::create();
  Thread* second = Thread::create();
  const u32 id = first->id();
  EXPECT_NE(second->id(), id);
  first->release();
  Thread* third = Thread::create();
  EXPECT_LE(third->id(), id);
  second->release();
  third->release();
}

TEST_F(ThreadTest, AnInterruptWaitsForTheNextWaitAndCountsOnce) {
  Thread::current()->interrupt();
  Thread::current()->interrupt();
  EXPECT_EQ(errorOf([] { Thread::sleep(0); }), ErrorKind::ThreadInterrupted);
  EXPECT_EQ(errorOf([] { Thread::sleep(1); }), std::nullopt);
}

TEST_F(ThreadTest, AJoinNamesItsTargetAndDoesNotHoldUpACollection) {
  Thread* main = Thread::current();
  TestThread joiner([&] { EXPECT_EQ(errorOf([&] { main->join(kInfiniteTimeout); }), ErrorKind::ThreadInterrupted); });
  joiner.awaitBlocked(WaitKind::Join);
  EXPECT_EQ(joiner->waitReason().target, main);
  gc::collect();
  joiner->interrupt();
}

TEST_F(ThreadTest, GetsTheStackThatItAsksFor) {
  constexpr size_t kSize = size_t{32} << 20;
  TestThread thread([] { EXPECT_TRUE(Thread::hasSufficientStack()); }, kSize);
  thread.join();
  const size_t size = thread->stack().high - thread->stack().low;
  EXPECT_GE(size, kSize);
  EXPECT_LT(size, 2 * kSize);
}

TEST_F(ThreadTest, TheSystemSeesTheStartOfItsName) {
  char name[16] = {};
  onAnotherThread([&] {
    Thread::current()->setName("a worker with a long name");
    EXPECT_EQ(Thread::current()->name(), "a worker with a long name");
    pthread_getname_np(pthread_self(), name, sizeof name);
  });
  EXPECT_STREQ(name, "a worker with a");
}

TEST_F(ThreadTest, AForeignThreadIsDetachedWhenItEnds) {
  Thread* attached = nullptr;
  {
    gc::SafeRegion region;
    std::thread([&] {
      gc::HeapAccess access;
      attached = Thread::attachForeign();
      attached->retain();
    }).join();
  }
  EXPECT_TRUE(attached->isBackground());
  EXPECT_TRUE(attached->hasEnded());
  EXPECT_TRUE(isRegistered(attached));
  gc::collect();
  attached->release();
}

TEST_F(ThreadTest, WaitingForForegroundThreadsLeavesOutBackgroundOnes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    Thread* main = Thread::current();
    Thread::startInternal(ThreadKind::Managed, "sleeper", [] { Thread::sleep(kInfiniteTimeout); });
    Thread::create()->start([main] {
      main->join(kInfiniteTimeout);
      setExitCode(23);
    });
    Thread::waitForForegroundThreads();
    _exit(exitCode());
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(23), "");
}

}  // namespace
}  // namespace hearth
