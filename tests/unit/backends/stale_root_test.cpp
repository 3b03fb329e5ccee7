// What a conservative scan finds in a baseline frame.
#include "backends/backend_test.h"
#include "baseline/baseline.h"

namespace hearth {
namespace {

constexpr uintptr_t kReference = 0x5A5A00001230;

// Counts the words of the caller's frame that hold the reference.
i32 countInCaller() noexcept {
  const auto* frame = static_cast<const uintptr_t*>(__builtin_frame_address(0));
  return static_cast<i32>(std::count(frame + 2, reinterpret_cast<const uintptr_t*>(frame[0]), kReference));
}

[[gnu::noinline]] void soilStack() {
  volatile uintptr_t words[1024];
  for (volatile uintptr_t& word : words) word = kReference;
}

class BaselineFrameTest : public BackendTest {
 protected:
  static Value count(Builder& b) { return b.call(HEARTH_ROUTINE(countInCaller), Type::I32, {}); }

  static void continueInNewBlock(Builder& b) {
    ir::Block* next = b.newBlock();
    b.jump(next);
    b.setBlock(next);
  }
};

TEST_P(BaselineFrameTest, StartsOutClean) {
  for (const u32 size : {8U, 100U, 1000U}) {
    auto code = compile<i32>([&](Builder& b, Values) {
      b.store(Type::U8, {b.slotAddress(b.newSlot(size, 8))}, b.int32(0x30));
      return count(b);
    });
    soilStack();
    EXPECT_EQ(code(), 0) << size;
  }
}

TEST_P(BaselineFrameTest, HoldsAReferenceUntilItsLastUseOnly) {
  for (const bool crossesBlocks : {false, true}) {
    auto code = compile<i32, void*>([&](Builder& b, Values in) {
      if (crossesBlocks) continueInNewBlock(b);
      Value before = b.binary(Op::Mul, count(b), b.int32(10));
      b.store(Type::I32, {b.slotAddress(b.newSlot(4, 4))}, before);
      b.emit(Op::KeepAlive, Type::Void, {in[0]});
      Value after = count(b);
      return b.binary(Op::Add, after, b.load(Type::I32, {b.slotAddress(0)}));
    });
    EXPECT_EQ(code(reinterpret_cast<void*>(kReference)), 10) << crossesBlocks;
  }
}

TEST_P(BaselineFrameTest, ForgetsStackArguments) {
  auto code = compile<i32, void*>([](Builder& b, Values in) {
    Value during = b.call(HEARTH_ROUTINE(countInCaller), Type::I32, std::vector(8, in[0]));
    return b.binary(Op::Add, b.binary(Op::Mul, during, b.int32(10)), count(b));
  });
  EXPECT_EQ(code(reinterpret_cast<void*>(kReference)), 20);
}

INSTANTIATE_TEST_SUITE_P(, BaselineFrameTest, testing::Values(Backend{"Baseline", baseline::compile}));

}  // namespace
}  // namespace hearth
