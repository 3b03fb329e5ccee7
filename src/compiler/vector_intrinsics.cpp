// A call is recognized by its name and the shape of its parameters, since the three vector types, their static classes
// and their ISimdVector implementations all share one vocabulary. What has no row here has IL that is either built on
// these rows, or has no hardware form: square roots of integers.
#include "compiler/vector_intrinsics.h"

#include <array>
#include <optional>
#include <string_view>

#include "compiler/vector_builder.h"
#include "support/cpu_features.h"
#include "types/method_desc.h"
#include "types/type_loader.h"

namespace hearth {
namespace {

using ir::Lane;
using ir::Type;
using ir::Value;
using ir::VectorOp;

// The size of the vectors that a generic vector type or its static class stands for; zero for other types.
u32 vectorBytesOf(const MethodTable& type) {
  std::string_view name = type.name();
  if (!name.starts_with("Vector") || !type.isCoreLib()) return 0;
  if (name.ends_with("`1")) name.remove_suffix(2);
  if (name == "Vector") return numericsVectorSize();
  if (name == "Vector64") return 8;
  if (name == "Vector128") return 16;
  if (name == "Vector256") return 32;
  if (name == "Vector512") return 64;
  return 0;
}

Type acceleratedType(u32 bytes) {
  if (bytes == 16) return Type::V128;
  return bytes == 32 && cpuFeatures().avx2 ? Type::V256 : Type::Void;
}

Lane laneOfVector(TypeHandle vector) { return *laneOf(vector.asMethodTable()->instantiation()[0]); }

// `vectors` has the size and lane of the first vector among the parameters, or else of the result.
struct Call {
  VectorBuilder vectors;
  std::span<const Value> arguments;
  Type resultType;  // these two only if the result is a vector
  Lane resultLane;

