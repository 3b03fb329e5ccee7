#include "compiler/ir/folding.h"

#include <bit>

namespace hearth::ir {
namespace {

u64 asUnsigned(Type type, i64 value) { return type == Type::I32 ? static_cast<u32>(value) : static_cast<u64>(value); }

bool compareIntegers(Condition condition, Type type, i64 left, i64 right) {
  const u64 a = asUnsigned(type, left);
  const u64 b = asUnsigned(type, right);
  switch (condition) {
    case Condition::Eq: return left == right;
    case Condition::Ne: return left != right;
    case Condition::Lt: return left < right;
    case Condition::Le: return left <= right;
    case Condition::Gt: return left > right;
    case Condition::Ge: return left >= right;
    case Condition::LtU: return a < b;
    case Condition::LeU: return a <= b;
    case Condition::GtU: return a > b;
    case Condition::GeU: return a >= b;
  }
  return false;
}

template <typename Float, typename Bits>
std::optional<i64> foldFloats(Op op, Bits left, Bits right) {
  const auto a = std::bit_cast<Float>(left);
  const auto b = std::bit_cast<Float>(right);
  switch (op) {
    case Op::Add: return std::bit_cast<Bits>(a + b);
    case Op::Sub: return std::bit_cast<Bits>(a - b);
    case Op::Mul: return std::bit_cast<Bits>(a * b);
    case Op::Div: return std::bit_cast<Bits>(a / b);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<i64> foldBinary(Op op, Type type, i64 left, i64 right) {
  if (type == Type::F32) return foldFloats<float>(op, static_cast<u32>(left), static_cast<u32>(right));
  if (type == Type::F64) return foldFloats<double>(op, left, right);
  const u64 a = asUnsigned(type, left);
  const u64 b = asUnsigned(type, right);
  const u64 count = b & (sizeOf(type) * 8 - 1);
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Shl: return a << count;
    case Op::Shr: return left >> count;
    case Op::ShrU: return a >> count;
    case Op::Div: return right > 0 ? std::optional(left / right) : std::nullopt;
    case Op::Rem: return right > 0 ? std::optional(left % right) : std::nullopt;
    case Op::DivU: return b != 0 ? std::optional<i64>(a / b) : std::nullopt;
    case Op::RemU: return b != 0 ? std::optional<i64>(a % b) : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<i64> foldConversion(Op op, Type from, Type to, i64 bits) {
  switch (op) {
    case Op::SignExtend:
    case Op::Truncate: return bits;
    case Op::ZeroExtend: return static_cast<u32>(bits);
    case Op::Bitcast:
      if (to == Type::Ptr && bits != 0) return std::nullopt;
      return to == Type::F32 ? static_cast<u32>(bits) : bits;
    case Op::IntToFloat:
      if (from != Type::I32) return std::nullopt;
      if (to == Type::F32) return std::bit_cast<u32>(static_cast<float>(bits));
      return std::bit_cast<i64>(static_cast<double>(bits));
    default: return std::nullopt;
  }
}

std::optional<bool> foldCompare(Condition condition, const Instruction& left, const Instruction& right) {
  if (isFloat(left.type)) return std::nullopt;
  if (left.isConst() && right.isConst()) return compareIntegers(condition, left.type, left.imm, right.imm);
  if (left.type != Type::Ptr) return std::nullopt;
  if (left.has(kNonNull) && right.isConst()) return compareIntegers(condition, Type::Ptr, 1, 0);
  if (left.isConst() && right.has(kNonNull)) return compareIntegers(condition, Type::Ptr, 0, 1);
  const bool bothSymbols = left.op == Op::SymbolAddress && right.op == Op::SymbolAddress;
  if (bothSymbols && left.symbol->kind == SymbolKind::Type && right.symbol->kind == SymbolKind::Type) {
    if (condition == Condition::Eq) return *left.symbol == *right.symbol;
    if (condition == Condition::Ne) return *left.symbol != *right.symbol;
  }
  return std::nullopt;
}

i32 foldNarrow(Type small, i64 value) {
  const u32 unused = 32 - sizeOf(small) * 8;
  const u32 shifted = static_cast<u32>(value) << unused;
  const bool isSigned = small == Type::I8 || small == Type::I16;
  return isSigned ? static_cast<i32>(shifted) >> unused : static_cast<i32>(shifted >> unused);
}

bool isRightIdentity(Op op, i64 value) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Or:
    case Op::Xor:
    case Op::Shl:
    case Op::Shr:
    case Op::ShrU: return value == 0;
    case Op::Mul:
    case Op::Div:
    case Op::DivU: return value == 1;
    default: return false;
  }
}

}  // namespace hearth::ir
