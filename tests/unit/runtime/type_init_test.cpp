// The initializers here are C++ functions, given as the code of a generic type's `.cctor`.
#include "runtime/type_init.h"

#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "test_threads.h"
#include "types/core_types.h"
#include "types/load_context.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using TypeInitTest = ThreadedTest;

MethodTable* genericType() { return coreType("System.Collections.Generic.List`1"); }

// A new type on each call.
MethodTable* typeWith(void (*initializer)()) {
  static TypeHandle argument = coreType("System.TypeCode");
  MethodTable* type = instantiate(genericType(), {&argument, 1});
  type->classInitializer()->code = reinterpret_cast<const void*>(initializer);
  argument = type;
  return type;
}

void trigger(MethodTable* type) { runTypeInitializer(type, TriggerKind::RunClassConstructor, nullptr); }

Object* failureOf(MethodTable* type) {
  try {
    trigger(type);
    return nullptr;
  } catch (const ManagedException& exception) {
    return exception.object();
  }
}

TypeInitReport reportOf(MethodTable* type) {
  TypeInitReport found;
  forEachTypeInitializer([&](const TypeInitReport& report) {
    if (report.type == type) found = report;
  });
  return found;
}

TEST_F(TypeInitTest, RunsOnceAndRecordsItsCause) {
  static int runs;
  runs = 0;
  MethodTable* type = typeWith([] { ++runs; });
  MethodDesc* constructor = type->defaultConstructor();
  EXPECT_EQ(reportOf(type).state, InitState::NotStarted);
  u32 threadId = 0;
  onAnotherThread([&] {
    Thread::current()->setName("first");
    threadId = Thread::current()->id();
    runTypeInitializer(type, TriggerKind::Constructor, constructor);
  });
  trigger(type);

  EXPECT_EQ(runs, 1);
  EXPECT_EQ(*typeInitFlag(type), 1);
  const TypeInitReport report = reportOf(type);
  EXPECT_EQ(report.state, InitState::Succeeded);
  EXPECT_EQ(report.cause.trigger, TriggerKind::Constructor);
  EXPECT_EQ(report.cause.member, constructor);
  EXPECT_EQ(report.cause.threadId, threadId);
  EXPECT_EQ(report.threadName, "first");
}

TEST_F(TypeInitTest, SomeTypesHaveNothingToRun) {
  EXPECT_TRUE(isInitialized(coreType(CoreType::Object)));
  EXPECT_TRUE(isModuleInitialized(LoadContext::coreLib()));
  trigger(genericType());
  EXPECT_EQ(reportOf(genericType()).state, InitState::NotStarted);
}

TEST_F(TypeInitTest, ACycleRecordsWhoSawTheTypeUnfinished) {
  static MethodTable* outer;
  static MethodTable* inner;
  outer = typeWith([] {
    trigger(outer);
    trigger(inner);
  });
  inner = typeWith([] {
    trigger(outer);
    trigger(outer);
    EXPECT_FALSE(isInitialized(outer));
  });
  trigger(outer);

  const TypeInitReport report = reportOf(outer);
  ASSERT_EQ(report.partialViews.size(), 1U);
  EXPECT_EQ(report.partialViews[0].access.during, inner);
  EXPECT_EQ(report.partialViews[0].count, 2U);
  EXPECT_EQ(reportOf(inner).cause.during, outer);
  EXPECT_GE(report.durationNanoseconds, reportOf(inner).durationNanoseconds);
}

TEST_F(TypeInitTest, AFailureIsWrappedOnceAndThrownAgain) {
  static NamedField<Object*> innerException("_innerException");
  static NamedField<String*> failedType("_typeName");
  MethodDesc* constructor = CoreLibMethod("System.TypeInitializationException", ".ctor", "String,Exception").get();
  constructor->code = reinterpret_cast<const void*>(+[](Object* self, String* name, Object* cause) {
    failedType.set(self, name);
    innerException.set(self, cause);
  });
  MethodTable* type = typeWith([] { throwException(newObject(coreType("System.FormatException"))); });

  Object* failure = failureOf(type);
  ASSERT_NE(failure, nullptr);
  EXPECT_EQ(failure->methodTable(), constructor->owner());
  EXPECT_EQ(toUtf8(failedType.get(failure)), "System.Collections.Generic.List`1");
  EXPECT_EQ(innerException.get(failure)->methodTable()->name(), "FormatException");
  EXPECT_EQ(failureOf(type), failure);
  onAnotherThread([&] { EXPECT_EQ(failureOf(type), failure); });

  EXPECT_FALSE(isInitialized(type));
  const TypeInitReport report = reportOf(type);
  EXPECT_EQ(report.state, InitState::Failed);
  EXPECT_EQ(report.exception, failure);
  EXPECT_EQ(report.rethrowCount, 2U);
}

}  // namespace
}  // namespace hearth
