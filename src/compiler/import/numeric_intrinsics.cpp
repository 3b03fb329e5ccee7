// Arithmetic that the processor has instructions for.
#include <cmath>
#include <limits>

#include "compiler/import/intrinsics.h"
#include "support/cpu_features.h"
#include "types/method_desc.h"

namespace hearth {
namespace {

using ir::Op;
using ir::Rounding;
using ir::Type;
using ir::Value;
using Result = std::optional<Operand>;

Operand apply(const IntrinsicCall& call, Op op, i64 imm = 0) {
  Value value = call.value(0);
  return Operand::number(call.emitter.emit(op, value->type, {value}, imm));
}

// As the processor converts: what does not fit gives the smallest signed integer, or all ones.
Result convertNatively(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const MethodTable* target = call.typeArgument().asMethodTable();
  const Shape shape = call.result();
  if (target == nullptr || !target->isPrimitive() || ir::isFloat(shape.memory)) return std::nullopt;
  const ElementType element = target->elementType();
  const bool isUnsigned = element == ElementType::U4 || element == ElementType::U8 || element == ElementType::U;
  const Type type = ir::widened(shape.memory);
  const int bits = static_cast<int>(ir::sizeOf(type) * 8);
  Value value = call.value(0);
  Value fits =
      isUnsigned ? emitter.compare(ir::Condition::Gt, value, emitter.floating(value->type, -1))
                 : emitter.compare(ir::Condition::Lt, value, emitter.floating(value->type, std::ldexp(1.0, bits - 1)));
  Value misfit = emitter.constant(type, isUnsigned ? -1 : static_cast<i64>(u64{1} << (bits - 1)));
  Value converted = emitter.convert(isUnsigned ? Op::FloatToUInt : Op::FloatToInt, type, value);
  return emitter.coerce(shape, Operand::number(emitter.select(fits, converted, misfit)));
}

Result expandUnaryFloat(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const std::string_view name = call.name;
  if (name == "Abs") return apply(call, Op::Abs);
  if (name == "Sqrt") return apply(call, Op::Sqrt);
  if (name == "ConvertToIntegerNative") return convertNatively(call);
  if (name == "ReciprocalEstimate" || name == "ReciprocalSqrtEstimate") {
    Value divisor = name == "ReciprocalEstimate" ? call.value(0) : apply(call, Op::Sqrt).value();
    return Operand::number(emitter.binary(Op::Div, emitter.floating(divisor->type, 1), divisor));
  }
  if (!cpuFeatures().sse41) return std::nullopt;
  if (name == "Round") return apply(call, Op::Round, static_cast<i64>(Rounding::NearestEven));
  if (name == "Floor") return apply(call, Op::Round, static_cast<i64>(Rounding::Down));
  if (name == "Ceiling") return apply(call, Op::Round, static_cast<i64>(Rounding::Up));
  if (name == "Truncate") return apply(call, Op::Round, static_cast<i64>(Rounding::TowardZero));
  return std::nullopt;
}

Result multiplyAdd(const IntrinsicCall& call) {
  Emitter& emitter = call.emitter;
  const bool isEstimate = call.name == "MultiplyAddEstimate";
  if (!isEstimate && call.name != "FusedMultiplyAdd") return std::nullopt;
  Value first = call.value(0);
  if (cpuFeatures().fma) {
    return Operand::number(emitter.emit(Op::FusedMulAdd, first->type, {first, call.value(1), call.value(2)}));
  }
  if (!isEstimate) return std::nullopt;
  return Operand::number(emitter.binary(Op::Add, emitter.binary(Op::Mul, first, call.value(1)), call.value(2)));
}

// The IL's results, NaNs and zeros included, without its branches, which real data makes hard to predict.
Operand chooseFloat(const IntrinsicCall& call, bool isMax) {
  Emitter& emitter = call.emitter;
  Value a = call.value(0);
  Value b = call.value(1);
  Value chosen = emitter.select(emitter.compare(isMax ? ir::Condition::Gt : ir::Condition::Lt, a, b), a, b);
  const Type bits = a->type == Type::F32 ? Type::I32 : Type::I64;
  Value ofEqual = emitter.binary(isMax ? Op::And : Op::Or, emitter.convert(Op::Bitcast, bits, a),
                                 emitter.convert(Op::Bitcast, bits, b));
  chosen =
      emitter.select(emitter.compare(ir::Condition::Eq, a, b), emitter.convert(Op::Bitcast, a->type, ofEqual), chosen);
  return Operand::number(emitter.select(emitter.compare(ir::Condition::Ne, a, a), a, chosen));
}

Result multiplyWide(const IntrinsicCall& call) {
  const std::span<const TypeHandle> parameters = call.method->signature().parameters;
  if (parameters[0].elementType() != ElementType::U8 || parameters[1].elementType() != ElementType::U8) {
    return std::nullopt;
  }
  Emitter& emitter = call.emitter;
  emitter.storeScalar(Type::I64, call.pointee(2), emitter.binary(Op::Mul, call.value(0), call.value(1)));
  return Operand::number(emitter.emit(Op::MulHighU, Type::I64, {call.value(0), call.value(1)}));
}

}  // namespace

Result expandMath(const IntrinsicCall& call) {
  if (!call.method->isStatic() || call.arguments.empty()) return std::nullopt;
  if (call.arguments.size() == 3 && call.name == "BigMul") return multiplyWide(call);
  if (!call.arguments[0].isFloat()) return std::nullopt;
  if (call.arguments.size() == 3) return multiplyAdd(call);
  if ((call.name == "Min" || call.name == "Max") && call.emitter.favorsSpeed())
    return chooseFloat(call, call.name == "Max");
  return call.arguments.size() == 1 ? expandUnaryFloat(call) : std::nullopt;
}

Result expandBitOperations(const IntrinsicCall& call) {
  if (call.arguments.empty() || !call.arguments[0].isInteger()) return std::nullopt;
  Emitter& emitter = call.emitter;
  const std::string_view name = call.name;
  Value value = call.value(0);
  auto count = [&](Op op) { return emitter.coerce(call.result(), apply(call, op)); };
  if (name == "PopCount" && cpuFeatures().popcnt) return count(Op::PopCount);
  if (name == "LeadingZeroCount" && cpuFeatures().lzcnt) return count(Op::LeadingZeros);
  if (name == "TrailingZeroCount" && cpuFeatures().bmi1) return count(Op::TrailingZeros);
  if (name == "Log2" && cpuFeatures().lzcnt) {
    Value nonzero = emitter.binary(Op::Or, value, emitter.constant(value->type, 1));
    Value zeros = emitter.emit(Op::LeadingZeros, value->type, {nonzero});
    Value log = emitter.binary(Op::Xor, zeros, emitter.constant(value->type, (ir::sizeOf(value->type) * 8) - 1));
    return emitter.coerce(call.result(), Operand::number(log));
  }
  if (name == "RotateLeft" || name == "RotateRight") {
    Value bits = name == "RotateLeft" ? call.value(1) : emitter.binary(Op::Sub, emitter.int32(0), call.value(1));
    return Operand::number(emitter.emit(Op::RotateLeft, value->type, {value, bits}));
  }
  if (name == "ReverseEndianness" && call.result().memory == value->type) return apply(call, Op::ByteSwap);
  return std::nullopt;
}

}  // namespace hearth
