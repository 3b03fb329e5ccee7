#include "gc/collector.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "gc/allocator.h"
#include "gc/barrier.h"
#include "gc/mutator.h"
#include "gc/roots.h"
#include "heap_fixture.h"
#include "support/error.h"

namespace hearth::gc {
namespace {

constexpr u32 kMegabyte = 1 << 20;

class CollectorTest : public HeapTest {
 protected:
  void SetUp() override {
    HeapTest::SetUp();
    addRoots(&root_);
  }
  void TearDown() override { removeRoots(&root_, sizeof(Object*)); }

  static void collectAside(int generation) {
    aside([=] { collectAndVerify(generation); });
  }
  Object** elements() { return static_cast<Array*>(root_)->elements<Object*>(); }

  Object* root_ = nullptr;
};

TEST_F(CollectorTest, KeepsExactlyWhatRootsReach) {
  const u64 before = usedBytes();
  aside([&] {
    for (int i = 0; i != 1000; ++i) {
      root_ = newNode(i, root_);
      newNode(-1, root_);
    }
  });
  collectAside(0);
  EXPECT_EQ(usedBytes() - before, 1000 * kNodeSize);
  aside([&] {
    i64 sum = 0;
    for (Object* node = root_; node != nullptr; node = static_cast<Node*>(node)->left) sum += valueOf(node);
    EXPECT_EQ(sum, 499500);
  });
  root_ = nullptr;
  collectAside(0);
  EXPECT_EQ(usedBytes() - before, 1000 * kNodeSize);
  collectAside(kMaxGeneration);
  EXPECT_EQ(usedBytes(), before);
}

TEST_F(CollectorTest, MarksADeepListWithoutRecursion) {
  aside([&] {
    for (int i = 0; i != 2'000'000; ++i) root_ = newNode(i, root_);
  });
  collectAside(kMaxGeneration);
  EXPECT_EQ(statistics().lastFull.after.total(), 2'000'000 * kNodeSize);
}

TEST_F(CollectorTest, InteriorAndEndPointersKeepYoungOldAndLargeObjects) {
  for (const u32 length : {8U, 1000U, 100'000U}) {
    for (const u32 offset : {0U, length / 2, length}) {
      Handle weak = nullptr;
      u8* pointer = nullptr;
      aside([&] {
        newVector(types.bytes, 40);
        Array* array = newVector(types.bytes, length);
        newVector(types.bytes, 40);
        weak = newHandle(HandleKind::Weak, array);
        pointer = array->elements() + offset;
      });
      aside([&] {
        addThreadRange(&pointer, sizeof(pointer));
        collectAndVerify(0);
        collectAndVerify();
      });
      EXPECT_NE(*weak, nullptr) << length << " " << offset;
      collectAside(kMaxGeneration);
      EXPECT_EQ(*weak, nullptr) << length << " " << offset;
    }
  }
}

TEST_F(CollectorTest, APointerToFreedMemoryRevivesNothing) {
  Object* stale = nullptr;
  aside([&] {
    stale = newNode(1, newNode(2));
    root_ = newNode(3);
  });
  collectAside(0);
  aside([&] {
    addThreadRange(&stale, sizeof(Object*));
    collectAndVerify();
  });
  EXPECT_EQ(statistics().lastFull.after.total(), kNodeSize);
}

TEST_F(CollectorTest, TheBarrierRemembersFieldsAndElements) {
  for (const u32 length : {3U, 500U, 50'000U}) {
    aside([&] {
      root_ = newVector(types.objects, length);
      elements()[0] = newNode(0);
    });
    collectAside(0);
    aside([&] {
      storeReference(&static_cast<Node*>(elements()[0])->right, newNode(7));
      storeReference(elements() + length - 1, newNode(8));
    });
    collectAside(0);
    EXPECT_EQ(valueOf(static_cast<Node*>(elements()[0])->right), 7);
    EXPECT_EQ(valueOf(elements()[length - 1]), 8);
    EXPECT_EQ(statistics().lastMinor.promotedBytes, 2 * kNodeSize);
  }
}

TEST_F(CollectorTest, BulkMovesOverlapAndRememberStructs) {
  aside([&] { root_ = newVector(types.pairs, 5000); });
  collectAside(0);
  aside([&] {
    Array* source = newVector(types.pairs, 100);
    for (int i = 0; i != 100; ++i) source->elements<Object*>()[2 * i] = newNode(i);
    moveWithBarrier(elements() + 2 * 3000, source->elements(), 100 * 16);
    moveWithBarrier(elements() + 2 * 3050, elements() + 2 * 3000, 100 * 16);
    moveWithBarrier(elements() + 2 * 2999, elements() + 2 * 3000, 2 * 16 - 8);
    clearReferences(elements() + 2 * 3148, 16 + 8);
  });
  collectAside(0);
  EXPECT_EQ(valueOf(elements()[2 * 2999]), 0);
  EXPECT_EQ(valueOf(elements()[2 * 3000]), 1);
  EXPECT_EQ(valueOf(elements()[2 * 3147]), 97);
  EXPECT_EQ(elements()[2 * 3149], nullptr);
  EXPECT_EQ(statistics().lastMinor.promotedBytes, 98 * kNodeSize);
}

TEST_F(CollectorTest, AnObjectThatAFrameHoldsNeedsNoBarrier) {
  aside([&] {
    Node* volatile node = newNode(1);
    collectAndVerify(0);
    collectAndVerify(0);
    node->left = newNode(2);
    root_ = node;
  });
  collectAside(0);
  EXPECT_EQ(valueOf(static_cast<Node*>(root_)->left), 2);
}

TEST_F(CollectorTest, CountsGenerationsAsDotnetDoes) {
  const Statistics before = statistics();
  aside([&] { root_ = newNode(1); });
  EXPECT_EQ(generationOf(root_), 0);
  for (const auto [collected, expected] : {std::pair(0, 1), {0, 1}, {1, 2}, {2, 2}}) {
    collectAside(collected);
    EXPECT_EQ(generationOf(root_), expected);
  }
  EXPECT_EQ(statistics().collections[0] - before.collections[0], 4U);
  EXPECT_EQ(statistics().collections[1] - before.collections[1], 2U);
  EXPECT_EQ(statistics().collections[2] - before.collections[2], 1U);

  Handle weak = newHandle(HandleKind::Weak, std::exchange(root_, nullptr));
  collectAside(1);
  EXPECT_NE(*weak, nullptr);
  collectAside(2);
  EXPECT_EQ(*weak, nullptr);
  EXPECT_EQ(generationOf(newVector(types.bytes, 85000)), 2);
}

TEST_F(CollectorTest, CountsAllocatedBytesExactly) {
  const u64 before = bytesAllocatedByThisThread();
  const u64 totalBefore = totalAllocatedBytes(true);
  u64 expected = 0;
  for (u32 length = 0; length < 70'000; length += 37) expected += newVector(types.bytes, length)->size();
  EXPECT_EQ(bytesAllocatedByThisThread() - before, expected);
  aside([] { newNode(1); });
  EXPECT_EQ(totalAllocatedBytes(true) - totalBefore, expected + kNodeSize);
}

TEST_F(CollectorTest, ReusedMemoryArrivesZeroed) {
  root_ = newVector(types.objects, 512);
  for (u32 i = 0; i != 20'000; ++i) {
    const u32 length = i % 100 == 0 ? i * 7 : i * 13 % 3000;
    Array* array = newVector(types.bytes, length);
    ASSERT_EQ(array->header(), 0U);
    ASSERT_EQ(std::count(array->elements(), array->elements() + length, 0), length);
    std::memset(array->elements(), 0xAB, length);
    if (i % 5 == 0) storeReference(elements() + i % 512, array);
  }
  for (u32 i = 0; i != 512; ++i) {
    auto* array = static_cast<Array*>(elements()[i]);
    EXPECT_EQ(std::count(array->elements(), array->elements() + array->length(), 0xAB), array->length());
  }
}

TEST_F(CollectorTest, FillsTheHolesOfAFragmentedHeap) {
  aside([] { releaseFreeMemory(); });
  aside([&] {
    for (int i = 0; i != 5'000'000; ++i) {
      Node* node = newNode(i, root_);
      if (i % 25 == 0) root_ = node;
    }
  });
  // 8 MB survive, spread evenly through the 200 MB that were allocated.
  EXPECT_LT(committedBytes(), 48 * kMegabyte);
}

TEST_F(CollectorTest, GivesMemoryBack) {
  aside([&] {
    root_ = newVector(types.objects, 200);
    for (int i = 0; i != 200; ++i) storeReference(elements() + i, newVector(types.bytes, kMegabyte));
  });
  EXPECT_GT(committedBytes(), 200 * kMegabyte);
  root_ = nullptr;
  collectAside(kMaxGeneration);
  EXPECT_LT(committedBytes(), 48 * kMegabyte);
}

TEST_F(CollectorTest, RecoversFromOutOfMemory) {
  EXPECT_THROW(newVector(types.pairs, Array::kMaxLength * 2), Error);
  setHeapLimit(16 * kMegabyte);
  aside([&] {
    u64 count = 0;
    EXPECT_THROW(for (;; ++count) root_ = newNode(1, root_), Error);
    EXPECT_GT(count * kNodeSize, 14 * kMegabyte);
    // The last megabyte is for reacting.
    EXPECT_EQ(newVector(types.bytes, kMegabyte / 2)->length(), kMegabyte / 2);
    EXPECT_THROW(newVector(types.bytes, kMegabyte), Error);
  });
  root_ = nullptr;
  aside([] { EXPECT_EQ(newVector(types.bytes, 8 * kMegabyte)->length(), 8 * kMegabyte); });
  setHeapLimit(0);
}

TEST_F(CollectorTest, MemoryPressureBringsAFullCollection) {
  const u64 before = statistics().collections[kMaxGeneration];
  addMemoryPressure(1024);
  EXPECT_EQ(statistics().collections[kMaxGeneration], before);
  addMemoryPressure(100 * kMegabyte);
  EXPECT_EQ(statistics().collections[kMaxGeneration], before + 1);
  removeMemoryPressure(100 * kMegabyte + 1024);
}

TEST_F(CollectorTest, AReservationPutsOffCollections) {
  static bool hasRung;
  hasRung = false;
  const u64 before = statistics().collections[0];
  reserveAllocation(40 * kMegabyte);
  setAllocationAlarm(20 * kMegabyte, [] { hasRung = true; });
  for (int i = 0; i != 1'000'000; ++i) {
    newNode(i);
    if (i == 400'000) EXPECT_FALSE(hasRung);
  }
  EXPECT_TRUE(hasRung);
  EXPECT_EQ(statistics().collections[0], before);
}

TEST_F(CollectorTest, TheWalkVisitsOldYoungAndLargeObjectsOnce) {
  aside([&] { root_ = newNode(1); });
  collectAside(kMaxGeneration);
  const std::multiset<Object*> expected = {root_, newNode(2), newVector(types.bytes, 5000),
                                           newVector(types.objects, 9000)};
  std::multiset<Object*> visited;
  walkHeap([&](Object* object) { visited.insert(object); });
  EXPECT_EQ(visited, expected);
}

void storeWithoutBarrier() {
  static Object* root = nullptr;
  startHeap();
  addRoots(&root);
  aside([] { root = newNode(1); });
  aside([] { collect(); });
  aside([] { static_cast<Node*>(root)->right = newNode(2); });
  aside([] { collectAndVerify(0); });
}

TEST(VerifierTest, NamesTheFieldWhoseBarrierIsMissing) {
  useFreshProcesses();
  EXPECT_DEATH(storeWithoutBarrier(), "offset 16 of System.Tuple.*a write barrier may be missing");
}

void allocateUnderStress() {
  startHeap({.stressInterval = 10});
  Node* list = nullptr;
  for (int i = 0; i != 10'000; ++i) list = newNode(i, i % 100 == 0 ? nullptr : list);
  fatal("{} collections, {} full", statistics().collections[0], statistics().collections[kMaxGeneration]);
}

TEST(StressTest, CollectsAtEveryNthAllocation) {
  useFreshProcesses();
  EXPECT_DEATH(allocateUnderStress(), "1000 collections, 125 full");
}

}  // namespace
}  // namespace hearth::gc
