#include "runtime/statics.h"

#include "gc/collector.h"
#include "runtime/allocation.h"
#include "runtime/type_init.h"
#include "test_threads.h"
#include "types/core_types.h"
#include "types/field_desc.h"
#include "types/members.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using StaticsTest = ThreadedTest;

FieldDesc* emptyArrayField(TypeHandle element) {
  return requireField(instantiate(coreType("System.Array+EmptyArray`1"), {&element, 1}), "Value");
}

Object*& slotOf(FieldDesc* field) { return *static_cast<Object**>(staticAddress(field)); }

// Returns a weak handle to the object.
gc::Handle storeNewObject(FieldDesc* field) {
  slotOf(field) = newObject(coreType(CoreType::Object));
  return gc::newHandle(gc::HandleKind::Weak, slotOf(field));
}

TEST_F(StaticsTest, EachInstantiationHasZeroedStorageOfItsOwn) {
  FieldDesc* forString = emptyArrayField(primitiveType(ElementType::String));
  FieldDesc* forObject = emptyArrayField(primitiveType(ElementType::Object));
  EXPECT_EQ(slotOf(forString), nullptr);
  EXPECT_EQ(staticAddress(forString), staticBase(forString->owner()) + forString->offset());
  EXPECT_NE(staticAddress(forString), staticAddress(forObject));
  EXPECT_FALSE(isInitialized(forString->owner()));
}

TEST_F(StaticsTest, AStaticIsARoot) {
  FieldDesc* field = emptyArrayField(coreType("System.Version"));
  gc::Handle weak = nullptr;
  onAnotherThread([&] { weak = storeNewObject(field); });
  gc::collect();
  onAnotherThread([&] {
    EXPECT_NE(*weak, nullptr);
    slotOf(field) = nullptr;
  });
  gc::collect();
  EXPECT_EQ(*weak, nullptr);
}

TEST_F(StaticsTest, AThreadStaticBelongsToOneThreadAndEndsWithIt) {
  FieldDesc* field = coreField("System.Threading.Thread", "t_currentThread");
  void* mine = staticAddress(field);
  gc::Handle weak = nullptr;
  onAnotherThread([&] {
    EXPECT_NE(staticAddress(field), mine);
    weak = storeNewObject(field);
    gc::collect();
    EXPECT_EQ(*weak, slotOf(field));
    onAnotherThread([&] { EXPECT_EQ(slotOf(field), nullptr); });
  });
  gc::collect();
  EXPECT_EQ(*weak, nullptr);
  EXPECT_EQ(staticAddress(field), mine);
}

TEST_F(StaticsTest, AConstantHasNoStorage) {
  EXPECT_EQ(errorOf([] { staticAddress(coreField("System.Int32", "MaxValue")); }), ErrorKind::MissingField);
}

}  // namespace
}  // namespace hearth
