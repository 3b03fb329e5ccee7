// Calls, branches, checks and landing pads.
#include "backends/backend_test.h"
#include "support/error.h"

namespace hearth {
namespace {

std::vector<double> received;

void receive(i64 a, double b, i32 c, float d, i64 e, i64 f, i64 g, i64 h, double i, i32 j, i64 k, i64 l) noexcept {
  auto real = [](i64 number) { return static_cast<double>(number); };
  received = {real(a), b, real(c), d, real(e), real(f), real(g), real(h), i, real(j), real(k), real(l)};
}

TEST_P(BackendTest, PassesManyArgumentsInAnotherOrder) {
  auto code = compile<void, i64, double, i32, float, i64, i64, i64, i64, double, i32, i64, i64>([](Builder& b,
                                                                                                   Values in) {
    return b.call(HEARTH_ROUTINE(receive), Type::Void,
                  {in[4], in[8], in[9], in[3], in[5], in[0], in[11], in[11], in[1], in[2], b.int64(1LL << 40), in[6]});
  });
  code(0, 1, 2, 3, 4, 5, 6, 7, 8, -9, 10, 11);
  EXPECT_EQ(received, (std::vector<double>{4, 8, -9, 3, 5, 0, 11, 11, 1, 2, 0x1p40, 6}));
}

// What a call gives in two registers, returned the other way round.
template <typename First, typename Second>
void checkTwoResults(BackendTest& test) {
  struct Given {
    First first;
    Second second;
  };
  struct Swapped {
    Second first;
    First second;
  };
  Given (*give)() = [] { return Given{11, 22}; };
  const auto& code = test.install({Type::Ptr}, {typeOf<Second>(), typeOf<First>()}, [](Builder& b, Values in) {
    Value call = b.emit(Op::CallAddress, typeOf<First>(), in);
    call->memory = typeOf<Second>();
    b.ret({{b.emit(Op::SecondResult, typeOf<Second>(), {call}), call}});
  });
  const Swapped result = BackendTest::entryOf<Swapped, Given (*)()>(code)(give);
  EXPECT_EQ(result.first, 22);
  EXPECT_EQ(result.second, 11);
}

TEST_P(BackendTest, TakesAndGivesTwoResults) {
  checkTwoResults<i64, i64>(*this);
  checkTwoResults<double, double>(*this);
  checkTwoResults<i64, double>(*this);
  checkTwoResults<double, i32>(*this);
}

[[gnu::naked]] void returnTargetPlusArgument() { asm("lea (%r10, %rdi), %rax; ret"); }

TEST_P(BackendTest, PassesTheCallTargetInR10) {
  auto* const target = &returnTargetPlusArgument;
  auto code = compile<i64, i64, const void*>(
      [](Builder& b, Values in) { return b.emit(Op::CallMethod, Type::I64, {in[1], in[0]}); });
  EXPECT_EQ(code(5, &target), reinterpret_cast<i64>(&target) + 5);
}

TEST_P(BackendTest, MakesTailCallsInConstantStack) {
  for (const Op op : {Op::CallMethod, Op::CallAddress}) {
    auto code = compile<i64, const void*, i64, i64>([&](Builder& b, Values in) {
      ir::Block* done = b.newBlock();
      ir::Block* more = b.newBlock();
      b.branch(b.compare(Condition::Eq, in[1], b.int64(0)), done, more);
      b.setBlock(done);
      b.ret({{in[2]}});
      b.setBlock(more);
      Value call =
          b.emit(op, Type::I64, {in[0], in[0], b.binary(Op::Sub, in[1], b.int64(1)), b.binary(Op::Add, in[1], in[2])});
      call->flags = ir::kTail;
      return call;
    });
    const void* target = op == Op::CallMethod ? static_cast<const void*>(&code) : latest().address;
    EXPECT_EQ(code(target, 10'000'000, 0), 50'000'005'000'000);
  }
}

const void* frameOfCallee() noexcept { return __builtin_frame_address(0); }

TEST_P(BackendTest, MakesTailCallsToRoutines) {
  auto direct = &frameOfCallee;
  asm("" : "+r"(direct));
  auto code = compile<const void*>(
      [](Builder& b, Values) { return b.call(HEARTH_ROUTINE(frameOfCallee), Type::Ptr, {}, ir::kTail); });
  EXPECT_EQ(code(), direct());
}

TEST_P(BackendTest, Switches) {
  for (const i32 cases : {0, 1, 40}) {
    auto code = compile<i32, i32, i32>([&](Builder& b, Values in) {
      std::vector<ir::Block*> targets;
      for (i32 index = 0; index <= cases; index++) targets.push_back(b.newBlock());
      b.switchOn(in[0], targets);
      for (i32 index = 0; index < cases; index++) {
        targets[index]->cold = index % 3 == 0;
        b.setBlock(targets[index]);
        b.ret({{b.binary(index % 2 == 0 ? Op::Mul : Op::Sub, in[1], b.int32(index))}});
      }
      b.setBlock(targets.back());
      return b.int32(-1);
    });
    for (i32 index = 0; index < cases; index++) EXPECT_EQ(code(index, 100), index % 2 == 0 ? 100 * index : 100 - index);
    for (const i32 outside : {cases, -1, INT32_MIN, INT32_MAX}) EXPECT_EQ(code(outside, 100), -1);
  }
}

TEST_P(BackendTest, NamesTheSiteOfTheCheckOrAccessThatFails) {
  auto code = compile<i32, i32*, i32, i64, i32*, i32*>([](Builder& b, Values in) {
    const Routine thrower = HEARTH_THROWING_ROUTINE(failCheck);
    beginSite(b);
    b.check(Op::NullCheck, {in[0]}, thrower);
    beginSite(b);
    b.check(Op::BoundsCheck, {in[1], b.load(Type::I32, {in[0]})}, thrower);
    beginSite(b);
    b.check(Op::BoundsCheck, {b.int64(2), in[2]}, thrower);
    beginSite(b);
    b.check(Op::ThrowIf, {b.compare(Condition::Eq, in[1], b.int32(3))}, thrower);
    beginSite(b);
    b.load(Type::I32, {.base = in[3], .offset = 4, .flags = ir::kMayFault});
    beginSite(b);
    b.store(Type::I32, {.base = in[4], .flags = ir::kMayFault}, b.int32(5));
    return in[1];
  });
  i32 cells[] = {5, 5};
  auto failingSite = [&](i32* length, i32 index, i64 count, i32* loaded, i32* stored) {
    const u8* failure = failureOf([&] { EXPECT_EQ(code(length, index, count, loaded, stored), index); });
    return failure == nullptr ? kNone : latest().code.sites.at(latest().rangeAt(failure).site).ilOffset;
  };
  EXPECT_EQ(failingSite(cells, 4, 3, cells, cells), kNone);
  EXPECT_EQ(failingSite(nullptr, 4, 3, cells, cells), 0U);
  EXPECT_EQ(failingSite(cells, 5, 3, cells, cells), 1U);
  EXPECT_EQ(failingSite(cells, -1, 3, cells, cells), 1U);
  EXPECT_EQ(failingSite(cells, 4, 2, cells, cells), 2U);
  EXPECT_EQ(failingSite(cells, 3, 3, cells, cells), 3U);
  EXPECT_EQ(failingSite(cells, 4, 3, nullptr, cells), 4U);
  EXPECT_EQ(failingSite(cells, 4, 3, cells, nullptr), 5U);
}

const BackendTest::Installed* catcher = nullptr;
u32 throwingRegion = kNone;

extern "C" [[gnu::used]] const u8* findTestLanding(const u8* returnAddress) {
  const CodeRange& range = catcher->rangeAt(returnAddress - 1);
  HEARTH_CHECK(range.landing != kNone);
  throwingRegion = range.region;
  return catcher->address + range.landing;
}

// Enters the caller's landing pad as the unwinder would, with nothing left in the callee-saved registers.
[[gnu::naked]] void throwToCaller() noexcept {
  asm(R"(pop %rdi
         call findTestLanding
         .irp reg, rbx, r12, r13, r14, r15
           mov $-1, %\reg
         .endr
         jmp *%rax)");
}

// Gives what `code(first, second)` gives, plus the sum of the callee-saved registers, which are 1000 each before.
[[gnu::naked]] i64 callWithMarkedRegisters(i64 /*first*/, i64 /*second*/, const void* /*code*/) {
  asm(R"(.irp reg, rbx, r12, r13, r14, r15
           push %\reg
           mov $1000, %\reg
         .endr
         call *%rdx
         .irp reg, r15, r14, r13, r12, rbx
           add %\reg, %rax
           pop %\reg
         .endr
         ret)");
}

TEST_P(BackendTest, LandsWithValuesSlotsAndSavedRegisters) {
  compile<i64, i64, i64>([](Builder& b, Values in) {
    const Routine thrower = HEARTH_THROWING_ROUTINE(throwToCaller);
    beginSite(b);
    const ir::Address progress{b.slotAddress(b.newSlot(8, 8))};
    Value early = b.binary(Op::Mul, in[1], b.int64(3));
    ir::Block* body = b.newBlock();
    ir::Block* landing = b.newBlock();
    ir::Block* after = b.newBlock();
    body->region = 1;
    b.function().regions = {{.kind = RegionKind::Catch}, {.kind = RegionKind::Cleanup, .parent = 0}};
    b.function().landings = {nullptr, landing};
    b.jump(body);

    b.setBlock(body);
    b.store(Type::I64, progress, b.int64(100));
    b.check(Op::ThrowIf, {b.compare(Condition::Eq, in[0], b.int64(1))}, thrower);
    b.store(Type::I64, progress, b.int64(200));
    b.check(Op::BoundsCheck, {in[0], b.int64(2)}, thrower);
    b.jump(after);

    b.setBlock(landing);
    b.ret({{b.binary(Op::Add, early, b.load(Type::I64, progress))}});
    b.setBlock(after);
    return in[1];
  });
  catcher = &latest();
  EXPECT_EQ(callWithMarkedRegisters(0, 7, catcher->address), 5007);
  EXPECT_EQ(callWithMarkedRegisters(1, 7, catcher->address), 5121);
  EXPECT_EQ(callWithMarkedRegisters(2, 7, catcher->address), 5221);
  EXPECT_EQ(catcher->code.regions.at(throwingRegion).parent, 0U);
}

const CompiledCode* filtered = nullptr;

i64 readFilterFrameOfCaller() {
  const auto* callerFrame = *static_cast<const u8* const*>(__builtin_frame_address(0));
  return *reinterpret_cast<const i64*>(callerFrame + filtered->filterFrameOffset);
}

TEST_P(BackendTest, LocatesTheFilterFrameSlot) {
  auto code = compile<i64, i64, i64 (*)()>([](Builder& b, Values in) {
    b.function().filterFrameSlot = b.newSlot(8, 8);
    b.store(Type::I64, {b.slotAddress(b.function().filterFrameSlot)}, in[0]);
    return b.emit(Op::CallAddress, Type::I64, {in[1]});
  });
  filtered = &latest().code;
  EXPECT_EQ(code(0xF117E4, readFilterFrameOfCaller), 0xF117E4);
}

}  // namespace
}  // namespace hearth
