// The rules of runtime/compiled_code.h.
#include <gmock/gmock.h>

#include <thread>

#include "optimizer/program.h"
#include "types/call_target.h"

// Enters a pad as the unwinder does, with nonsense in every register but rbp and rsp.
extern "C" [[noreturn]] void landWithGarbage(const void* pad, void* framePointer, void* stackPointer);
// Calls `code(argument)` with a pattern in the callee-saved registers, and returns -1 unless they come back intact.
extern "C" hearth::i64 callWatchingRegisters(const void* code, hearth::i64 argument);
extern "C" const void* returnR10();
asm(R"(
  .intel_syntax noprefix
landWithGarbage:
  mov rbp, rsi
  mov rsp, rdx
  mov [rsp - 8], rdi
  .irp register, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
  mov \register, -0x21524111
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  pcmpeqd xmm\number, xmm\number
  .endr
  jmp [rsp - 8]
callWatchingRegisters:
  .irp register, rbx, r12, r13, r14, r15
  push \register
  mov \register, 0x1234
  .endr
  xchg rdi, rsi
  call rsi
  mov rcx, -1
  .irp register, r15, r14, r13, r12, rbx
  cmp \register, 0x1234
  cmovne rax, rcx
  pop \register
  .endr
  ret
returnR10:
  mov rax, r10
  ret
  .att_syntax
)");

namespace hearth::optimizer::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const LoadedCode* running;
std::vector<CodeRange> throwsSeen;
std::vector<void*> stackPointersSeen;

// Throws if its last argument, which is passed on the stack, is odd.
i64 throwIfOdd(i64 a, i64 b, i64 c, i64 d, i64 e, i64 f, i64 last) {
  if (last % 2 == 0) return a + b + c + d + e + f;
  auto** frame = static_cast<void**>(__builtin_frame_address(0));
  const CodeRange& range = running->rangeAt(static_cast<const u8*>(frame[1]) - 1);
  throwsSeen.push_back(range);
  stackPointersSeen.push_back(frame + 2);
  landWithGarbage(running->start() + range.landing, frame[0], frame + 2);
}

Value callThrowIfOdd(Program& p, Value value) {
  return p.call(routine(throwIfOdd), Type::I64,
                {p.int64(1), p.int64(2), p.int64(3), p.int64(4), p.int64(5), p.int64(6), value});
}

i64 run(const LoadedCode& code, i64 argument) {
  running = &code;
  throwsSeen.clear();
  stackPointersSeen.clear();
  return callWatchingRegisters(code.start(), argument);
}

class Pads : public testing::TestWithParam<bool> {};

TEST_P(Pads, AreEnteredFromTheFrameAloneAndKeepTheStackLevel) {
  Program p;
  Value count = p.parameter(Type::I64);
  if (GetParam()) p.emit(Op::KeepAlive, Type::Void, {p.emit(Op::StackAlloc, Type::Ptr, {count})});
  const Local returned = p.local(p.int64(0)), caught = p.local(p.int64(0)), half = p.local(p.floating(Type::F64, 0));
  p.loop(p.int32(0), p.convert(Op::Truncate, Type::I32, count), [&](Value i) {
    Value wide = p.convert(Op::SignExtend, Type::I64, i);
    p.increase(half, p.floating(Type::F64, 0.5));
    p.protect([&] { p.increase(returned, callThrowIfOdd(p, wide)); },
              [&] { p.increase(caught, p.multiply(wide, count)); });
  });
  Value sum = p.add(p.add(p.get(returned), p.get(caught)), p.convert(Op::FloatToInt, Type::I64, p.get(half)));
  const LoadedCode code(p.returning({sum}));

  EXPECT_EQ(run(code, 10), (5 * 21) + ((1 + 3 + 5 + 7 + 9) * 10) + 5);
  ASSERT_EQ(stackPointersSeen.size(), 5U);
  EXPECT_THAT(stackPointersSeen, testing::Each(stackPointersSeen[0]));
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutStackAlloc, Pads, testing::Bool());

TEST(Ranges, NameTheSiteAndInnermostRegionOfEachCall) {
  Program p;
  Value bits = p.parameter(Type::I64);
  const Local result = p.local(p.int64(0));
  auto callAtNewSite = [&](i32 bit) {
    p.newSite();
    callThrowIfOdd(p, p.binary(Op::Shr, bits, p.int32(bit)));
  };
  p.protect(
      [&] {
        callAtNewSite(0);
        p.protect([&] { callAtNewSite(1); }, [&] { p.increase(result, p.int64(1)); });
        callAtNewSite(2);
      },
      [&] { p.increase(result, p.int64(10)); });
  const LoadedCode code(p.returning({p.get(result)}));

  EXPECT_EQ(run(code, 0b110), 11);
  ASSERT_EQ(throwsSeen.size(), 2U);
  EXPECT_EQ(std::pair(throwsSeen[0].site, throwsSeen[0].region), std::pair(1U, 1U));
  EXPECT_EQ(std::pair(throwsSeen[1].site, throwsSeen[1].region), std::pair(2U, 0U));
  EXPECT_EQ(run(code, 0b001), 10);
  EXPECT_EQ(throwsSeen.at(0).site, 0U);
}

