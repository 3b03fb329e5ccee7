#include <gtest/gtest.h>

#include "corelib/bindings.h"
#include "fixtures/runtime.h"
#include "metadata/pe_image.h"
#include "runtime/allocation.h"
#include "runtime/code_heap.h"
#include "runtime/code_provider.h"
#include "runtime/exception_trace.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/module.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

// In code that never runs.
const void* returnAddressIn(MethodDesc* method, u32 ilOffset) {
  CompiledCode code;
  code.method = method;
  code.bytes.resize(8);
  code.sites = {{method, ilOffset}};
  code.ranges = {{.start = 0, .site = 0}};
  return static_cast<const u8*>(installCode(std::move(code))) + 5;
}

template <typename T>
T* column(Object* helper, const char* name) {
  return NamedField<Array*>(name).get(helper)->elements<T>();
}

TEST(StackTrace, DescribesEachFrameOfAnExceptionForThePdbReader) {
  startRuntime();
  MethodDesc* first = coreMethod("System.Version", "Parse");
  MethodDesc* second = coreMethod("System.Version", "Clone");
  Object* exception = newObject(coreType(CoreType::Exception));
  for (MethodDesc* method : {first, second}) {
    TraceRecorder trace(exception, TraceRecorder::Start::AfterEarlierThrow);
    trace.add(returnAddressIn(method, method == first ? 11 : 22));
    trace.store();
  }

  Object* helper = newObject(coreType("System.Diagnostics.StackFrameHelper"));
  MethodDesc* qcall = coreMethod("System.Diagnostics.StackTrace", "<GetStackFramesInternal>g____PInvoke|0_0");
  callManagedCode(bindings().find(qcall).address, &helper, 1, &exception);

  ASSERT_EQ(NamedField<i32>("iFrameCount").get(helper), 2);
  EXPECT_EQ(column<MethodDesc*>(helper, "rgMethodHandle")[0], first);
  EXPECT_EQ(column<i32>(helper, "rgiILOffset")[1], 22);
  EXPECT_EQ(column<u32>(helper, "rgiMethodToken")[1], second->token());
  EXPECT_TRUE(column<bool>(helper, "rgiLastFrameFromForeignExceptionStackTrace")[0]);
  EXPECT_FALSE(column<bool>(helper, "rgiLastFrameFromForeignExceptionStackTrace")[1]);
  EXPECT_EQ(column<const u8*>(helper, "rgLoadedPeAddress")[0], first->module()->image()->bytes().data());
  EXPECT_TRUE(toUtf8(column<String*>(helper, "rgAssemblyPath")[0]).ends_with("/System.Private.CoreLib.dll"));
  EXPECT_EQ(column<String*>(helper, "rgFilename")[1], nullptr);
}

}  // namespace
}  // namespace hearth::corelib