  Value operator[](size_t index) const { return arguments[index]; }
  Value optional(size_t index) const { return index < arguments.size() ? arguments[index] : nullptr; }
  // A scalar stands for a vector that is full of it.
  Value vector(size_t index) const {
    return ir::isVector(arguments[index]->type) ? arguments[index] : vectors.broadcast(arguments[index]);
  }
};

enum class Needs : u8 { Nothing, Floats, FusedMulAdd, HalfSizedLanes };

struct Expansion {
  std::string_view name;
  // A letter for each parameter: a vector, a scalar, or an address.
  std::string_view shape;
  Value (*expand)(const Call& call);
  Needs needs = Needs::Nothing;
};

template <VectorOp kOp, u8 kDetail = 0>
Value unary(const Call& call) {
  return call.vectors.emit(kOp, {call[0]}, kDetail);
}

template <VectorOp kOp>
Value binary(const Call& call) {
  return call.vectors.emit(kOp, {call.vector(0), call.vector(1)});
}

template <VectorOp kOp>
Value reversed(const Call& call) {
  return call.vectors.emit(kOp, {call[1], call[0]});
}

template <Value (*kCompare)(const Call&)>
Value inAll(const Call& call) {
  return call.vectors.all(kCompare(call));
}

template <Value (*kCompare)(const Call&)>
Value inAny(const Call& call) {
  return call.vectors.any(kCompare(call));
}

template <VectorOp kSaturating, VectorOp kPlain>
Value saturating(const Call& call) {
  return call.vectors.isFloat() ? binary<kPlain>(call) : binary<kSaturating>(call);
}

template <VectorOp kOp>
Value extreme(const Call& call) {
  return call.vectors.extreme(kOp, call[0], call[1]);
}

template <ir::Rounding kRounding>
Value round(const Call& call) {
  return call.vectors.round(call[0], kRounding);
}

template <VectorOp kOp>
Value toIntegers(const Call& call) {
  return call.vectors.as(call.resultLane).emit(kOp, {call[0]});
}

Value reinterpret(const Call& call) { return call.vectors.resize(call[0], call.resultType); }
Value createScalar(const Call& call) { return call.vectors.fromScalar(call[0]); }
Value divide(const Call& call) { return call.vectors.divide(call[0], call.vector(1)); }
Value load(const Call& call) { return call.vectors.load(call[0], call.optional(1)); }
Value store(const Call& call) {
  call.vectors.store(call[0], call[1], call.optional(2));
  return nullptr;
}
Value invert(const Call& call) { return call.vectors.invert(call[0]); }
Value negate(const Call& call) { return call.vectors.negate(call[0]); }
Value shiftLeft(const Call& call) { return call.vectors.shift(VectorOp::ShiftLeft, call[0], call[1]); }
Value shiftRight(const Call& call) { return call.vectors.shift(VectorOp::ShiftRight, call[0], call[1]); }
Value shiftRightLogical(const Call& call) {
  return call.vectors.asUnsigned().shift(VectorOp::ShiftRight, call[0], call[1]);
}

constexpr auto kEqual = binary<VectorOp::Equal>;
constexpr auto kGreater = binary<VectorOp::Greater>;
constexpr auto kGreaterOrEqual = binary<VectorOp::GreaterOrEqual>;
constexpr auto kLess = reversed<VectorOp::Greater>;
constexpr auto kLessOrEqual = reversed<VectorOp::GreaterOrEqual>;

// "As" stands for every name that starts with it, and the shape "s*" for a scalar for each lane.
constexpr Expansion kExpansions[] = {
    {"As", "v", reinterpret},
    {"op_Explicit", "v", reinterpret},
    {"op_UnaryPlus", "v", reinterpret},
    {"GetLower", "v", reinterpret},
    {"ToVector256", "v", reinterpret},
    {"ToVector256Unsafe", "v", reinterpret},
    {"GetUpper", "v", [](const Call& call) { return call.vectors.half(call[0], 1); }},
    {"WithLower", "vv", [](const Call& call) { return call.vectors.withHalf(call[0], 0, call[1]); }},
    {"WithUpper", "vv", [](const Call& call) { return call.vectors.withHalf(call[0], 1, call[1]); }},

    {"get_Zero", "", [](const Call& call) { return call.vectors.zero(); }},
    {"get_One", "", [](const Call& call) { return call.vectors.one(); }},
    {"get_AllBitsSet", "", [](const Call& call) { return call.vectors.withBits(~u64{0}); }},
    {"get_Indices", "", [](const Call& call) { return call.vectors.indices(); }},
    {"Create", "s", [](const Call& call) { return call.vector(0); }},
    {"Create", "s*", [](const Call& call) { return call.vectors.build(call.arguments); }},
    {"Create", "v", [](const Call& call) { return call.vectors.join(call[0], call[0]); }},
    {"Create", "vv", [](const Call& call) { return call.vectors.join(call[0], call[1]); }},
    {"CreateScalar", "s", createScalar},
    {"CreateScalarUnsafe", "s", createScalar},

    {"ToScalar", "v", [](const Call& call) { return call.vectors.element(call[0], call.vectors.builder().int32(0)); }},
    {"GetElement", "vs", [](const Call& call) { return call.vectors.element(call[0], call[1]); }},
    {"get_Item", "as", [](const Call& call) { return call.vectors.element(call.vectors.load(call[0], {}), call[1]); }},
    {"WithElement", "vss", [](const Call& call) { return call.vectors.withElement(call[0], call[1], call[2]); }},
    {"Shuffle", "vv", binary<VectorOp::Shuffle>},
    {"ShuffleNative", "vv", [](const Call& call) { return call.vectors.shuffleNative(call[0], call[1]); }},

    {"Load", "a", load},
    {"LoadAligned", "a", load},
    {"LoadAlignedNonTemporal", "a", load},
    {"LoadUnsafe", "a", load},
    {"LoadUnsafe", "as", load},
    {"Store", "va", store},
    {"StoreAligned", "va", store},
    {"StoreAlignedNonTemporal", "va", store},
    {"StoreUnsafe", "va", store},
    {"StoreUnsafe", "vas", store},

    {"op_BitwiseAnd", "vv", binary<VectorOp::And>},
    {"BitwiseAnd", "vv", binary<VectorOp::And>},
    {"op_BitwiseOr", "vv", binary<VectorOp::Or>},
    {"BitwiseOr", "vv", binary<VectorOp::Or>},
    {"op_ExclusiveOr", "vv", binary<VectorOp::Xor>},
    {"Xor", "vv", binary<VectorOp::Xor>},
    {"AndNot", "vv", binary<VectorOp::AndNot>},
    {"op_OnesComplement", "v", invert},
    {"OnesComplement", "v", invert},
    {"ConditionalSelect", "vvv", [](const Call& call) { return call.vectors.select(call[0], call[1], call[2]); }},
    {"ExtractMostSignificantBits", "v", [](const Call& call) { return call.vectors.signMask(call[0]); }},
    {"op_LeftShift", "vs", shiftLeft},
    {"ShiftLeft", "vs", shiftLeft},
    {"ShiftLeft", "vv", binary<VectorOp::ShiftLeftEach>},
    {"op_RightShift", "vs", shiftRight},
    {"ShiftRightArithmetic", "vs", shiftRight},
    {"op_UnsignedRightShift", "vs", shiftRightLogical},
    {"ShiftRightLogical", "vs", shiftRightLogical},

    {"op_Addition", "vv", binary<VectorOp::Add>},
    {"Add", "vv", binary<VectorOp::Add>},
    {"op_Subtraction", "vv", binary<VectorOp::Sub>},
    {"Subtract", "vv", binary<VectorOp::Sub>},
    {"op_Multiply", "vv", binary<VectorOp::Mul>},
    {"op_Multiply", "vs", binary<VectorOp::Mul>},
    {"op_Multiply", "sv", binary<VectorOp::Mul>},
    {"Multiply", "vv", binary<VectorOp::Mul>},
    {"op_Division", "vv", divide},
    {"op_Division", "vs", divide},
    {"Divide", "vv", divide},
    {"op_UnaryNegation", "v", negate},
    {"Negate", "v", negate},
    {"AddSaturate", "vv", saturating<VectorOp::AddSaturate, VectorOp::Add>},
    {"SubtractSaturate", "vv", saturating<VectorOp::SubSaturate, VectorOp::Sub>},
    {"Abs", "v", [](const Call& call) { return call.vectors.abs(call[0]); }},
    {"Min", "vv", extreme<VectorOp::Min>},
    {"Max", "vv", extreme<VectorOp::Max>},
    {"MinNative", "vv", binary<VectorOp::Min>},
    {"MaxNative", "vv", binary<VectorOp::Max>},
    {"Sqrt", "v", unary<VectorOp::Sqrt>, Needs::Floats},
    {"SquareRoot", "v", unary<VectorOp::Sqrt>, Needs::Floats},
    {"Round", "v", round<ir::Rounding::NearestEven>},
    {"Floor", "v", round<ir::Rounding::Down>},
    {"Ceiling", "v", round<ir::Rounding::Up>},
    {"Truncate", "v", round<ir::Rounding::TowardZero>},
    {"FusedMultiplyAdd", "vvv",
     [](const Call& call) { return call.vectors.emit(VectorOp::FusedMulAdd, {call[0], call[1], call[2]}); },
     Needs::FusedMulAdd},
    {"MultiplyAddEstimate", "vvv",
     [](const Call& call) { return call.vectors.multiplyAddEstimate(call[0], call[1], call[2]); }},
    {"Sum", "v", [](const Call& call) { return call.vectors.sum(call[0]); }},
    {"Dot", "vv", [](const Call& call) { return call.vectors.sum(binary<VectorOp::Mul>(call)); }},

    {"op_Equality", "vv", inAll<kEqual>},
    {"op_Inequality", "vv", [](const Call& call) { return call.vectors.all(kEqual(call), false); }},
    {"Equals", "vv", kEqual},
    {"EqualsAll", "vv", inAll<kEqual>},
    {"EqualsAny", "vv", inAny<kEqual>},
    {"GreaterThan", "vv", kGreater},
    {"GreaterThanAll", "vv", inAll<kGreater>},
    {"GreaterThanAny", "vv", inAny<kGreater>},
    {"GreaterThanOrEqual", "vv", kGreaterOrEqual},
    {"GreaterThanOrEqualAll", "vv", inAll<kGreaterOrEqual>},
    {"GreaterThanOrEqualAny", "vv", inAny<kGreaterOrEqual>},
    {"LessThan", "vv", kLess},
    {"LessThanAll", "vv", inAll<kLess>},
    {"LessThanAny", "vv", inAny<kLess>},
    {"LessThanOrEqual", "vv", kLessOrEqual},
    {"LessThanOrEqualAll", "vv", inAll<kLessOrEqual>},
    {"LessThanOrEqualAny", "vv", inAny<kLessOrEqual>},

    {"Narrow", "vv", binary<VectorOp::Narrow>, Needs::HalfSizedLanes},
    {"NarrowWithSaturation", "vv", [](const Call& call) { return call.vectors.narrowWithSaturation(call[0], call[1]); },
     Needs::HalfSizedLanes},
    {"WidenLower", "v", unary<VectorOp::Widen, 0>},
    {"WidenUpper", "v", unary<VectorOp::Widen, 1>},
    {"ConvertToSingle", "v", unary<VectorOp::IntToFloat>},
    {"ConvertToDouble", "v", unary<VectorOp::IntToFloat>},
    {"ConvertToInt32", "v", toIntegers<VectorOp::FloatToInt>},
    {"ConvertToUInt32", "v", toIntegers<VectorOp::FloatToInt>},
    {"ConvertToInt64", "v", toIntegers<VectorOp::FloatToInt>},
    {"ConvertToUInt64", "v", toIntegers<VectorOp::FloatToInt>},
    {"ConvertToInt32Native", "v", toIntegers<VectorOp::FloatToIntNative>},
    {"ConvertToUInt32Native", "v", toIntegers<VectorOp::FloatToIntNative>},
    {"ConvertToInt64Native", "v", toIntegers<VectorOp::FloatToIntNative>},
    {"ConvertToUInt64Native", "v", toIntegers<VectorOp::FloatToIntNative>},
};

bool isMet(Needs needs, const Call& call) {
  const Lane lane = call.vectors.lane();
  switch (needs) {
    case Needs::Nothing: return true;
    case Needs::Floats: return ir::isFloat(lane);
    case Needs::FusedMulAdd: return cpuFeatures().fma;
    case Needs::HalfSizedLanes:
      return call.resultLane != lane && call.resultLane == ir::resized(lane, sizeOf(lane) / 2);
  }
  return false;
}

// The properties that are constants, also of the types that are not accelerated.
std::optional<i32> constantProperty(std::string_view name, const MethodTable& owner, u32 bytes) {
  if (name == "get_IsHardwareAccelerated") return acceleratedType(bytes) != Type::Void;
  if (!owner.isGeneric()) return {};
  const std::optional<Lane> lane = laneOf(owner.instantiation()[0]);
  if (name == "get_IsSupported") return lane.has_value();
  if (lane && (name == "get_Count" || name == "get_ElementCount")) return bytes / ir::sizeOf(*lane);
  return {};
}

// No expansion has a question mark in its shape.
char letterFor(TypeHandle parameter) {
  if (parameter.isByRef() || parameter.isPointer()) return 'a';
  if (laneOf(parameter)) return 's';
  return vectorTypeOf(parameter) != Type::Void ? 'v' : '?';
}

}  // namespace

std::optional<Lane> laneOf(TypeHandle type) {
  const MethodTable* table = type.asMethodTable();
  if (table == nullptr || !table->isPrimitive()) return {};
  switch (table->elementType()) {
    case ElementType::I1: return Lane::I8;
    case ElementType::U1: return Lane::U8;
    case ElementType::I2: return Lane::I16;
    case ElementType::U2: return Lane::U16;
    case ElementType::I4: return Lane::I32;
    case ElementType::U4: return Lane::U32;
    case ElementType::I:
    case ElementType::I8: return Lane::I64;
    case ElementType::U:
    case ElementType::U8: return Lane::U64;
    case ElementType::R4: return Lane::F32;
    case ElementType::R8: return Lane::F64;
    default: return {};
  }
}

Type vectorTypeOf(TypeHandle type) {
  const MethodTable* table = type.asMethodTable();
  if (table == nullptr || !table->isValueType() || !table->isGeneric()) return Type::Void;
  const Type vector = acceleratedType(vectorBytesOf(*table));
  return vector != Type::Void && laneOf(table->instantiation()[0]) ? vector : Type::Void;
}

bool expandVectorIntrinsic(ir::Builder& builder, MethodDesc* method, std::span<const Value> arguments, Value& result) {
  const MethodTable& owner = *method->owner();
  const u32 bytes = vectorBytesOf(owner);
  if (bytes == 0) return false;

  // An explicit implementation carries the name of its interface.
  std::string_view name = method->name();
  name.remove_prefix(name.rfind('.') + 1);
  if (const auto constant = constantProperty(name, owner, bytes)) {
    result = builder.int32(*constant);
    return true;
  }
  if (acceleratedType(bytes) == Type::Void) return false;
  if (name.starts_with("As")) name = "As";

  const MethodSignature& signature = method->signature();
  const TypeHandle returned = signature.returnType;
  const Type resultType = vectorTypeOf(returned);
  if (resultType == Type::Void && returned.elementType() == ElementType::ValueType) return false;

  std::string shape = signature.hasThis ? "a" : "";
  for (const TypeHandle parameter : signature.parameters) shape += letterFor(parameter);
  const size_t firstVector = shape.find('v');
  TypeHandle subject = returned;
  if (signature.hasThis) {
    subject = &owner;
  } else if (firstVector != std::string::npos) {
    subject = signature.parameters[firstVector];
  }
  const Type type = vectorTypeOf(subject);
  if (type == Type::Void) return false;

  const VectorBuilder vectors(builder, type, laneOfVector(subject));
  if (shape.size() == vectors.count() && shape.find_first_not_of('s') == std::string::npos) shape = "s*";
  const Call call{vectors, arguments, resultType, resultType != Type::Void ? laneOfVector(returned) : vectors.lane()};
  for (const Expansion& expansion : kExpansions) {
    if (expansion.name != name || expansion.shape != shape) continue;
    if (!isMet(expansion.needs, call)) return false;
    result = expansion.expand(call);
    return true;
  }
  return false;
}

}  // namespace hearth