TEST(Ranges, TellEqualChecksApart) {
  Program p;
  Value array = p.parameter(Type::Ptr), i = p.parameter(Type::I32), j = p.parameter(Type::I32);
  const u32 first = p.newSite();
  p.write(Type::I32, array, i, p.int32(1));
  const u32 second = p.newSite();
  p.write(Type::I32, array, j, p.int32(1));
  LoadedCode code(p.returning());

  FakeArray<i32> items(1);
  ASSERT_EQ(code.attempt(items.object(), 1, 0), Thrown::IndexOutOfRange);
  EXPECT_EQ(code.rangeOfThrow().site, first);
  ASSERT_EQ(code.attempt(items.object(), 0, 1), Thrown::IndexOutOfRange);
  EXPECT_EQ(code.rangeOfThrow().site, second);
}

TEST(NullChecks, BecomeFaultsThatKeepTheirSite) {
  Program p;
  Value object = p.parameter(Type::Ptr);
  p.newSite();
  Value next = p.load(Type::Ptr, p.field(object, 8));
  const u32 second = p.newSite();
  LoadedCode code(p.returning({p.load(Type::I32, p.field(next, 16))}));

  void* holder[2] = {};
  ASSERT_EQ(code.attempt(holder), Thrown::Fault);
  EXPECT_EQ(code.rangeOfThrow().site, second);
  EXPECT_EQ(code.rangeOfThrow().region, kNone);
}

TEST(NullChecks, FaultBetweenTheStoresThatSurroundThem) {
  Program p;
  Value log = p.parameter(Type::Ptr), object = p.parameter(Type::Ptr);
  p.store(Type::I32, {log, 0, 1}, p.int32(1));
  const u32 site = p.newSite();
  Value first = p.load(Type::I32, p.field(object, 8));
  p.newSite();
  p.store(Type::I32, {log, 4, 1}, p.int32(2));
  LoadedCode code(p.returning({p.add(p.load(Type::I32, p.field(object, 12)), first)}));

  i32 written[2] = {};
  ASSERT_EQ(code.attempt(written, nullptr), Thrown::Fault);
  EXPECT_EQ(code.rangeOfThrow().site, site);
  EXPECT_THAT(written, testing::ElementsAre(1, 0));
}

TEST(NullChecks, StayCallsInsideRegions) {
  Program p;
  Value object = p.parameter(Type::Ptr);
  const Local result = p.local(p.int32(0));
  const u32 region = p.protect([&] { p.set(result, p.load(Type::I32, p.field(object, 8))); }, [] {});
  LoadedCode code(p.returning({p.get(result)}));

  ASSERT_EQ(code.attempt(nullptr), Thrown::NullReference);
  EXPECT_EQ(code.rangeOfThrow().region, region);
}

TEST(NullChecks, OutliveAnUnusedLoad) {
  Program p;
  p.load(Type::I32, {.base = p.parameter(Type::Ptr), .flags = ir::kMayFault});
  LoadedCode code(p.returning());
  EXPECT_EQ(code.attempt(nullptr), Thrown::NullReference);
}

i64 readFilterFrame() {
  u8* callerFrame = *static_cast<u8**>(__builtin_frame_address(0));
  return **reinterpret_cast<i64**>(callerFrame + running->code().filterFrameOffset);
}

TEST(Filters, FindTheirFrameFromTheFramePointer) {
  Program p;
  const Local variable = p.local(p.parameter(Type::I64));
  p.function().filterFrameSlot = p.local(variable.address.base).address.base->imm;
  const LoadedCode code(p.returning({p.call(routine(readFilterFrame), Type::I64, {})}));
  EXPECT_EQ(run(code, 77), 77);
}

TEST(Calls, PassTheirTargetInR10) {
  Program p;
  Value target = p.parameter(Type::Ptr);
  const LoadedCode code(p.returning({p.emit(Op::CallMethod, Type::Ptr, {target, p.int32(1)})}));
  CallTarget callee;
  callee.code = reinterpret_cast<const void*>(returnR10);
  EXPECT_EQ(code.call<void*>(&callee), &callee);
}

