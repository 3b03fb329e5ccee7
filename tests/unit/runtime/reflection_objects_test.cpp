#include "runtime/reflection_objects.h"

#include <gtest/gtest.h>

#include "fixtures/runtime.h"
#include "gc/collector.h"
#include "support/error.h"
#include "types/assembly.h"
#include "types/core_types.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

TEST(ReflectionObjectsTest, EachTypeHasOneObject) {
  startRuntime();
  const TypeHandle int32 = coreType(CoreType::Int32);
  for (const TypeHandle type : {int32, pointerTo(int32), TypeHandle(arrayOf(int32))}) {
    Object** slot = typeObjectSlot(type);
    gc::collectAndVerify();
    EXPECT_EQ(*slot, typeObject(type));
    EXPECT_EQ((*slot)->methodTable(), coreType(CoreType::RuntimeType));
    EXPECT_EQ(typeOfTypeObject(*slot), type);
  }
  EXPECT_EQ(typeObject({}), nullptr);
}

TEST(ReflectionObjectsTest, AModuleObjectKnowsItsAssembly) {
  startRuntime();
  Module* module = coreType(CoreType::Object)->module();
  Object* object = moduleObject(module);
  EXPECT_EQ(moduleOfObject(object), module);
  Object* assembly = NamedField<Object*>("m_runtimeAssembly").get(object);
  EXPECT_EQ(assembly, assemblyObject(module->assembly()));
  EXPECT_EQ(assemblyOfObject(assembly), module->assembly());
  EXPECT_THROW(fieldOffsetByName(object, "noSuchField"), Error);
}

}  // namespace
}  // namespace hearth
