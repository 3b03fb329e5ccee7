// Each operation of compiler/ir/vector_ops.h, on each lane and size, against a scalar formula.
#include <cmath>
#include <cstring>

#include "backends/backend_test.h"
#include "compiler/ir/vector_ops.h"
#include "support/cpu_features.h"

namespace hearth {
namespace {

using ir::Lane;
using ir::VectorOp;

// Holds any lane exactly, including the sign of zero.
using Number = long double;
using Numbers = std::vector<Number>;
using Bytes = std::array<u8, 32>;

template <typename Visit>
auto withLaneType(Lane lane, Visit visit) {
  switch (lane) {
    case Lane::I8: return visit(i8{});
    case Lane::U8: return visit(u8{});
    case Lane::I16: return visit(i16{});
    case Lane::U16: return visit(u16{});
    case Lane::I32: return visit(i32{});
    case Lane::U32: return visit(u32{});
    case Lane::I64: return visit(i64{});
    case Lane::U64: return visit(u64{});
    case Lane::F32: return visit(float{});
    default: return visit(double{});
  }
}

// Integers wrap.
Bytes pack(Lane lane, const Numbers& numbers) {
  Bytes bytes{};
  withLaneType(lane, [&]<typename T>(T) {
    for (size_t index = 0; index < numbers.size(); index++) {
      const Number number = numbers[index];
      const T value = ir::isFloat(lane) ? static_cast<T>(number) : static_cast<T>(static_cast<__int128>(number));
      std::memcpy(&bytes[index * sizeof(T)], &value, sizeof(T));
    }
  });
  return bytes;
}

Numbers unpack(Lane lane, const Bytes& bytes, u32 count) {
  return withLaneType(lane, [&]<typename T>(T) {
    const auto values = std::bit_cast<std::array<T, 32 / sizeof(T)>>(bytes);
    return Numbers(values.begin(), values.begin() + count);
  });
}

Number fit(Lane lane, Number number) { return unpack(lane, pack(lane, {number}), 1)[0]; }
u64 wordOf(Number number) { return static_cast<u64>(static_cast<__int128>(number)); }
Number lowestOf(Lane lane) {
  return ir::isUnsigned(lane) ? 0 : -std::ldexp(1.0L, 8 * static_cast<int>(sizeOf(lane)) - 1);
}
Number highestOf(Lane lane) { return lowestOf(lane) + std::ldexp(1.0L, 8 * static_cast<int>(sizeOf(lane))) - 1; }
Number saturate(Lane lane, Number number) { return std::clamp(number, lowestOf(lane), highestOf(lane)); }

class VectorCheck {
 public:
  struct Inputs {
    Numbers a;
    Numbers b;
    i32 scalar;  // below `scalarLimit`
  };
  using Emit = std::function<Value(Builder&, Value a, Value b, Value scalar)>;
  using Expect = std::function<Number(const Inputs&, u32 lane)>;

  VectorCheck(BackendTest& test, Type type, Lane lane)
      : type(type), lane(lane), count(ir::laneCount(type, lane)), test_(test) {}

  Value emit(Builder& b, VectorOp op, Type result, std::initializer_list<Value> operands, u8 detail = 0) const {
    return b.emit(Op::Vector, result, operands, ir::VectorOperation{op, lane, detail}.encode());
  }

  // The result is read as lanes of `out`; a scalar as one of them.
  void check(const char* what, Lane in, Lane out, i32 scalarLimit, const Emit& build, const Expect& expect) const {
    u32 resultCount = 0;
    auto code = test_.compile<void, u8*, u8*, u8*, i32>([&](Builder& b, Values at) {
      Value result = build(b, b.load(type, {at[1]}), b.load(type, {at[2]}), at[3]);
      resultCount = ir::sizeOf(result->type) / sizeOf(out);
      return b.store(result->type, {at[0]}, result);
    });
    const Numbers pool = withLaneType(in, []<typename T>(T) {
      const auto values = samples<T>();
      return Numbers(values.begin(), values.end());
    });
    for (size_t round = 0; round < pool.size() * pool.size(); round++) {
      Inputs inputs{{}, {}, static_cast<i32>(round) % scalarLimit};
      for (size_t index = 0; index < ir::laneCount(type, in); index++) {
        inputs.a.push_back(pool[(round + index) % pool.size()]);
        inputs.b.push_back(pool[(round / pool.size() + 3 * index) % pool.size()]);
      }
      Bytes result{};
      code(result.data(), pack(in, inputs.a).data(), pack(in, inputs.b).data(), inputs.scalar);
      const Numbers actual = unpack(out, result, resultCount);
      for (u32 index = 0; index < resultCount; index++) {
        const Number expected = fit(out, expect(inputs, index));
        const bool isSame = actual[index] == expected && std::signbit(actual[index]) == std::signbit(expected);
        ASSERT_TRUE(isSame || (std::isnan(actual[index]) && std::isnan(expected)))
            << what << " on " << count << " lanes of type " << static_cast<int>(lane) << ", lane " << index
            << " of round " << round << ": " << actual[index] << " instead of " << expected;
      }
    }
  }

