// Stands in for a collector that stops the thread at every instruction: the processor single-steps, and the array is
// overwritten as soon as no register and no word of the frame points into it.
#include <gtest/gtest.h>
#include <ucontext.h>

#include <csignal>
#include <numeric>

#include "optimizer/program.h"

extern "C" void returnNothing();
// Returns `*slot`, and leaves no other copy in a register.
extern "C" void* loadPointer(void** slot);
// Calls `code(argument)` with the trap flag set.
extern "C" hearth::i64 callStepping(const void* code, hearth::i32 argument);
asm(R"(
  .intel_syntax noprefix
loadPointer:
  mov rax, [rdi]
  ret
returnNothing:
  .irp register, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d
  xor \register, \register
  .endr
  ret
callStepping:
  .irp register, rbx, r12, r13, r14, r15
  push \register
  xor \register, \register
  .endr
  push rdi
  push rsi
  call returnNothing
  pop rdi
  pop rax
  pushfq
  or qword ptr [rsp], 0x100
  popfq
  call rax
  pushfq
  and qword ptr [rsp], ~0x100
  popfq
  .irp register, r15, r14, r13, r12, rbx
  pop \register
  .endr
  ret
  .att_syntax
)");

namespace hearth::optimizer::test {
namespace {

constexpr i32 kLength = 126;
constexpr i32 kBias = 1'000'000;

struct Watch {
  const LoadedCode* code;
  void* object;
  std::span<i64> items;
  bool wasHeld;
} watch;

void collectUnlessHeld(int /*signal*/, siginfo_t* /*information*/, void* context) {
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (!watch.code->contains(reinterpret_cast<const u8*>(registers[REG_RIP]))) return;
  auto pointsInside = [](greg_t word) {
    return word >= reinterpret_cast<greg_t>(watch.object) && word <= reinterpret_cast<greg_t>(&watch.items.back() + 1);
  };
  // Before the prologue and after the epilogue, rbp is the caller's.
  const auto* top = reinterpret_cast<const greg_t*>(registers[REG_RSP]);
  const auto* frame = reinterpret_cast<const greg_t*>(registers[REG_RBP]);
  const bool hasFrame = watch.code->start() + 4 <= reinterpret_cast<const u8*>(registers[REG_RIP]);
  const bool isHeld =
      std::any_of(registers, registers + REG_RIP, pointsInside) || (hasFrame && std::any_of(top, frame, pointsInside));
  if (watch.wasHeld && !isHeld) std::ranges::fill(watch.items, -1);
  watch.wasHeld |= isHeld;
}

class BasePointers : public testing::Test {
 protected:
  BasePointers() : argument(p.parameter(Type::I32)), sum(p.local(p.int64(0))) {}

  Value fetchArray() {
    return p.call(routine(loadPointer), Type::Ptr, {p.symbol({SymbolKind::Global, &watch.object, "array"})});
  }
  void clobberRegisters() { p.call(routine(returnNothing), Type::Void, {}); }

  // As `Unsafe.Add` gives it, with no check that would keep the array for its length.
  Value itemAt(Value array, Value index) {
    return p.offset(array, p.add(p.multiply(p.convert(Op::SignExtend, Type::I64, index), 8), 16));
  }

  i64 run(i32 value) {
    const LoadedCode code(p.returning({p.get(sum)}));
    FakeArray<i64> array(kLength);
    std::iota(array.items().begin(), array.items().end(), 0);
    watch = {&code, array.object(), array.items(), false};

    struct sigaction action = {};
    struct sigaction previous = {};
    action.sa_sigaction = collectUnlessHeld;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, &previous);
    const i64 result = callStepping(code.start(), value);
    sigaction(SIGTRAP, &previous, nullptr);
    EXPECT_TRUE(watch.wasHeld);
    return result;
  }

