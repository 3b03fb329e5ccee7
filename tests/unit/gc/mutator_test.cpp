// The functions in the section `generated` stand for generated code: a signal stops a thread anywhere in them.
#include "gc/mutator.h"

#include <cerrno>
#include <random>
#include <thread>
#include <vector>

#include "gc/allocator.h"
#include "gc/barrier.h"
#include "gc/roots.h"
#include "heap_fixture.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char __start_generated[], __stop_generated[];

#define GENERATED [[gnu::section("generated"), gnu::noinline]]

namespace hearth::gc {
namespace {

class MutatorTest : public HeapTest {
 protected:
  MutatorTest() {
    isGeneratedCode = [](const void* pc) { return pc >= __start_generated && pc < __stop_generated; };
  }
};

// As allocator.h lays down.
GENERATED Node* newNodeInline(i64 value, Object* left) {
  volatile AllocationBuffer& buffer = allocationBuffer;
  u8* memory = buffer.cursor;
  if (memory + kNodeSize > buffer.limit) return newNode(value, left);
  auto* node = reinterpret_cast<Node*>(memory);
  *reinterpret_cast<MethodTable* volatile*>(memory) = types.node;
  node->left = left;
  node->value = value;
  buffer.cursor = memory + kNodeSize;
  return node;
}

// As barrier.h lays down.
GENERATED void storeInline(Object** slot, Object* value) {
  *const_cast<Object* volatile*>(slot) = value;
  const volatile u8* marks = barrierTables.marks;
  const volatile u8* cards = barrierTables.cards;
  const auto address = reinterpret_cast<uintptr_t>(slot);
  const auto target = reinterpret_cast<uintptr_t>(value);
  if (marks[address >> kLineShift] == 0 || value == nullptr) return;
  if ((marks[target >> kLineShift] >> (target >> 3 & 7) & 1) != 0 || cards[address >> kCardShift] != 0) return;
  rememberStore(slot, value);
}

// A list whose values count down from `value` to a multiple of 16.
GENERATED Node* newCountdown(i64 value) {
  Node* list = nullptr;
  for (i64 i = value & ~15; i <= value; ++i) list = newNodeInline(i, list);
  return list;
}

GENERATED bool isCountdown(Node* list) {
  for (; list->left != nullptr; list = static_cast<Node*>(list->left)) {
    if (static_cast<Node*>(list->left)->value != list->value - 1) return false;
  }
  return list->value % 16 == 0;
}

GENERATED i64 spinHolding(Node* node, volatile bool& isSpinning) {
  isSpinning = true;
  while (isSpinning) {
  }
  return node->value;
}

GENERATED void collectFromGeneratedCode(Handle held, Handle dropped, bool& wasHeld, bool& wasDropped) {
  Object* object = *held;
  collectForManagedCaller(kMaxGeneration);
  wasHeld = *held == object;
  wasDropped = *dropped == nullptr;
}

TEST_F(MutatorTest, StopsALoopWithoutCallsAndKeepsItsRegistersAndErrno) {
  volatile bool isSpinning = false;
  onThreads(2, [&](int index) {
    if (index == 0) {
      errno = EDOM;
      EXPECT_EQ(spinHolding(newNode(42), isSpinning), 42);
      EXPECT_EQ(errno, EDOM);
      return;
    }
    while (!isSpinning) poll();
    for (int i = 0; i != 20; ++i) collectAndVerify(i % 3);
    isSpinning = false;
  });
}

TEST_F(MutatorTest, ASafeRegionKeepsWhatItsFramesHold) {
  std::atomic<int> step = 0;
  onThreads(2, [&](int index) {
    Node* node = newNode(index);
    {
      const SafeRegion outer;
      {
        const SafeRegion inner;
      }
      ++step;
      while (step < 2) std::this_thread::yield();
      if (index == 1) {
        const HeapAccess access;
        collectAndVerify();
        ++step;
      }
      while (step < 3) std::this_thread::yield();
    }
    EXPECT_EQ(node->value, index);
  });
}

TEST_F(MutatorTest, AForeignThreadIsAttachedOnDemandAndNeverHoldsUpACollection) {
  std::atomic<Handle> handle = nullptr;
  std::atomic<bool> isCollected = false;
  std::thread foreign([&] {
    EXPECT_FALSE(isThreadAttached());
    {
      const HeapAccess access;
      handle = newHandle(HandleKind::Strong, newNode(9));
    }
    while (!isCollected) std::this_thread::yield();
  });
  while (handle == nullptr) std::this_thread::yield();
  collectAndVerify();
  isCollected = true;
  foreign.join();
  collectAndVerify();
  EXPECT_EQ(valueOf(*handle), 9);
  freeHandle(handle);
}

TEST_F(MutatorTest, AManagedCallerIsScannedFromItsOwnFrameOn) {
  Handle held = nullptr;
  Handle dropped = nullptr;
  aside([&] {
    held = newHandle(HandleKind::Weak, newNode(1));
    dropped = newHandle(HandleKind::Weak, newNode(2));
  });
  bool wasHeld = false;
  bool wasDropped = false;
  aside([&] { collectFromGeneratedCode(held, dropped, wasHeld, wasDropped); });
  EXPECT_TRUE(wasHeld);
  EXPECT_TRUE(wasDropped);
}

TEST_F(MutatorTest, ThreadsMutateASharedGraphAcrossCollections) {
  constexpr u32 kSlots = 6000;
  constexpr int kThreads = 4;
  constexpr int kCollections = 300;
  Handle table = newHandle(HandleKind::Strong, newVector(types.objects, kSlots));
  Object** slots = static_cast<Array*>(*table)->elements<Object*>();
  for (u32 i = 0; i != kSlots; ++i) storeInline(slots + i, newCountdown(i));
  const u64 last = statistics().collections[0] + kCollections;

  onThreads(kThreads, [&](int index) {
    std::mt19937 random(2024 + index);
    while (statistics().collections[0] < last) {
      auto* list = static_cast<Node*>(slots[random() % kSlots]);
      ASSERT_TRUE(isCountdown(list));
      auto* side = static_cast<Node*>(list->right);
      if (side != nullptr) ASSERT_TRUE(isCountdown(side));
      const u32 choice = random() % 10'000;
      if (choice < 4000) {
        storeInline(slots + random() % kSlots, newCountdown(random()));
      } else if (choice < 8000) {
        storeInline(&list->right, newCountdown(random()));
      } else if (choice < 9000) {
        moveWithBarrier(slots + random() % (kSlots - 3), slots + random() % (kSlots - 3), 3 * sizeof(Object*));
      } else if (choice < 9990) {
        newVector(types.bytes, random() % (choice < 9950 ? 2000 : 100'000));
      } else {
        collectAndVerify(choice == 9999 ? kMaxGeneration : 0);
      }
    }
  });
  freeHandle(table);
}

}  // namespace
}  // namespace hearth::gc