  void check(VectorOp op, u32 operands, Lane in, Lane out, const Expect& expect, u8 detail = 0) const {
    auto build = [&](Builder& b, Value x, Value y, Value) {
      return operands == 1 ? emit(b, op, type, {x}, detail) : emit(b, op, type, {x, y}, detail);
    };
    check(ir::describeVectorOp(ir::VectorOperation{op, lane, detail}.encode()).c_str(), in, out, 1, build, expect);
  }
  void unary(VectorOp op, const std::function<Number(Number)>& expect, u8 detail = 0) const {
    check(op, 1, lane, lane, [&](const Inputs& in, u32 i) { return expect(in.a[i]); }, detail);
  }
  void binary(VectorOp op, const std::function<Number(Number, Number)>& expect) const {
    check(op, 2, lane, lane, [&](const Inputs& in, u32 i) { return expect(in.a[i], in.b[i]); });
  }
  // Rounds once, in the precision of the lane.
  template <typename Operation>
  Number arithmetic(Operation operation, Number a, Number b) const {
    if (lane == Lane::F32) return operation(static_cast<float>(a), static_cast<float>(b));
    if (lane == Lane::F64) return operation(static_cast<double>(a), static_cast<double>(b));
    if constexpr (std::is_same_v<Operation, std::divides<>>) return 0;
    return fit(lane, operation(wordOf(a), wordOf(b)));
  }
  [[nodiscard]] Lane scalarLane() const { return sizeOf(lane) < 4 ? Lane::I32 : lane; }

  const Type type;
  const Lane lane;
  const u32 count;

