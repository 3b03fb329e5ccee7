#include "baseline/vector_routine.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "compiler/ir/vector_ops.h"
#include "support/error.h"

namespace hearth::baseline {
namespace {

using ir::Lane;
using ir::VectorOp;

struct Operands {
  void* result;
  const void* first;
  const void* second;
  u32 count;
  u32 bytes;
};

// Integers wrap.
template <typename T>
T sumOf(const T* lanes, u32 count) {
  if (count == 1) return lanes[0];
  using Wide = std::conditional_t<std::is_integral_v<T>, u64, T>;
  const auto lower = static_cast<Wide>(sumOf(lanes, count / 2));
  const auto upper = static_cast<Wide>(sumOf(lanes + count / 2, count / 2));
  return static_cast<T>(lower + upper);
}

template <typename Integer, typename Float>
Integer toInteger(Float value, bool saturates) {
  using Limits = std::numeric_limits<Integer>;
  const Float whole = std::trunc(value);
  const Float firstTooLarge = std::ldexp(Float{1}, Limits::digits);
  if (whole >= static_cast<Float>(Limits::min()) && whole < firstTooLarge) return static_cast<Integer>(whole);
  if (!saturates) return Limits::is_signed ? Limits::min() : Limits::max();
  if (std::isnan(value)) return 0;
  return value < 0 ? Limits::min() : Limits::max();
}

template <typename Result, typename Compute>
bool forEachLane(const Operands& operands, Compute compute) {
  auto* result = static_cast<Result*>(operands.result);
  for (u32 lane = 0; lane < operands.bytes / sizeof(Result); lane++) result[lane] = static_cast<Result>(compute(lane));
  return true;
}

template <typename T>
bool convert(VectorOp op, const Operands& operands) {
  using Float = std::conditional_t<sizeof(T) == 4, float, double>;
  if (op == VectorOp::IntToFloat) {
    return forEachLane<Float>(operands, [&](u32 i) { return static_cast<const T*>(operands.first)[i]; });
  }
  return forEachLane<T>(operands, [&](u32 i) {
    return toInteger<T>(static_cast<const Float*>(operands.first)[i], op == VectorOp::FloatToInt);
  });
}

template <typename T>
bool computeIntegers(VectorOp op, const Operands& operands) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto* a = static_cast<const T*>(operands.first);
  const auto* b = static_cast<const T*>(operands.second);
  const u32 lanes = operands.bytes / sizeof(T);
  auto each = [&](auto compute) { return forEachLane<T>(operands, compute); };
  auto saturate = [](__int128 exact) {
    return std::clamp<__int128>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  };

  switch (op) {
    case VectorOp::Shuffle:
      return each([&](u32 i) { return static_cast<Unsigned>(b[i]) < lanes ? a[static_cast<Unsigned>(b[i])] : 0; });
    case VectorOp::ShiftLeft: return each([&](u32 i) { return static_cast<u64>(a[i]) << operands.count; });
    case VectorOp::ShiftRight: return each([&](u32 i) { return a[i] >> operands.count; });
    case VectorOp::ShiftLeftEach:
      return each(
          [&](u32 i) { return static_cast<Unsigned>(b[i]) < 8 * sizeof(T) ? static_cast<u64>(a[i]) << b[i] : 0; });
    case VectorOp::Mul: return each([&](u32 i) { return static_cast<u64>(a[i]) * static_cast<u64>(b[i]); });
    case VectorOp::Div: return each([&](u32 i) { return a[i] / b[i]; });
    case VectorOp::AddSaturate: return each([&](u32 i) { return saturate(__int128{a[i]} + b[i]); });
    case VectorOp::SubSaturate: return each([&](u32 i) { return saturate(__int128{a[i]} - b[i]); });
    case VectorOp::Min: return each([&](u32 i) { return std::min(a[i], b[i]); });
    case VectorOp::Max: return each([&](u32 i) { return std::max(a[i], b[i]); });
    case VectorOp::Abs: return each([&](u32 i) { return a[i] > 0 ? static_cast<u64>(a[i]) : -static_cast<u64>(a[i]); });
    case VectorOp::Sum: *static_cast<T*>(operands.result) = sumOf(a, lanes); return true;
    case VectorOp::IntToFloat:
    case VectorOp::FloatToInt:
    case VectorOp::FloatToIntNative:
      if constexpr (sizeof(T) >= 4) return convert<T>(op, operands);
      return false;
    default: return false;
  }
}

template <typename T>
bool computeFloats(VectorOp op, const Operands& operands) {
  const auto* a = static_cast<const T*>(operands.first);
  const auto* b = static_cast<const T*>(operands.second);
  const u32 lanes = operands.bytes / sizeof(T);
  switch (op) {
    case VectorOp::Shuffle: return computeIntegers<std::conditional_t<sizeof(T) == 4, u32, u64>>(op, operands);
    case VectorOp::Sum: *static_cast<T*>(operands.result) = sumOf(a, lanes); return true;
    case VectorOp::Narrow: return forEachLane<float>(operands, [&](u32 i) { return i < lanes ? a[i] : b[i - lanes]; });
    default: return false;
  }
}

bool compute(VectorOp op, Lane lane, const Operands& operands) {
  switch (lane) {
    case Lane::I8: return computeIntegers<i8>(op, operands);
    case Lane::U8: return computeIntegers<u8>(op, operands);
    case Lane::I16: return computeIntegers<i16>(op, operands);
    case Lane::U16: return computeIntegers<u16>(op, operands);
    case Lane::I32: return computeIntegers<i32>(op, operands);
    case Lane::U32: return computeIntegers<u32>(op, operands);
    case Lane::I64: return computeIntegers<i64>(op, operands);
    case Lane::U64: return computeIntegers<u64>(op, operands);
    case Lane::F32: return computeFloats<float>(op, operands);
    case Lane::F64: return computeFloats<double>(op, operands);
  }
  return false;
}

}  // namespace

void computeVector(void* result, const void* first, const void* second, u32 count, i64 operation, u32 bytes) noexcept {
  const auto decoded = ir::VectorOperation::decode(operation);
  if (!compute(decoded.op, decoded.lane, {result, first, second, count, bytes})) {
    fatal("the baseline has no vector operation {}", ir::describeVectorOp(operation));
  }
}

}  // namespace hearth::baseline
