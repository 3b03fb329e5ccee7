#include <cmath>

#include "backends/backend_test.h"
#include "support/cpu_features.h"

namespace hearth {
namespace {

using Emit = std::function<Value(Builder&, Value, Value)>;
template <typename Result, typename Left, typename Right>
using Expect = std::type_identity_t<std::function<std::optional<Result>(Left, Right)>>;

// Runs an operation on all pairs of samples, and again with a constant on either side. `expect` gives nothing for
// operands that the operation does not accept.
template <typename Result, typename Left, typename Right = Left>
void checkBinary(BackendTest& test, const Emit& emit, const Expect<Result, Left, Right>& expect) {
  auto check = [&](Result (*code)(Left, Right), const std::vector<Left>& lefts, const std::vector<Right>& rights) {
    for (const Left a : lefts) {
      for (const Right b : rights) {
        if (const auto expected = expect(a, b)) {
          ASSERT_EQ(bitsUpToNaN(code(a, b)), bitsUpToNaN(*expected)) << a << ", " << b;
        }
      }
    }
  };
  check(test.compile<Result, Left, Right>([&](Builder& b, Values in) { return emit(b, in[0], in[1]); }),
        samples<Left>(), samples<Right>());
  for (const i64 number : {i64{0}, i64{-77}, i64{0x123456789A}}) {
    const auto left = static_cast<Left>(number);
    const auto right = static_cast<Right>(number);
    check(
        test.compile<Result, Left, Right>([&](Builder& b, Values in) { return emit(b, in[0], constantOf(b, right)); }),
        samples<Left>(), {right});
    check(test.compile<Result, Left, Right>([&](Builder& b, Values in) { return emit(b, constantOf(b, left), in[1]); }),
          {left}, samples<Right>());
  }
}

template <typename T, typename Right = T>
void checkOp(BackendTest& test, Op op, const Expect<T, T, Right>& expect) {
  SCOPED_TRACE(static_cast<int>(op));
  checkBinary<T, T, Right>(
      test, [&](Builder& b, Value left, Value right) { return b.emit(op, typeOf<T>(), {left, right}); }, expect);
}

template <typename Result, typename T>
void checkUnary(BackendTest& test, Op op, const std::type_identity_t<std::function<Result(T)>>& expect, i64 imm = 0) {
  auto code = test.compile<Result, T>([&](Builder& b, Values in) { return b.emit(op, typeOf<Result>(), in, imm); });
  for (const T value : samples<T>()) {
    EXPECT_EQ(bitsUpToNaN(code(value)), bitsUpToNaN(expect(value))) << "op " << static_cast<int>(op) << " of " << value;
  }
}

template <typename U, typename S = std::make_signed_t<U>>
void checkIntegers(BackendTest& test) {
  constexpr int kMask = 8 * sizeof(U) - 1;
  checkOp<U>(test, Op::Add, std::plus());
  checkOp<U>(test, Op::Sub, std::minus());
  checkOp<U>(test, Op::Mul, std::multiplies());
  checkOp<U>(test, Op::And, std::bit_and());
  checkOp<U>(test, Op::Or, std::bit_or());
  checkOp<U>(test, Op::Xor, std::bit_xor());
  auto divides = [](S a, S b) { return b != 0 && !(a == std::numeric_limits<S>::min() && b == -1); };
  checkOp<S>(test, Op::Div, [&](S a, S b) { return divides(a, b) ? std::optional(a / b) : std::nullopt; });
  checkOp<S>(test, Op::Rem, [&](S a, S b) { return divides(a, b) ? std::optional(a % b) : std::nullopt; });
  checkOp<U>(test, Op::DivU, [](U a, U b) { return b != 0 ? std::optional(a / b) : std::nullopt; });
  checkOp<U>(test, Op::RemU, [](U a, U b) { return b != 0 ? std::optional(a % b) : std::nullopt; });
  checkOp<U, i32>(test, Op::Shl, [](U a, i32 b) { return a << (b & kMask); });
  checkOp<S, i32>(test, Op::Shr, [](S a, i32 b) { return a >> (b & kMask); });
  checkOp<U, i32>(test, Op::ShrU, [](U a, i32 b) { return a >> (b & kMask); });
  checkOp<U, i32>(test, Op::RotateLeft, [](U a, i32 b) { return std::rotl(a, b & kMask); });
  checkUnary<U, U>(test, Op::Neg, [](U a) { return 0 - a; });
  checkUnary<U, U>(test, Op::ByteSwap, [](U a) { return __builtin_bswap64(a) >> (63 - kMask); });
  checkUnary<U, U>(test, Op::PopCount, [](U a) { return std::popcount(a); });
  if (cpuFeatures().lzcnt) checkUnary<U, U>(test, Op::LeadingZeros, [](U a) { return std::countl_zero(a); });
  if (cpuFeatures().bmi1) checkUnary<U, U>(test, Op::TrailingZeros, [](U a) { return std::countr_zero(a); });
}

TEST_P(BackendTest, ComputesWithInt32) { checkIntegers<u32>(*this); }

TEST_P(BackendTest, ComputesWithInt64) {
  checkIntegers<u64>(*this);
  checkOp<u64>(*this, Op::MulHighU, [](u64 a, u64 b) { return static_cast<u64>(__uint128_t{a} * b >> 64); });
}

template <typename F>
void checkFloats(BackendTest& test) {
  checkOp<F>(test, Op::Add, std::plus());
  checkOp<F>(test, Op::Sub, std::minus());
  checkOp<F>(test, Op::Mul, std::multiplies());
  checkOp<F>(test, Op::Div, std::divides());
  checkUnary<F, F>(test, Op::Neg, std::negate());
  checkUnary<F, F>(test, Op::Abs, [](F a) { return std::abs(a); });
  checkUnary<F, F>(test, Op::Sqrt, [](F a) { return std::sqrt(a); });
  using enum ir::Rounding;
  checkUnary<F, F>(test, Op::Round, [](F a) { return std::nearbyint(a); }, static_cast<i64>(NearestEven));
  checkUnary<F, F>(test, Op::Round, [](F a) { return std::floor(a); }, static_cast<i64>(Down));
  checkUnary<F, F>(test, Op::Round, [](F a) { return std::ceil(a); }, static_cast<i64>(Up));
  checkUnary<F, F>(test, Op::Round, [](F a) { return std::trunc(a); }, static_cast<i64>(TowardZero));

  auto separate = test.compile<F, F, F, F>(
      [](Builder& b, Values in) { return b.binary(Op::Add, b.binary(Op::Mul, in[0], in[1]), in[2]); });
  EXPECT_EQ(separate(F(0.1), 10, -1), 0);
  if (!cpuFeatures().fma) return;
  auto fused = test.compile<F, F, F, F>([](Builder& b, Values in) { return b.emit(Op::FusedMulAdd, typeOf<F>(), in); });
  EXPECT_EQ(fused(F(0.1), 10, -1), std::fma(F(0.1), F(10), F(-1)));
  EXPECT_NE(fused(F(0.1), 10, -1), 0);
}

TEST_P(BackendTest, ComputesWithFloats) {
  checkFloats<float>(*this);
  checkFloats<double>(*this);
}

// A test is compiled in three ways: as a value, as the condition of a select, and as that of a branch.
template <typename T>
void checkTest(BackendTest& test, const Emit& emit, const std::function<bool(T, T)>& holds) {
  checkBinary<i32, T>(test, emit, holds);
  auto selects = test.compile<i64, T, T>(
      [&](Builder& b, Values in) { return b.select(emit(b, in[0], in[1]), b.int64(-5), b.int64(1LL << 40)); });
  auto branches = test.compile<i32, T, T>([&](Builder& b, Values in) {
    ir::Block* then = b.newBlock();
    ir::Block* otherwise = b.newBlock();
    b.branch(emit(b, in[0], in[1]), then, otherwise);
    b.setBlock(then);
    b.ret({{b.int32(10)}});
    b.setBlock(otherwise);
    return b.int32(20);
  });
  for (const T a : samples<T>()) {
    for (const T b : samples<T>()) {
      ASSERT_EQ(selects(a, b), holds(a, b) ? -5 : 1LL << 40) << a << ", " << b;
      ASSERT_EQ(branches(a, b), holds(a, b) ? 10 : 20) << a << ", " << b;
    }
  }
}

template <typename T>
bool holds(Condition condition, T a, T b) {
  using Unsigned = std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 4, u32, u64>, T>;
  const auto x = static_cast<Unsigned>(a);
  const auto y = static_cast<Unsigned>(b);
  const bool answers[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b, !(x >= y), !(x > y), !(x <= y), !(x < y)};
  return answers[static_cast<u8>(condition)];
}

template <typename T>
void checkComparisons(BackendTest& test) {
  for (u8 index = 0; index <= static_cast<u8>(Condition::GeU); index++) {
    SCOPED_TRACE(static_cast<int>(index));
    const auto condition = static_cast<Condition>(index);
    auto emit = [&](Builder& b, Value left, Value right) {
      Value compare = b.emit(Op::Compare, Type::I32, {left, right});
      compare->condition = condition;
      return compare;
    };
    checkTest<T>(test, emit, [&](T a, T b) { return holds(condition, a, b); });
  }
}

TEST_P(BackendTest, ComparesIntegers) {
  checkComparisons<i32>(*this);
  checkComparisons<i64>(*this);
}

TEST_P(BackendTest, ComparesFloatsAndNaN) {
  checkComparisons<float>(*this);
  checkComparisons<double>(*this);
}

template <typename T>
void checkOverflows(BackendTest& test) {
  using enum ir::Overflow;
  auto emit = [](ir::Overflow forSigned, ir::Overflow forUnsigned) {
    const auto kind = static_cast<i64>(std::is_signed_v<T> ? forSigned : forUnsigned);
    return
        [kind](Builder& b, Value left, Value right) { return b.emit(Op::Overflows, Type::I32, {left, right}, kind); };
  };
  checkTest<T>(test, emit(Add, AddU), [](T a, T b) { return __builtin_add_overflow(a, b, &a); });
  checkTest<T>(test, emit(Sub, SubU), [](T a, T b) { return __builtin_sub_overflow(a, b, &a); });
  checkTest<T>(test, emit(Mul, MulU), [](T a, T b) { return __builtin_mul_overflow(a, b, &a); });
}

TEST_P(BackendTest, DetectsOverflow) {
  checkOverflows<i32>(*this);
  checkOverflows<u32>(*this);
  checkOverflows<i64>(*this);
  checkOverflows<u64>(*this);
}

template <typename Integer, typename Float>
void checkConversions(BackendTest& test) {
  using Limits = std::numeric_limits<Integer>;
  checkUnary<Float, Integer>(test, Limits::is_signed ? Op::IntToFloat : Op::UIntToFloat,
                             [](Integer a) { return static_cast<Float>(a); });
  checkUnary<Integer, Float>(test, Limits::is_signed ? Op::FloatToInt : Op::FloatToUInt, [](Float a) {
    return std::isnan(a) ? 0 : static_cast<Integer>(std::clamp<long double>(a, Limits::min(), Limits::max()));
  });
}

TEST_P(BackendTest, ConvertsFloatsWithSaturationAndOneRounding) {
  checkConversions<i32, float>(*this);
  checkConversions<u32, float>(*this);
  checkConversions<i64, float>(*this);
  checkConversions<u64, float>(*this);
  checkConversions<i32, double>(*this);
  checkConversions<u32, double>(*this);
  checkConversions<i64, double>(*this);
  checkConversions<u64, double>(*this);
  checkUnary<double, float>(*this, Op::FloatResize, [](float a) { return a; });
  checkUnary<float, double>(*this, Op::FloatResize, [](double a) { return static_cast<float>(a); });
}

TEST_P(BackendTest, ResizesAndReinterprets) {
  checkUnary<i64, i32>(*this, Op::SignExtend, [](i32 a) { return a; });
  checkUnary<u64, u32>(*this, Op::ZeroExtend, [](u32 a) { return a; });
  checkUnary<u32, u64>(*this, Op::Truncate, [](u64 a) { return static_cast<u32>(a); });
  checkUnary<u32, float>(*this, Op::Bitcast, std::bit_cast<u32, float>);
  checkUnary<float, u32>(*this, Op::Bitcast, std::bit_cast<float, u32>);
  checkUnary<u64, double>(*this, Op::Bitcast, std::bit_cast<u64, double>);
  checkUnary<double, u64>(*this, Op::Bitcast, std::bit_cast<double, u64>);

  auto narrowed = [&](Type small) {
    return compile<i32, i32>([&](Builder& b, Values in) { return b.narrow(small, in[0]); })(0x1234ABCD);
  };
  EXPECT_EQ(narrowed(Type::I8), -0x33);
  EXPECT_EQ(narrowed(Type::U8), 0xCD);
  EXPECT_EQ(narrowed(Type::I16), -0x5433);
  EXPECT_EQ(narrowed(Type::U16), 0xABCD);
}

TEST_P(BackendTest, IgnoresTheUpperHalfOfAnInt32Argument) {
  compile<i64, i32>([](Builder& b, Values in) { return b.convert(Op::ZeroExtend, Type::I64, in[0]); });
  EXPECT_EQ((entryOf<i64, i64>(latest())(0x7700000005)), 5);
  compile<double, i32>([](Builder& b, Values in) { return b.convert(Op::UIntToFloat, Type::F64, in[0]); });
  EXPECT_EQ((entryOf<double, i64>(latest())(0x7700000005)), 5.0);
}

}  // namespace
}  // namespace hearth