 private:
  BackendTest& test_;
};

using Inputs = VectorCheck::Inputs;

void forEachVector(BackendTest& test, const std::function<void(const VectorCheck&)>& run) {
  for (const Type type : {Type::V128, Type::V256}) {
    if (type == Type::V256 && !cpuFeatures().avx2) continue;
    for (u8 lane = 0; lane <= static_cast<u8>(Lane::F64); lane++) run(VectorCheck(test, type, static_cast<Lane>(lane)));
  }
}

TEST_P(BackendTest, VectorArithmetic) {
  forEachVector(*this, [](const VectorCheck& v) {
    v.binary(VectorOp::Add, [&](Number a, Number b) { return v.arithmetic(std::plus(), a, b); });
    v.binary(VectorOp::Sub, [&](Number a, Number b) { return v.arithmetic(std::minus(), a, b); });
    v.binary(VectorOp::Mul, [&](Number a, Number b) { return v.arithmetic(std::multiplies(), a, b); });
    v.binary(VectorOp::Min, [](Number a, Number b) { return a < b ? a : b; });
    v.binary(VectorOp::Max, [](Number a, Number b) { return a > b ? a : b; });
    v.check(
        "Sum", v.lane, v.scalarLane(), 1,
        [&](Builder& b, Value x, Value, Value) { return v.emit(b, VectorOp::Sum, ir::scalarTypeOf(v.lane), {x}); },
        [&](const Inputs& in, u32) {
          Numbers sums = in.a;
          for (u32 pairs = v.count / 2; pairs > 0; pairs /= 2) {
            for (size_t i = 0; i < pairs; i++) sums[i] = v.arithmetic(std::plus(), sums[2 * i], sums[2 * i + 1]);
          }
          return sums[0];
        });
    if (ir::isFloat(v.lane)) return;
    v.binary(VectorOp::AddSaturate, [&](Number a, Number b) { return saturate(v.lane, a + b); });
    v.binary(VectorOp::SubSaturate, [&](Number a, Number b) { return saturate(v.lane, a - b); });
    if (!ir::isUnsigned(v.lane)) v.unary(VectorOp::Abs, [](Number a) { return std::abs(a); });
  });
}

TEST_P(BackendTest, VectorFloatOperations) {
  forEachVector(*this, [](const VectorCheck& v) {
    if (!ir::isFloat(v.lane)) return;
    using enum ir::Rounding;
    v.binary(VectorOp::Div, [&](Number a, Number b) { return v.arithmetic(std::divides(), a, b); });
    v.unary(VectorOp::Sqrt, [](Number a) { return std::sqrt(static_cast<double>(a)); });
    v.unary(VectorOp::Round, [](Number a) { return std::nearbyint(a); }, static_cast<u8>(NearestEven));
    v.unary(VectorOp::Round, [](Number a) { return std::floor(a); }, static_cast<u8>(Down));
    v.unary(VectorOp::Round, [](Number a) { return std::ceil(a); }, static_cast<u8>(Up));
    v.unary(VectorOp::Round, [](Number a) { return std::trunc(a); }, static_cast<u8>(TowardZero));
    if (!cpuFeatures().fma) return;
    v.check(
        "FusedMulAdd", v.lane, v.lane, 1,
        [&](Builder& b, Value x, Value y, Value) { return v.emit(b, VectorOp::FusedMulAdd, v.type, {x, x, y}); },
        [&](const Inputs& in, u32 i) {
          return v.arithmetic([](auto a, auto b) { return std::fma(a, a, b); }, in.a[i], in.b[i]);
        });
  });
}

TEST_P(BackendTest, VectorBitsAndShifts) {
  forEachVector(*this, [](const VectorCheck& v) {
    if (ir::isFloat(v.lane)) return;
    const auto width = static_cast<i32>(8 * sizeOf(v.lane));
    v.binary(VectorOp::And, [](Number a, Number b) { return wordOf(a) & wordOf(b); });
    v.binary(VectorOp::AndNot, [](Number a, Number b) { return wordOf(a) & ~wordOf(b); });
    v.binary(VectorOp::Or, [](Number a, Number b) { return wordOf(a) | wordOf(b); });
    v.binary(VectorOp::Xor, [](Number a, Number b) { return wordOf(a) ^ wordOf(b); });
    v.binary(VectorOp::ShiftLeftEach,
             [&](Number a, Number b) { return b >= 0 && b < width ? wordOf(a) << wordOf(b) : 0; });
    v.check(
        "ShiftLeft", v.lane, v.lane, width,
        [&](Builder& b, Value x, Value, Value count) { return v.emit(b, VectorOp::ShiftLeft, v.type, {x, count}); },
        [](const Inputs& in, u32 i) { return wordOf(in.a[i]) << in.scalar; });
    v.check(
        "ShiftRight", v.lane, v.lane, width,
        [&](Builder& b, Value x, Value, Value count) {
          return v.emit(b, VectorOp::ShiftRight, v.type,
                        {v.emit(b, VectorOp::ShiftRight, v.type, {x, count}), b.int32(1)});
        },
        [](const Inputs& in, u32 i) { return std::floor(std::ldexp(in.a[i], -in.scalar - 1)); });
  });
}

TEST_P(BackendTest, VectorComparisons) {
  forEachVector(*this, [](const VectorCheck& v) {
    const Lane mask = ir::signedLane(sizeOf(v.lane));
    v.check(VectorOp::Equal, 2, v.lane, mask, [](const Inputs& in, u32 i) { return in.a[i] == in.b[i] ? -1 : 0; });
    v.check(VectorOp::Greater, 2, v.lane, mask, [](const Inputs& in, u32 i) { return in.a[i] > in.b[i] ? -1 : 0; });
    v.check(VectorOp::GreaterOrEqual, 2, v.lane, mask,
            [](const Inputs& in, u32 i) { return in.a[i] >= in.b[i] ? -1 : 0; });
    v.check(
        "SignMask", mask, Lane::U32, 1,
        [&](Builder& b, Value x, Value, Value) { return v.emit(b, VectorOp::SignMask, Type::I32, {x}); },
        [&](const Inputs& in, u32) {
          u32 bits = 0;
          for (u32 i = 0; i < v.count; i++) bits |= (in.a[i] < 0 ? 1U : 0U) << i;
          return bits;
        });
  });
}

TEST_P(BackendTest, VectorLaneMovement) {
  forEachVector(*this, [](const VectorCheck& v) {
    const auto count = static_cast<i32>(v.count);
    auto extract = [&](Builder& b, Value vector, Value index) {
      return v.emit(b, VectorOp::Extract, ir::scalarTypeOf(v.lane), {vector, index});
    };
    v.check(
        "Extract", v.lane, v.scalarLane(), count,
        [&](Builder& b, Value x, Value, Value at) { return extract(b, x, at); },
        [](const Inputs& in, u32) { return in.a[in.scalar]; });
    v.check(
        "Insert", v.lane, v.lane, count,
        [&](Builder& b, Value x, Value y, Value at) {
          return v.emit(b, VectorOp::Insert, v.type, {x, at, extract(b, y, b.int32(1))});
        },
        [](const Inputs& in, u32 i) { return static_cast<i32>(i) == in.scalar ? in.b[1] : in.a[i]; });
    v.check(
        "Broadcast", v.lane, v.lane, count,
        [&](Builder& b, Value x, Value, Value at) {
          return v.emit(b, VectorOp::Broadcast, v.type, {extract(b, x, at)});
        },
        [](const Inputs& in, u32) { return in.a[in.scalar]; });
    v.check(
        "Build", v.lane, v.lane, 1,
        [&](Builder& b, Value x, Value, Value) {
          std::vector<Value> lanes;
          for (i32 index = count - 1; index >= 0; index--) lanes.push_back(extract(b, x, b.int32(index)));
          return b.emit(Op::Vector, v.type, lanes, ir::VectorOperation{VectorOp::Build, v.lane}.encode());
        },
        [&](const Inputs& in, u32 i) { return in.a[v.count - 1 - i]; });
    const Lane index = ir::unsignedLane(sizeOf(v.lane));
    v.check(VectorOp::Shuffle, 2, index, index,
            [&](const Inputs& in, u32 i) { return in.b[i] < v.count ? in.a[wordOf(in.b[i])] : 0; });
    if (v.type != Type::V256) return;
    v.check(
        "Half and Join", v.lane, v.lane, 1,
        [&](Builder& b, Value x, Value y, Value) {
          return v.emit(b, VectorOp::Join, v.type,
                        {v.emit(b, VectorOp::Half, Type::V128, {x}, 1), v.emit(b, VectorOp::Half, Type::V128, {y}, 0)});
        },
        [&](const Inputs& in, u32 i) { return i < v.count / 2 ? in.a[i + v.count / 2] : in.b[i - v.count / 2]; });
  });
}

TEST_P(BackendTest, VectorConversions) {
  forEachVector(*this, [](const VectorCheck& v) {
    const u32 size = sizeOf(v.lane);
    if (size > (ir::isFloat(v.lane) ? 4 : 1)) {
      v.check(VectorOp::Narrow, 2, v.lane, ir::resized(v.lane, size / 2),
              [&](const Inputs& in, u32 i) { return i < v.count ? in.a[i] : in.b[i - v.count]; });
    }
    for (u8 upper = 0; upper < 2 && size < 8; upper++) {
      auto expect = [&](const Inputs& in, u32 i) { return in.a[i + upper * v.count / 2]; };
      v.check(VectorOp::Widen, 1, v.lane, ir::resized(v.lane, size * 2), expect, upper);
    }
    if (size < 4 || ir::isFloat(v.lane)) return;
    const Lane floats = ir::floatLane(size);
    v.check(VectorOp::IntToFloat, 1, v.lane, floats, [](const Inputs& in, u32 i) { return in.a[i]; });
    v.check(VectorOp::FloatToInt, 1, floats, v.lane,
            [&](const Inputs& in, u32 i) { return std::isnan(in.a[i]) ? 0 : saturate(v.lane, in.a[i]); });
    v.check(VectorOp::FloatToIntNative, 1, floats, v.lane, [&](const Inputs& in, u32 i) {
      const Number whole = std::trunc(in.a[i]);
      if (saturate(v.lane, whole) == whole) return whole;
      return ir::isUnsigned(v.lane) ? highestOf(v.lane) : lowestOf(v.lane);
    });
  });
}

}  // namespace
}  // namespace hearth
