#include <gmock/gmock.h>

#include <bit>
#include <cstring>

#include "assembled_method_x64.h"
#include "runtime/allocation.h"
#include "runtime/code_support.h"
#include "runtime/code_thread_state.h"
#include "runtime/exception_trace.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth {
namespace {

using testing::ElementsAre;
using testing::KilledBySignal;

class ExceptionDispatch : public GeneratedCodeTest {
 protected:
  static Object* newException() { return newObject(coreType("System.FormatException")); }
  static std::string traceText(Object* exception) { return summarize(framesOfTrace(traceOf(exception))); }
  static Region catching(const char* type, u32 parent = kNone) { return {RegionKind::Catch, parent, coreType(type)}; }

  static MethodDesc* thrower(Object* exception) {
    return AssembledMethod("Throw").clobberSavedRegisters().at(1).call(routines::kThrow, exception).finish();
  }

  static Object* thrownBy(MethodDesc* method) {
    try {
      callManaged(method);
    } catch (const ManagedException& exception) {
      return exception.object();
    }
    return nullptr;
  }

  // Returns the exception that the pad was given.
  std::function<i64()> noteLanding(const std::string& name) {
    return [this, name] {
      landed = std::exchange(codeThreadState.landing, {});
      log.push_back(fmt::format("{} {}", name, landed.region));
      return reinterpret_cast<i64>(landed.exception);
    };
  }

  // A C++ frame in between makes no difference to the routine.
  std::function<i64()> callWithLanded(const Routine& routine) {
    return [this, routine] {
      return std::bit_cast<i64 (*)(Object*, u64)>(routine.address)(landed.exception, landed.destination);
    };
  }

  MethodDesc* withFinally(MethodDesc* callee) {
    AssembledMethod code("Finally");
    code.region({RegionKind::Cleanup}).at(2, 0).callMethod(callee).at(3).ret();
    return code.landing(0).run(noteLanding("finally")).run(callWithLanded(routines::kResumeUnwind)).finish();
  }

  MethodDesc* withCatch(MethodDesc* callee, const char* type = "System.Exception") {
    AssembledMethod code("Catch");
    code.region(catching(type)).at(4, 0).callMethod(callee).at(5).ret();
    return code.landing(0).run(noteLanding("catch")).ret().finish();
  }

