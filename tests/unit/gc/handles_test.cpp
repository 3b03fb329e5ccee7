#include "gc/handles.h"

#include <vector>

#include "gc/finalization.h"
#include "heap_fixture.h"

namespace hearth::gc {
namespace {

using HandleTest = HeapTest;
using FinalizationTest = HeapTest;

void collectAside(int generation = kMaxGeneration) {
  aside([=] { collectAndVerify(generation); });
}

Node* newFinalizable(i64 value, FinalizerKind kind = FinalizerKind::Ordinary) {
  Node* node = newNode(value);
  registerFinalizer(node, kind);
  return node;
}

std::vector<i64> takeDueValues() {
  std::vector<i64> values;
  aside([&] {
    while (Object* object = takeFinalizableObject()) values.push_back(valueOf(object));
  });
  return values;
}

TEST_F(HandleTest, OnlyStrongKindsKeepTheirTargets) {
  std::vector<Handle> handles;
  aside([&] {
    for (int i = 0; i != 4000; ++i) handles.push_back(newHandle(static_cast<HandleKind>(i % 4), newNode(i)));
  });
  collectAside(0);
  for (int i = 0; i != 4000; ++i) {
    EXPECT_EQ(*handles[i] != nullptr ? valueOf(*handles[i]) : -1, i % 4 < 2 ? -1 : i);
    freeHandle(handles[i]);
  }
  collectAside();
  EXPECT_EQ(statistics().lastFull.after.total(), 0U);
}

TEST_F(HandleTest, AMinorCollectionSeesAStoreIntoAnOldHandle) {
  Handle strong = newHandle(HandleKind::Strong, nullptr);
  collectAside();
  aside([&] {
    EXPECT_EQ(compareExchangeHandle(strong, newNode(5), nullptr), nullptr);
    EXPECT_EQ(valueOf(compareExchangeHandle(strong, newNode(6), nullptr)), 5);
  });
  collectAside(0);
  EXPECT_EQ(valueOf(*strong), 5);
  freeHandle(strong);
}

TEST_F(HandleTest, DependentsLiveAsLongAsTheirTargets) {
  std::vector<Handle> chain;
  Handle first = nullptr;
  aside([&] {
    Node* next = newNode(0);
    for (int i = 1; i <= 500; ++i) {
      Node* key = newNode(i);
      next->left = key;
      chain.push_back(newDependentHandle(key, next));
      next = key;
    }
    first = newHandle(HandleKind::Strong, next);
  });
  collectAside(0);
  aside([&] {
    EXPECT_EQ(valueOf(dependentOf(chain[0])), 0);
    setDependent(chain[0], newNode(-7));
  });
  collectAside(0);
  EXPECT_EQ(valueOf(dependentOf(chain[0])), -7);
  freeHandle(first);
  collectAside();
  for (Handle handle : chain) {
    EXPECT_EQ(*handle, nullptr);
    EXPECT_EQ(dependentOf(handle), nullptr);
    freeHandle(handle);
  }
}

TEST_F(HandleTest, ASweepHookLearnsWhatSurvives) {
  static std::vector<Object*> watched;
  addSweepHook([] { std::erase_if(watched, [](const Object* object) { return !survives(object); }); });
  Handle strong = nullptr;
  aside([&] {
    watched = {newNode(1), newNode(2)};
    strong = newHandle(HandleKind::Strong, watched[1]);
  });
  collectAside(0);
  EXPECT_EQ(watched, std::vector{*strong});
  freeHandle(strong);
}

TEST_F(FinalizationTest, ShortWeakHandlesClearBeforeItAndLongOnesAfter) {
  Handle shortWeak = nullptr;
  Handle longWeak = nullptr;
  aside([&] {
    Object* child = newFinalizable(1)->left = newNode(2);
    shortWeak = newHandle(HandleKind::Weak, child);
    longWeak = newHandle(HandleKind::WeakTrackResurrection, child);
  });
  collectAside(0);
  collectAside();
  EXPECT_EQ(*shortWeak, nullptr);
  EXPECT_EQ(valueOf(*longWeak), 2);
  EXPECT_EQ(takeDueValues(), std::vector<i64>{1});
  collectAside();
  EXPECT_EQ(*longWeak, nullptr);
  EXPECT_EQ(finalizableObjectCount(), 0U);
}

TEST_F(FinalizationTest, HonoursSuppressionAndRunsCriticalFinalizersLast) {
  aside([] {
    newFinalizable(1);
    newFinalizable(2, FinalizerKind::Critical);
    suppressFinalizer(newFinalizable(3));
    Node* restored = newFinalizable(4);
    suppressFinalizer(restored);
    reregisterFinalizer(restored, FinalizerKind::Ordinary);
    reregisterFinalizer(newFinalizable(5), FinalizerKind::Ordinary);
  });
  collectAside();
  EXPECT_EQ(takeDueValues(), (std::vector<i64>{5, 5, 4, 1, 2}));
}

TEST_F(FinalizationTest, ADeadWeakReferenceGivesUpItsHandle) {
  Handle handle = newHandle(HandleKind::WeakTrackResurrection, nullptr);
  aside([&] {
    newFinalizable(0, FinalizerKind::WeakReference)->at<uintptr_t>(0) = reinterpret_cast<uintptr_t>(handle) | 1;
  });
  collectAside(0);
  EXPECT_EQ(finalizableObjectCount(), 0U);
  EXPECT_EQ(newHandle(HandleKind::WeakTrackResurrection, nullptr), handle);
}

}  // namespace
}  // namespace hearth::gc
