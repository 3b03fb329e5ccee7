#include "runtime/init_gate.h"

#include <array>
#include <deque>

#include "test_threads.h"

namespace hearth {
namespace {

using InitGateTest = ThreadedTest;
using Entry = InitGate::Entry;

TEST_F(InitGateTest, RunsOnceAndLetsItsOwnThreadThrough) {
  InitGate gate;
  EXPECT_EQ(gate.enter(), Entry::Run);
  EXPECT_EQ(gate.runner(), Thread::current());
  EXPECT_EQ(gate.enter(), Entry::Cycle);
  gate.finish();
  EXPECT_EQ(gate.enter(), Entry::Finished);
  EXPECT_EQ(gate.runner(), nullptr);
}

TEST_F(InitGateTest, OthersWaitEvenWhenInterrupted) {
  InitGate gate;
  int value = 0;
  ASSERT_EQ(gate.enter(), Entry::Run);
  TestThread waiter([&] {
    EXPECT_EQ(gate.enter(), Entry::Finished);
    EXPECT_EQ(value, 7);
    EXPECT_EQ(errorOf([] { Thread::sleep(0); }), ErrorKind::ThreadInterrupted);
  });
  waiter.awaitBlocked(WaitKind::TypeInitializer);
  EXPECT_EQ(waiter->waitReason().target, &gate);
  EXPECT_EQ(waiter->managedState(), 0U);
  waiter->interrupt();
  value = 7;
  gate.finish();
}

TEST_F(InitGateTest, ARingIsBrokenInExactlyOnePlace) {
  for (size_t round = 0; round < 200; ++round) {
    const size_t size = 2 + round % 4;
    std::array<InitGate, 5> gates;
    std::atomic<size_t> inside = 0, cycles = 0;
    std::deque<TestThread> threads;
    for (size_t i = 0; i < size; ++i) {
      threads.emplace_back([&, i] {
        EXPECT_EQ(gates[i].enter(), Entry::Run);
        ++inside;
        yieldUntil([&] { return inside == size; });
        cycles += gates[(i + 1) % size].enter() == Entry::Cycle;
        gates[i].finish();
      });
    }
    threads.clear();
    ASSERT_EQ(cycles, 1U);
  }
}

// The other thread is still listed as waiting for `shared` when this one asks for its gate.
TEST_F(InitGateTest, AWaitThatIsOverClosesNoCycle) {
  for (int round = 0; round < 100; ++round) {
    InitGate shared, theirs;
    ASSERT_EQ(shared.enter(), Entry::Run);
    TestThread other([&] {
      EXPECT_EQ(theirs.enter(), Entry::Run);
      EXPECT_EQ(shared.enter(), Entry::Finished);
      theirs.finish();
    });
    other.awaitBlocked(WaitKind::TypeInitializer);
    shared.finish();
    ASSERT_EQ(theirs.enter(), Entry::Finished);
  }
}

}  // namespace
}  // namespace hearth
