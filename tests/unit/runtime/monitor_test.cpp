#include "runtime/monitor.h"

#include <deque>
#include <set>

#include "gc/collector.h"
#include "runtime/allocation.h"
#include "runtime/sync_block.h"
#include "test_threads.h"
#include "types/core_types.h"

namespace hearth {
namespace {

Object* plainObject() { return newObject(coreType(CoreType::Object)); }

bool isInflated(Object* object) { return HeaderWord::load(object).hasSyncBlock(); }

bool isFreeForOthers(Object* object) {
  bool taken = false;
  onAnotherThread([&] {
    taken = monitorTryEnter(object, 0);
    if (taken) monitorExit(object);
  });
  return taken;
}

class MonitorTest : public ThreadedTest {
 protected:
  ~MonitorTest() override { gc::freeHandle(handle_); }

  Object* gate_ = plainObject();
  gc::Handle handle_ = gc::newHandle(gc::HandleKind::Pinned, gate_);
};

TEST_F(MonitorTest, ALockOrAHashAloneFitsInTheHeader) {
  monitorEnter(gate_);
  monitorEnter(gate_);
  EXPECT_FALSE(isFreeForOthers(gate_));
  monitorPulseAll(gate_);
  monitorExit(gate_);
  monitorExit(gate_);
  EXPECT_TRUE(HeaderWord::load(gate_).isFree());

  EXPECT_EQ(existingIdentityHash(gate_), 0);
  const i32 hash = identityHash(gate_);
  EXPECT_EQ(existingIdentityHash(gate_), hash);
  EXPECT_FALSE(isInflated(gate_));

  monitorEnter(gate_);
  EXPECT_TRUE(isInflated(gate_));
  EXPECT_EQ(identityHash(gate_), hash);
  monitorExit(gate_);
}

TEST_F(MonitorTest, CountsEntriesBeyondWhatTheHeaderHolds) {
  for (int i = 0; i < 1000; ++i) monitorEnter(gate_);
  for (int i = 1; i < 1000; ++i) monitorExit(gate_);
  EXPECT_FALSE(isFreeForOthers(gate_));
  monitorExit(gate_);
  EXPECT_TRUE(isFreeForOthers(gate_));
}

TEST_F(MonitorTest, MisuseIsRefused) {
  const auto misuse = [&] {
    EXPECT_EQ(errorOf([&] { monitorExit(gate_); }), ErrorKind::SynchronizationLock);
    EXPECT_EQ(errorOf([&] { monitorPulse(gate_); }), ErrorKind::SynchronizationLock);
    EXPECT_EQ(errorOf([&] { monitorWait(gate_, 0); }), ErrorKind::SynchronizationLock);
  };
  misuse();
  monitorEnter(gate_);
  onAnotherThread(misuse);
  identityHash(gate_);
  onAnotherThread(misuse);
  monitorExit(gate_);
}

TEST_F(MonitorTest, HashCodesAreSpread) {
  std::set<i32> hashes, buckets;
  for (int i = 0; i < 2000; ++i) {
    const i32 hash = identityHash(plainObject());
    ASSERT_GT(hash, 0);
    hashes.insert(hash);
    buckets.insert(hash % 64);
  }
  EXPECT_GT(hashes.size(), 1990U);
  EXPECT_EQ(buckets.size(), 64U);
}

TEST_F(MonitorTest, TheOwnerGetsInWhileAnotherThreadInflates) {
  for (int round = 0; round < 200; ++round) {
    Object* object = plainObject();
    monitorEnter(object);
    TestThread rival([=] { identityHash(object); });
    while (!isInflated(object)) {
      ASSERT_TRUE(monitorTryEnter(object, 0));
      monitorExit(object);
    }
    monitorExit(object);
    ASSERT_FALSE(monitorIsEntered(object));
  }
}

TEST_F(MonitorTest, ExcludesUnderContentionTimeoutsAndCollections) {
  constexpr int kThreads = 6, kRounds = 20'000;
  int count = 0;
  std::deque<TestThread> threads;
  for (int id = 0; id < kThreads; ++id) {
    threads.emplace_back([&, id] {
      for (int i = 0; i < kRounds; ++i) {
        while (!monitorTryEnter(gate_, id % 2 == 0 ? kInfiniteTimeout : 1)) continue;
        const int seen = count;
        if (i % 5000 == id) gc::collect(0);
        if (i % 2000 == id) Thread::sleep(2);
        count = seen + 1;
        monitorExit(gate_);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(count, kThreads * kRounds);
  EXPECT_GT(monitorContentionCount(), 0U);
}

TEST_F(MonitorTest, AnOwnerThatRelocksAtOnceStarvesNobody) {
  bool served = false;
  monitorEnter(gate_);
  TestThread waiter([&] {
    monitorEnter(gate_);
    served = true;
    monitorExit(gate_);
  });
  waiter.awaitBlocked(WaitKind::MonitorEnter);
  Thread::sleep(20);
  monitorExit(gate_);
  monitorEnter(gate_);
  EXPECT_TRUE(served);
  monitorExit(gate_);
}

TEST_F(MonitorTest, AnInterruptedEntryLeavesTheQueueWorking) {
  monitorEnter(gate_);
  TestThread first([&] { EXPECT_EQ(errorOf([&] { monitorEnter(gate_); }), ErrorKind::ThreadInterrupted); });
  first.awaitBlocked(WaitKind::MonitorEnter);
  TestThread second([&] {
    monitorEnter(gate_);
    monitorExit(gate_);
  });
  second.awaitBlocked(WaitKind::MonitorEnter);
  first->interrupt();
  first.join();
  monitorExit(gate_);
  second.join();
  EXPECT_TRUE(isFreeForOthers(gate_));
}

TEST_F(MonitorTest, WaitGivesUpEveryEntryAndGetsThemBack) {
  monitorEnter(gate_);
  monitorEnter(gate_);
  monitorPulse(gate_);
  EXPECT_FALSE(monitorWait(gate_, 1));
  TestThread pulser([&] {
    monitorEnter(gate_);
    monitorPulse(gate_);
    monitorExit(gate_);
  });
  EXPECT_TRUE(monitorWait(gate_, kInfiniteTimeout));
  Thread::current()->interrupt();
  EXPECT_EQ(errorOf([&] { monitorWait(gate_, kInfiniteTimeout); }), ErrorKind::ThreadInterrupted);
  monitorExit(gate_);
  EXPECT_TRUE(monitorIsEntered(gate_));
  monitorExit(gate_);
  EXPECT_FALSE(monitorIsEntered(gate_));
}

TEST_F(MonitorTest, APulseThatComesTooLateGoesToTheNextWaiter) {
  std::optional<ErrorKind> errors[2];
  std::deque<TestThread> threads;
  for (auto& error : errors) {
    const TestThread& thread = threads.emplace_back([&] {
      monitorEnter(gate_);
      error = errorOf([&] { monitorWait(gate_, kInfiniteTimeout); });
      monitorExit(gate_);
    });
    thread.awaitBlocked(WaitKind::MonitorWait);
  }
  monitorEnter(gate_);
  threads[0]->interrupt();
  threads[0].awaitBlocked(WaitKind::MonitorEnter);
  monitorPulse(gate_);
  monitorExit(gate_);
  threads.clear();
  EXPECT_EQ(errors[0], ErrorKind::ThreadInterrupted);
  EXPECT_EQ(errors[1], std::nullopt);
}

TEST_F(MonitorTest, TheSyncBlocksOfDeadObjectsAreUsedAgain) {
  monitorEnter(gate_);
  const i32 hash = identityHash(gate_);
  for (int round = 0; round < 50; ++round) {
    for (int i = 0; i < 1000; ++i) {
      Object* object = plainObject();
      ASSERT_TRUE(monitorEnterFast(object));
      ASSERT_EQ(SyncBlock::inflate(object).hash, 0U);
      identityHash(object);
    }
    gc::collect();
  }
  EXPECT_LT(SyncBlock::capacity(), 5000U);
  EXPECT_EQ(identityHash(gate_), hash);
  monitorExit(gate_);
}

}  // namespace
}  // namespace hearth
