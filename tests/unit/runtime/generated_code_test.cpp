// Installing, entering and walking generated code, and the routines that it calls.
#include <bit>
#include <cerrno>
#include <fstream>
#include <thread>

#include "assembled_method_x64.h"
#include "runtime/allocation.h"
#include "runtime/casts.h"
#include "runtime/code_map.h"
#include "runtime/code_support.h"
#include "runtime/code_thread_state.h"
#include "runtime/entry_points.h"
#include "runtime/exceptions.h"
#include "runtime/managed_call.h"
#include "runtime/strings.h"
#include "runtime/thread.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/method_desc.h"
#include "types/object.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using GeneratedCode = GeneratedCodeTest;

template <auto kFunction>
const void* codeOf() {
  return routineFor<kFunction>("test").address;
}

std::function<i64()> captureInto(std::string& stack) {
  return [&stack] {
    stack = summarize(captureStack());
    return 0;
  };
}

TEST_F(GeneratedCode, TheMapKnowsEachByteOfEachFunctionAcrossChunks) {
  std::vector<const CodeInfo*> installed;
  for (u32 i = 0; i < 2000; ++i) {
    AssembledMethod code("Mapped");
    for (u32 padding = i * 37 % 1500; padding > 0; --padding) code.emit({0x90});
    const void* start = code.install();
    installed.push_back(findCode(start));
    ASSERT_EQ(installed.back()->start(), start);
  }
  for (const CodeInfo* code : installed) {
    for (u32 offset = 0; offset < code->size(); ++offset) ASSERT_EQ(findCode(code->start() + offset), code);
    EXPECT_NE(findCode(code->start() + code->size()), code);
  }
  EXPECT_EQ(findCode(nullptr), nullptr);
  EXPECT_EQ(findCode(installed[0]->method()), nullptr);
}

TEST_F(GeneratedCode, NoMappingIsWritableAndExecutable) {
  AssembledMethod("Any").ret().install();
  std::ifstream maps("/proc/self/maps");
  bool hasCode = false;
  for (std::string line; std::getline(maps, line);) {
    EXPECT_EQ(line.find(" rwx"), std::string::npos) << line;
    hasCode |= line.find(" r-xs") != std::string::npos && line.find("/dev/zero") != std::string::npos;
  }
  EXPECT_TRUE(hasCode);
}

TEST_F(GeneratedCode, ThePrestubKeepsArgumentsAndErrno) {
  MethodDesc* method = newTestMethod("Many");
  int preparations = 0;
  pending[method] = [&] {
    ++preparations;
    errno = ENOENT;
    return codeOf<[](i64 a, i32 b, double x, i64 c, i64 d, i64 e, i64 f, i64 g, float y, i64 h, i64 i) noexcept {
      return static_cast<double>(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i) + x * y;
    }>();
  };
  errno = EINTR;
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(callManaged<double>(method, 1L, -1, 0.25, 10L, 100L, 1000L, 1L, 2L, 2.0F, 3L, 4L), 5509.5);
  }
  EXPECT_EQ(errno, EINTR);
  EXPECT_EQ(preparations, 1);
}

TEST_F(GeneratedCode, CallsKeepTheStackAligned) {
  const void* code = codeOf<[]() noexcept { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }>();
  for (u32 count = 0; count <= ManagedCall::kMaxIntegers; ++count) {
    ManagedCall call;
    for (u32 i = 0; i < count; ++i) call.add(i);
    call.runCode(code);
    EXPECT_EQ(call.result<uintptr_t>() % 16, 0U) << count;
  }
}

TEST_F(GeneratedCode, APlaceholderResolvesByTheReceiver) {
  MethodDesc* declared = coreMethod("System.Object", "GetHashCode");
  MethodDesc* implementation = coreMethod("System.Version", "GetHashCode");
  pending[implementation] = [] { return codeOf<[]() noexcept { return 77; }>(); };
  Object* receiver = newObject(implementation->owner());
  MethodDesc* caller = AssembledMethod("Caller").callMethod(placeholderFor(declared->slot()), receiver).ret().finish();
  EXPECT_EQ(callManaged<i32>(caller), 77);
  EXPECT_EQ(receiver->methodTable()->vtable()[declared->slot()], implementation);
}

