#include "corelib/bindings.h"

#include <gmock/gmock.h>

#include "fixtures/runtime.h"
#include "runtime/code_provider.h"
#include "runtime/managed_call.h"
#include "support/error.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/module.h"

namespace hearth::corelib {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The runtime has no reason to replace these.
HEARTH_BINDINGS(method<[](i32 /*year*/, i32 /*month*/) { return 1; }>("System.DateTime", "DaysInMonth"),
                method<[](i64 /*year*/) noexcept { return true; }>("System.DateTime", "IsLeapYear"),
                method<[](void* /*self*/, float /*days*/) noexcept { return 2L; }>("System.DateTime", "AddDays"),
                method<[](void* /*self*/, double /*days*/) noexcept { return 3L; }>("System.DateTime", "AddDays"),
                constantMethod<4>("System.Convert", "ToInt32", "String,Int32"))

MethodDesc* methodNamed(const char* type, const char* name, const char* parameters = nullptr) {
  startRuntime();
  return CoreLibMethod(type, name, parameters).get();
}

TEST(Bindings, ReplaceAMethodByName) {
  MethodDesc* method = methodNamed("System.DateTime", "DaysInMonth");
  EXPECT_TRUE(bindings().covers(method));
  EXPECT_TRUE(bindings().find(method).mayThrow);
  EXPECT_EQ(callManagedCode<i32>(bindings().find(method).address, 2000, 2), 1);
}

TEST(Bindings, LeaveOtherTypesAndOverloadsAlone) {
  EXPECT_FALSE(bindings().covers(methodNamed("System.DateOnly", "AddDays")));
  EXPECT_FALSE(bindings().find(methodNamed("System.Convert", "ToInt32", "String,IFormatProvider")));
  EXPECT_EQ(callManagedCode<i32>(bindings().find(methodNamed("System.Convert", "ToInt32", "String,Int32")).address), 4);
}

TEST(Bindings, TakeTheAlternativeThatFits) {
  const Routine routine = bindings().find(methodNamed("System.DateTime", "AddDays"));
  EXPECT_FALSE(routine.mayThrow);
  EXPECT_EQ(callManagedCode<i64>(routine.address, nullptr, 1.0), 3);
}

TEST(Bindings, NameTheFrameworkAndTheCallThatDoesNotFit) {
  EXPECT_THAT([] { bindings().find(methodNamed("System.DateTime", "IsLeapYear")); },
              ThrowsMessage<Error>(AllOf(ContainsRegex("framework 10\\.[0-9]"),
                                         HasSubstr("IsLeapYear(Int32) is i8 (i32), and Hearth expects i8 (i64)"))));
}

TEST(Bindings, NameAQCallThatIsNotBound) {
  MethodDesc* method = methodNamed("System.Runtime.ExceptionServices.InternalCalls", "RhpAppendExceptionStackFrame");
  EXPECT_TRUE(bindings().covers(method));
  EXPECT_THAT([&] { bindings().find(method); },
              ThrowsMessage<Error>(HasSubstr("the QCall AppendExceptionStackFrame is not implemented")));
}

TEST(Bindings, AllFitTheInstalledCoreLib) {
  const MethodDesc* misfitOnPurpose = methodNamed("System.DateTime", "IsLeapYear");
  Module* coreLib = LoadContext::coreLib();
  u32 bound = 0;
  for (const metadata::Token token : coreLib->metadata().allRows(metadata::Table::MethodDef)) {
    MethodDesc* method = coreLib->resolveMethod(token);
    if (method == misfitOnPurpose) continue;
    try {
      if (bindings().find(method)) ++bound;
    } catch (const Error& error) {
      EXPECT_THAT(error.message(), HasSubstr("is not implemented"));
    }
  }
  EXPECT_GT(bound, 200U);
}

}  // namespace
}  // namespace hearth::corelib