// Each level has two ways on, whose returns LLVM would merge, and a signature that differs from the callee's.
TEST(Calls, InTailPositionTakeNoStack) {
  static CallTarget self;
  Program p;
  Value count = p.parameter(Type::I64), sum = p.parameter(Type::I64);
  auto recurse = [&](std::initializer_list<Value> operands) {
    Value call = p.emit(Op::CallMethod, Type::I64, operands);
    call->flags = ir::kTail;
    call->memory = Type::F64;
    p.ret(std::array{call, p.emit(Op::SecondResult, Type::F64, {call})});
  };
  Value target = p.symbol({SymbolKind::Global, &self, "self"});
  p.when(p.compare(Condition::Gt, count, p.int64(100)), [&] { recurse({target, p.add(count, -1), p.add(sum, 2)}); });
  p.when(p.compare(Condition::Gt, count, p.int64(0)), [&] { recurse({target, p.add(count, -1), sum, p.int32(0)}); });
  const LoadedCode code(p.returning({sum, p.floating(Type::F64, 1.5)}));
  self.code = code.start();

  struct Pair {
    i64 integer;
    double real;
  };
  const Pair result = code.call<Pair>(i64{10'000'100}, i64{0});
  EXPECT_EQ(result.integer, 20'000'000);
  EXPECT_EQ(result.real, 1.5);
}

TEST(Frames, BeginWithTheFramePointerAndAreNeverRealigned) {
  Program p;
  Value early = p.parameter(Type::I32), bytes = p.parameter(Type::I64);
  p.when(early, [&] { p.ret({}); });
  Value buffer = p.slotAddress(p.newSlot(20'000, 16));
  p.emit(Op::Fill, Type::Void, {buffer, p.int32(7), bytes});
  p.emit(Op::KeepAlive, Type::Void, {buffer});
  p.call(routine(readFilterFrame), Type::Void, {buffer});
  const LoadedCode code(p.returning());

  EXPECT_THAT(code.listing(), testing::StartsWith("0000  push rbp\n0001  mov rbp, rsp\n"));
  EXPECT_THAT(code.listing(), HasSubstr("sub rsp, 4096"));
  EXPECT_THAT(code.listing(), HasSubstr("fillMemory"));
  EXPECT_THAT(code.listing(), Not(HasSubstr("and rsp")));
}

// A switch of constants becomes a table of them, unless they are addresses.
TEST(Switches, NeedNoAbsoluteAddress) {
  static const char letters[8][8] = {};
  for (const bool yieldsSymbols : {false, true}) {
    Program p;
    Value index = p.parameter(Type::I32);
    const Local result = p.local(p.int64(0));
    ir::Block* after = p.newBlock();
    std::vector<ir::Block*> targets(std::size(letters));
    std::ranges::generate(targets, [&] { return p.newBlock(); });
    p.switchOn(index, targets);
    for (size_t value = 0; value < targets.size(); value++) {
      p.setBlock(targets[value]);
      Value address = p.convert(Op::Bitcast, Type::I64, p.symbol({SymbolKind::Global, letters[value], "letter"}));
      p.set(result, yieldsSymbols ? address : p.int64(value * value * 1001));
      p.jump(after);
    }
    p.setBlock(after);
    const LoadedCode code(p.returning({p.get(result)}));

    EXPECT_GT(code.code().bytes.size(), code.code().instructionBytes);
    for (i64 value = 0; value < 10; value++) {
      const i64 taken = std::min<i64>(value, 7);
      EXPECT_EQ(code.call<i64>(value), yieldsSymbols ? reinterpret_cast<i64>(letters[taken]) : taken * taken * 1001);
    }
  }
}

TEST(Optimizer, ReportsInvalidInputAndGoesOn) {
  Program broken;
  const ir::Function& function = broken.returning({broken.int32(1)});
  broken.function().results = {Type::F64};
  EXPECT_THAT(theOptimizer().compile(function, nullptr).failure, HasSubstr("invalid LLVM IR"));

  Program sound;
  EXPECT_EQ(LoadedCode(sound.returning({sound.int32(1)})).call<i32>(), 1);
}

TEST(Optimizer, CompilesOnSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads;
  for (i32 number = 0; number < 4; number++) {
    threads.emplace_back([number] {
      for (i32 round = 0; round < 10; round++) {
        Program p;
        Value argument = p.parameter(Type::I32);
        EXPECT_EQ(LoadedCode(p.returning({p.add(p.multiply(argument, number), round)})).call<i32>(7),
                  7 * number + round);
      }
    });
  }
}

}  // namespace
}  // namespace hearth::optimizer::test
