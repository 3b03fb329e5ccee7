#include "runtime/finalizer.h"

#include <gtest/gtest.h>

#include <vector>

#include "fixtures/runtime.h"
#include "gc/collector.h"
#include "gc/finalization.h"
#include "gc/handles.h"
#include "runtime/allocation.h"
#include "runtime/reflection_objects.h"
#include "test_threads.h"
#include "types/core_types.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

TEST(FinalizerTest, WaitingCoversTheWorkThatWasQueuedBefore) {
  startRuntime();
  std::vector<int> done;
  for (int i = 0; i != 3; ++i) {
    runOnFinalizerThread([&done, i] {
      waitForPendingFinalizers();
      done.push_back(isFinalizerThread() ? i : -1);
    });
  }
  waitForPendingFinalizers();
  EXPECT_EQ(done, (std::vector{0, 1, 2}));
  EXPECT_FALSE(isFinalizerThread());
}

TEST(FinalizerTest, AWeakReferenceNeedsNoFinalizerToFreeItsHandle) {
  startRuntime();
  MethodTable* type = instantiate(coreType("System.WeakReference`1"), coreType(CoreType::String));
  gc::Handle handle = gc::newHandle(gc::HandleKind::Weak, nullptr);
  onAnotherThread([&] { NamedField<gc::Handle>("_taggedHandle").set(newObject(type), handle); });
  gc::collect();
  EXPECT_EQ(gc::finalizableObjectCount(), 0U);
  EXPECT_EQ(gc::newHandle(gc::HandleKind::Weak, nullptr), handle);
}

}  // namespace
}  // namespace hearth