TEST_F(GeneratedCode, AnEntryPointOutlastsTheCode) {
  MethodDesc* method = newTestMethod("Tiered");
  pending[method] = [] { return codeOf<[]() noexcept { return 1; }>(); };
  const void* entry = entryPointOf(method);
  EXPECT_EQ(callManagedCode<i32>(entry), 1);
  AssembledMethod(method).run([] { return 2; }).ret().finish();
  EXPECT_EQ(callManagedCode<i32>(entry), 2);
  EXPECT_EQ(entryPointOf(method), entry);

  EXPECT_EQ(methodAt(entry), method);
  EXPECT_EQ(methodAt(static_cast<const u8*>(entry) + 1), nullptr);
  EXPECT_EQ(methodAt(method->code), nullptr);
  EXPECT_EQ(methodAt(&entry), nullptr);
}

TEST_F(GeneratedCode, TheTrampolineReusesItsFrame) {
  static const void* looping;
  static i64 remaining;
  static const void* firstFrame;
  static constexpr auto kSum = [](i64, i64, i64, i64, i64, i64, i64 a, i64 b, i64 c) noexcept {
    return 100 * a + 10 * b + c + static_cast<i64>(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16);
  };
  const auto prepareTailCall = [] {
    if (--remaining == 999'990) firstFrame = __builtin_frame_address(0);
    if (remaining == 10) EXPECT_EQ(__builtin_frame_address(0), firstFrame);
    CodeThreadState::TailCall& call = codeThreadState.tailCall;
    call.code = remaining == 0 ? codeOf<kSum>() : looping;
    call.wordCount = 3 + remaining % 2;
    for (u64 i = 0; i < call.wordCount; ++i) call.words[i] = i + 1;
    return 0;
  };
  remaining = 1'000'000;
  looping = AssembledMethod("Loop").run(prepareTailCall).jumpTo(routines::kTailCallTrampoline).install();
  EXPECT_EQ(callManagedCode<i64>(looping), 123);
  EXPECT_EQ(codeThreadState.tailCall.words[0], 0U);
}

TEST_F(GeneratedCode, AWalkShowsInlinedFramesAndHidesStubsAndReplacedFrames) {
  std::string stack;
  MethodDesc* hot = newTestMethod("Hot");
  AssembledMethod loop(hot, CodeKind::LoopEntry);
  loop.at(7).inlined(newTestMethod("Middle"), 8).inlined(newTestMethod("Leaf"), 9).run(captureInto(stack)).ret();
  AssembledMethod(hot).at(1).call({loop.install(), "loop"}).ret().finish();
  MethodDesc* stub = AssembledMethod("IL_STUB_Test").callMethod(hot).ret().finish();
  callManaged(AssembledMethod("Main").at(2).callMethod(stub).at(3).ret().finish());
  EXPECT_EQ(stack, "Leaf:9 Middle:8 Hot:7 Main:2");
  EXPECT_TRUE(captureStack().empty());
}

TEST_F(GeneratedCode, AWalkCrossesForeignFrames) {
  std::string stack;
  MethodDesc* callback = newTestMethod("Callback");
  pending[callback] = [&] {
    AssembledMethod code(callback);
    code.callWithRecord(routines::kEnterManaged).at(1).run(captureInto(stack));
    return code.callWithRecord(routines::kLeaveManaged).ret().install();
  };
  static constexpr auto kSort = [](int (*compare)(const void*, const void*)) noexcept {
    int items[2] = {};
    std::qsort(items, 2, sizeof(int), compare);
  };
  AssembledMethod code("Sort");
  code.at(5).callWithRecord(routines::kEnterNative).call(routineFor<kSort>("sort"), entryPointOf(callback));
  code.callWithRecord(routines::kLeaveNative).ret();
  callManaged(AssembledMethod("Main").at(6).callMethod(code.finish()).ret().finish());
  EXPECT_EQ(stack, "Callback:1 Sort:5 Main:6");
}

TEST_F(GeneratedCode, ACallbackAttachesAForeignThread) {
  ThreadKind kind = ThreadKind::Main;
  MethodDesc* callback = newTestMethod("Callback");
  pending[callback] = [&] {
    AssembledMethod code(callback);
    code.callWithRecord(routines::kEnterManaged).run([&] {
      return static_cast<i64>(kind = Thread::current()->kind());
    });
    return code.callWithRecord(routines::kLeaveManaged).ret().install();
  };
  std::thread foreign(std::bit_cast<void (*)()>(entryPointOf(callback)));
  {
    const gc::SafeRegion waiting;
    foreign.join();
  }
  EXPECT_EQ(kind, ThreadKind::Foreign);
}

TEST_F(GeneratedCode, AMarkFindsItsHolderAndTheCallers) {
  static std::string found;
  static constexpr auto kLookUp = [](StackCrawlMark* mark) noexcept {
    for (const auto kind :
         {StackCrawlMark::LookForMe, StackCrawlMark::LookForMyCaller, StackCrawlMark::LookForMyCallersCaller}) {
      *mark = kind;
      found += fmt::format("{} ", methodFor(mark)->name());
    }
  };
  MethodDesc* method = AssembledMethod("Holder").callWithRecord(routineFor<kLookUp>("lookUp")).ret().finish();
  for (const char* name : {"InvokeStub_Holder", "Caller", "Outer"}) {
    method = AssembledMethod(name).callMethod(method).ret().finish();
  }
  found.clear();
  callManaged(method);
  EXPECT_EQ(found, "Holder Caller Outer ");
}

// The name of the exception's class, or "ok".
std::string_view outcomeOf(const Routine& routine, const void* first, const void* second) {
  try {
    callManagedCode(routine.address, first, second);
    return "ok";
  } catch (const ManagedException& exception) {
    return exception.object()->methodTable()->name();
  }
}

TEST_F(GeneratedCode, CastsAnswerAlikeFromTheCache) {
  Object* text = newString("text");
  MethodTable* comparable = coreType("System.IComparable");
  MethodTable* disposable = coreType("System.IDisposable");
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(callManagedCode<Object*>(routines::kIsInstance.address, text, comparable), text);
    EXPECT_EQ(callManagedCode<Object*>(routines::kIsInstance.address, text, disposable), nullptr);
    EXPECT_EQ(outcomeOf(routines::kCastClass, nullptr, disposable), "ok");
    EXPECT_EQ(outcomeOf(routines::kCastClass, text, disposable), "InvalidCastException");
    EXPECT_EQ(outcomeOf(routines::kCheckArrayStore, newArray(arrayOf(comparable), 1), text), "ok");
    EXPECT_EQ(outcomeOf(routines::kCheckArrayStore, newArray(arrayOf(disposable), 1), text),
              "ArrayTypeMismatchException");
    EXPECT_EQ(callManagedCode<MethodDesc*>(routines::kDispatchTarget.address, text,
                                           coreMethod("System.IComparable", "CompareTo"))
                  ->owner(),
              text->methodTable());
  }
  Object* day = newObject(coreType("System.DayOfWeek"));
  EXPECT_EQ(callManagedCode<u8*>(routines::kUnbox.address, day, coreType(CoreType::Int32)), day->data());
  EXPECT_EQ(outcomeOf(routines::kUnbox, day, coreType(CoreType::UInt32)), "InvalidCastException");
  EXPECT_EQ(outcomeOf(routines::kUnbox, nullptr, coreType(CoreType::Int32)), "NullReferenceException");
}

TEST_F(GeneratedCode, AFailedCastNamesNestedTypesAsDotnetDoes) {
  MethodTable* folder = coreType("System.Environment+SpecialFolder");
  try {
    raiseInvalidCast(arrayOf(folder), instantiate(coreType("System.Collections.Generic.List`1+Enumerator"), folder));
  } catch (const Error& error) {
    EXPECT_EQ(
        error.message(),
        "Unable to cast object of type 'SpecialFolder[]' to type 'Enumerator[System.Environment+SpecialFolder]'.");
  }
}

TEST_F(GeneratedCode, ACoreLibMethodIsFoundByItsParameters) {
  MethodDesc* method = CoreLibMethod("System.Int32", "TryParse", "ReadOnlySpan`1,Int32&").get();
  EXPECT_EQ(method->parameterCount(), 2U);
  EXPECT_EQ(method->signature().parameters[1], byrefTo(coreType(CoreType::Int32)));
  EXPECT_THROW(CoreLibMethod("System.Int32", "TryParse", "").get(), Error);
}

}  // namespace
}  // namespace hearth