  Program p;
  Value argument;
  Local sum;
};

TEST_F(BasePointers, TheWatchNoticesAnArrayThatIsReallyLost) {
  Value hidden = p.binary(Op::Xor, p.convert(Op::Bitcast, Type::I64, fetchArray()), p.int64(-1));
  const ir::Address slot = {.base = p.local(hidden).address.base, .flags = ir::kVolatile};
  p.store(Type::I64, slot, hidden);
  clobberRegisters();
  Value array = p.convert(Op::Bitcast, Type::Ptr, p.binary(Op::Xor, p.load(Type::I64, slot), p.int64(-1)));
  p.set(sum, p.load(Type::I64, {itemAt(array, argument)}));
  EXPECT_EQ(run(5), -1);
}

TEST_F(BasePointers, SurviveABiasedIndex) {
  Value array = fetchArray();
  p.loop({p.int32(kBias), Condition::Lt, [&] { return argument; }, 5}, [&](Value i) {
    clobberRegisters();
    p.increase(sum, p.read(Type::I64, array, p.add(i, -kBias)));
  });
  EXPECT_EQ(run(kBias + kLength), 125 * 26 / 2);
}

TEST_F(BasePointers, SurviveABiasThatIsHoistedOutOfTheLoop) {
  Value array = fetchArray();
  Value bias = p.multiply(p.convert(Op::SignExtend, Type::I64, argument), -8);
  p.loop(p.int32(kBias), p.add(argument, kLength), [&](Value i) {
    clobberRegisters();
    p.increase(sum, p.load(Type::I64, {p.offset(itemAt(array, i), bias)}));
  });
  EXPECT_EQ(run(kBias), 125 * 126 / 2);
}

TEST_F(BasePointers, SurviveAVectorizedLoop) {
  Value array = fetchArray();
  p.loop(p.int32(kBias), argument,
         [&](Value i) { p.increase(sum, p.load(Type::I64, {itemAt(array, p.add(i, -kBias))})); });
  EXPECT_EQ(run(kBias + kLength), 125 * 126 / 2);
}

TEST_F(BasePointers, SurviveADescendingLoop) {
  Value array = fetchArray();
  p.loop({argument, Condition::Ge, [&] { return p.int32(0); }, -25}, [&](Value i) {
    clobberRegisters();
    p.increase(sum, p.read(Type::I64, array, i));
  });
  EXPECT_EQ(run(kLength - 1), 125 * 6 / 2);
}

TEST_F(BasePointers, SurviveAPointerThatAdvances) {
  const Local rest = p.local(itemAt(fetchArray(), p.int32(6)));
  p.loop(p.int32(0), argument, [&](Value /*i*/) {
    clobberRegisters();
    p.increase(sum, p.load(Type::I64, {p.get(rest), 19 * 8}));
    p.set(rest, p.offset(p.get(rest), p.int64(20 * 8)));
  });
  EXPECT_EQ(run(6), 25 + 45 + 65 + 85 + 105 + 125);
}

TEST_F(BasePointers, SurviveAnAddressThatIsSummedOutsideALoop) {
  Value array = fetchArray();
  Value bytes = p.multiply(p.add(p.convert(Op::SignExtend, Type::I64, argument), -kBias), 24);
  p.set(sum, p.load(Type::I64, {p.offset(array, bytes, ir::kInBounds), 16}));
  EXPECT_EQ(run(kBias + 10), 30);
}

TEST_F(BasePointers, SurviveAChoiceBetweenBiasedPointers) {
  const Local biased = p.local(itemAt(fetchArray(), p.int32(-kBias)));
  p.when(p.compare(Condition::Eq, argument, p.int32(0)), [&] { p.set(biased, itemAt(fetchArray(), p.int32(kBias))); });
  clobberRegisters();
  p.set(sum, p.load(Type::I64, {itemAt(p.get(biased), argument), -16}));
  EXPECT_EQ(run(kBias + 10), 10);
}

}  // namespace
}  // namespace hearth::optimizer::test