  std::vector<std::string> log;
  CodeThreadState::Landing landed = {};
};

TEST_F(ExceptionDispatch, RunsCleanupsOnTheWayToTheCatchWhoseTypeFits) {
  Object* exception = newException();
  MethodDesc* inner = withCatch(withFinally(thrower(exception)), "System.ArgumentException");
  EXPECT_EQ(callManaged<Object*>(withCatch(withFinally(inner), "System.SystemException")), exception);
  EXPECT_THAT(log, ElementsAre("finally 0", "finally 0", "catch 0"));
  EXPECT_EQ(traceText(exception), "Throw:1 Finally:2 Catch:4 Finally:2 Catch:4");
}

TEST_F(ExceptionDispatch, FiltersRunBeforeCleanupsAndOneThatThrowsDeclines) {
  Object* exception = newException();
  MethodDesc* method = newTestMethod("Filtered");
  filters[0] = AssembledMethod(method, CodeKind::Filter).callMethod(withFinally(thrower(newException()))).install();
  const auto inspect = [&] {
    log.push_back(traceText(exception) + " / " + summarize(captureStack()));
    return 1;
  };
  filters[1] = AssembledMethod(method, CodeKind::Filter).at(9).run(inspect).ret().install();

  AssembledMethod code(method);
  code.region({RegionKind::Filter, 1, nullptr, 0}).region({RegionKind::Filter, kNone, nullptr, 1});
  code.at(6, 0).callMethod(withFinally(thrower(exception))).at(7).ret();
  code.landing(0).run(noteLanding("handler")).ret();

  EXPECT_EQ(callManaged<Object*>(code.finish()), exception);
  EXPECT_THAT(log, ElementsAre("finally 0", "Throw:1 Finally:2 Filtered:6 / Filtered:9 Throw:1 Finally:2 Filtered:6",
                               "finally 0", "handler 1"));
}

TEST_F(ExceptionDispatch, AFilterGetsTheExceptionAndItsFrame) {
  static const void* arguments[2];
  filters[0] = routineFor<[](Object* exception, void* frame) noexcept {
                 arguments[0] = exception;
                 arguments[1] = frame;
                 return 0;
               }>("filter")
                   .address;
  Object* exception = newException();
  AssembledMethod code("Filtered");
  code.region({RegionKind::Filter}).storeFilterFrame(&log).at(0, 0).callMethod(thrower(exception)).landing(0).ret();
  EXPECT_EQ(thrownBy(code.finish()), exception);
  EXPECT_THAT(arguments, ElementsAre(exception, &log));
}

TEST_F(ExceptionDispatch, AThrowInACleanupReplacesTheException) {
  Object* second = newException();
  AssembledMethod code("Replace");
  code.region({RegionKind::Cleanup}).at(0, 0).callMethod(thrower(newException()));
  code.at(8).landing(0).callMethod(thrower(second));
  EXPECT_EQ(callManaged<Object*>(withCatch(code.finish())), second);
  EXPECT_EQ(traceText(second), "Throw:1 Replace:8 Catch:4");
}

TEST_F(ExceptionDispatch, RethrowKeepsTheTraceAndThrowRestartsIt) {
  Object* exception = newException();
  const auto traceAfter = [&](const Routine& again, bool isCaptured) {
    AssembledMethod code("Again");
    code.region(catching("System.Exception")).at(6, 0).callMethod(thrower(exception));
    code.at(7).landing(0).run(noteLanding("catch"));
    if (isCaptured) code.call(HEARTH_ROUTINE(continueTraceAtNextThrow));
    return traceText(callManaged<Object*>(withCatch(code.run(callWithLanded(again)).finish())));
  };
  EXPECT_EQ(traceAfter(routines::kRethrow, false), "Throw:1 Again:6 Catch:4");
  EXPECT_EQ(traceAfter(routines::kThrow, true), "Throw:1 Again:6 | Again:7 Catch:4");
  EXPECT_EQ(traceAfter(routines::kThrow, false), "Again:7 Catch:4");
}

TEST_F(ExceptionDispatch, CrossesNativeFramesWithTheirDestructors) {
  Object* exception = newException();
  MethodDesc* inner = withFinally(thrower(exception));
  const auto native = [&] {
    const std::shared_ptr<void> guard(nullptr, [&](void* /*unused*/) { log.emplace_back("destructor"); });
    return callManaged<i64>(inner);
  };
  EXPECT_EQ(callManaged<Object*>(withCatch(AssembledMethod("Native").at(8).run(native).finish())), exception);
  EXPECT_THAT(log, ElementsAre("finally 0", "destructor", "catch 0"));
  EXPECT_EQ(traceText(exception), "Throw:1 Finally:2 Native:8 Catch:4");
}

TEST_F(ExceptionDispatch, RecordsADeepTrace) {
  Object* exception = newException();
  MethodDesc* method = thrower(exception);
  for (u32 depth = 1; depth < 200; ++depth) method = AssembledMethod("Deep").at(depth).callMethod(method).finish();
  const std::vector<StackFrame> frames = framesOfTrace(traceOf(thrownBy(method)));
  ASSERT_EQ(frames.size(), 200U);
  for (u32 depth = 1; depth < 200; ++depth) EXPECT_EQ(frames[depth].ilOffset, depth);
}

TEST_F(ExceptionDispatch, AnErrorBecomesItsExceptionClass) {
  const auto fail = []() -> i64 { throw Error(ErrorKind::FileNotFound, "no such file", "a.dll", 0x80070003); };
  Object* exception = thrownBy(AssembledMethod("Fail").at(3).run(fail).finish());
  EXPECT_EQ(exception->methodTable(), coreType("System.IO.FileNotFoundException"));
  EXPECT_EQ(toUtf8(NamedField<String*>("_message").get(exception)), "no such file");
  EXPECT_EQ(toUtf8(NamedField<String*>("<FileName>k__BackingField").get(exception)), "a.dll");
  EXPECT_EQ(NamedField<u32>("_HResult").get(exception), 0x80070003);
  EXPECT_EQ(traceText(exception), "Fail:3");
}

TEST_F(ExceptionDispatch, EveryKindOfErrorHasItsConstructors) {
#define HEARTH_ERROR_KIND(kind, nameSpace) ErrorKind::kind,
  for (const ErrorKind kind : {HEARTH_ERROR_KINDS(HEARTH_ERROR_KIND)}) {
    EXPECT_EQ(createException(kind)->methodTable()->name(), exceptionClassName(kind).name);
    EXPECT_EQ(createException(Error(kind, "text", "subject"))->methodTable()->name(), exceptionClassName(kind).name);
  }
#undef HEARTH_ERROR_KIND
}

TEST_F(ExceptionDispatch, WrapsWhatIsNoException) {
  EXPECT_EQ(thrownBy(thrower(nullptr))->methodTable()->name(), "NullReferenceException");

  Object* text = newString("text");
  auto* seen = callManaged<Object*>(withCatch(withCatch(thrower(text), "System.String")));
  EXPECT_EQ(seen->methodTable()->name(), "RuntimeWrappedException");
  EXPECT_EQ(NamedField<Object*>("_wrappedException").get(seen), text);
}

TEST_F(ExceptionDispatch, AnErrorOfThePrestubComesFromTheCallSite) {
  MethodDesc* broken = newTestMethod("Broken");
  pending[broken] = []() -> const void* { raise(ErrorKind::InvalidProgram); };
  auto* exception = callManaged<Object*>(withCatch(broken));
  EXPECT_EQ(exception->methodTable()->name(), "InvalidProgramException");
  EXPECT_EQ(traceText(exception), "Catch:4");
}

TEST_F(ExceptionDispatch, AFaultNearNullThrowsFromItsInstruction) {
  MethodDesc* faulting = AssembledMethod("Fault").at(1).emit({0x50}).at(2).readAddress(24).at(3).ret().finish();
  for (int round = 0; round < 2; ++round) {
    auto* exception = callManaged<Object*>(withCatch(faulting));
    EXPECT_EQ(exception->methodTable()->name(), "NullReferenceException");
    EXPECT_EQ(traceText(exception), "Fault:2 Catch:4");
  }
}

using ExceptionDeathTest = ExceptionDispatch;

TEST_F(ExceptionDeathTest, UnhandledIsReportedBeforeCleanupsRun) {
  AssembledMethod code("Main");
  code.region({RegionKind::Cleanup}).at(0, 0).callMethod(thrower(newException())).at(1).landing(0);
  code.run(noteLanding("finally")).run([] { return std::fputs("cleanup", stderr); });
  code.run(callWithLanded(routines::kResumeUnwind));
  EXPECT_EXIT(callManagedRoot(code.finish()), KilledBySignal(SIGABRT),
              "Unhandled exception. text of the exception\ncleanup");
}

TEST_F(ExceptionDeathTest, AnExceptionCannotLeaveACallback) {
  MethodDesc* callback =
      AssembledMethod("Callback").callWithRecord(routines::kEnterManaged).callMethod(thrower(newException())).finish();
  EXPECT_EXIT(callManaged(withCatch(callback)), KilledBySignal(SIGABRT), "Unhandled exception");
}

TEST_F(ExceptionDeathTest, AStackOverflowIsFolded) {
  MethodDesc* ping = newTestMethod("Ping");
  AssembledMethod(ping).callMethod(AssembledMethod("Pong").callMethod(ping).finish()).finish();
  EXPECT_EXIT(callManaged(withCatch(ping)), KilledBySignal(SIGABRT),
              "Stack overflow.\nRepeated [0-9]+ times:\n-+\n[^\n]*P.ng[^\n]*\n[^\n]*P.ng[^\n]*\n-+\n.*Catch");
}

TEST_F(ExceptionDeathTest, AWildAccessIsFatal) {
  MethodDesc* wild = AssembledMethod("Wild").at(0x2A).readAddress(0x7000000).finish();
  EXPECT_EXIT(callManaged(withCatch(wild)), KilledBySignal(SIGABRT),
              "AccessViolationException.*0x7000000.*Wild.* IL_002a .baseline.*Catch");
}

TEST_F(ExceptionDeathTest, AFaultInALibraryNamesTheManagedCaller) {
  static const char* volatile nowhere = nullptr;
  MethodDesc* caller = AssembledMethod("Caller").run([] { return std::strlen(nowhere) + 1; }).finish();
  EXPECT_EXIT(callManaged(caller), KilledBySignal(SIGSEGV), "Fatal error.*in [^\n]*libc.*at [^\n]*Caller");
}

}  // namespace
}  // namespace hearth
