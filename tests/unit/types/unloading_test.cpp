#include <vector>

#include "type_testing.h"
#include "types/casting.h"
#include "types/load_context.h"

namespace hearth {
namespace {

using Unloading = TypeTest;

MethodTable* newCollectibleType() {
  return assemble(".class public Guest extends [mscorlib]System.Object {}", true)->findType("", "Guest");
}

TEST_F(Unloading, AnInstantiationOverTwoContextsMakesTheLaterDependOnTheEarlier) {
  MethodTable* earlier = newCollectibleType();
  MethodTable* later = newCollectibleType();
  EXPECT_FALSE(later->loadContext().diesNoLaterThan(earlier->loadContext()));
  {
    const NoAssemblyLoads inBackground;
    EXPECT_THROW(generic("System.Tuple`2", {earlier, later}), AssemblyNotLoaded);
  }
  EXPECT_EQ(&generic("System.Tuple`2", {earlier, later})->loadContext(), &later->loadContext());
  EXPECT_TRUE(later->loadContext().diesNoLaterThan(earlier->loadContext()));
  EXPECT_FALSE(earlier->loadContext().diesNoLaterThan(later->loadContext()));
}

TEST_F(Unloading, ACacheLosesUnloadedKeysKeepsTheRestAndStopsGrowing) {
  MethodTable* type = coreType("System.Version");
  const auto lasting = type->interfaces();
  for (MethodTable* interface : lasting) EXPECT_TRUE(isInstanceOf(type, interface));

  const std::vector<u64> keys(20'000);
  for (const u64* key = keys.data(); key != keys.data() + keys.size(); key += 10) {
    const std::unique_ptr<LoadContext> context(LoadContext::createUnlisted());
    for (int i = 0; i < 10; ++i) DispatchCache::insert(type, key + i, *context, key);
    ASSERT_EQ(type->dispatchCache()->find(key + 9)->value, key);
    context->retire();
    for (int i = 0; i < 10; ++i) ASSERT_EQ(type->dispatchCache()->find(key + i), nullptr);
  }
  for (MethodTable* interface : lasting) EXPECT_NE(type->dispatchCache()->find(interface), nullptr);
  EXPECT_LT(type->dispatchCache()->mask, 512U);
}

}  // namespace
}  // namespace hearth
