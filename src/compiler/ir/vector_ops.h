// The operations of `Op::Vector`. They are few and, but for the last, portable: compiler/vector_intrinsics.cpp composes
// the class library's API from them, and both back ends implement exactly what is written here.
//
// A vector value is only bits. Each operation says how it divides them into lanes. Unless noted, its operands and its
// result are vectors of one size. A "scalar" has the type `scalarTypeOf(lane)`; a small one is truncated on the way in
// and widened by its signedness on the way out. Vectors are loaded and stored with Load and Store.
#pragma once

#include <string>

#include "compiler/ir/ir.h"

namespace hearth::ir {

enum class Lane : u8 { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };

constexpr bool isFloat(Lane lane) { return lane >= Lane::F32; }
constexpr bool isUnsigned(Lane lane) { return !isFloat(lane) && static_cast<u8>(lane) % 2 == 1; }

constexpr Type memoryTypeOf(Lane lane) {
  constexpr Type kTypes[] = {Type::I8,  Type::U8,  Type::I16, Type::U16, Type::I32,
                             Type::I32, Type::I64, Type::I64, Type::F32, Type::F64};
  return kTypes[static_cast<u8>(lane)];
}
constexpr Type scalarTypeOf(Lane lane) { return widened(memoryTypeOf(lane)); }
constexpr u32 sizeOf(Lane lane) { return sizeOf(memoryTypeOf(lane)); }
constexpr u32 laneCount(Type vector, Lane lane) { return sizeOf(vector) / sizeOf(lane); }

constexpr Lane signedLane(u32 size) {
  return size == 1 ? Lane::I8 : size == 2 ? Lane::I16 : size == 4 ? Lane::I32 : Lane::I64;
}
constexpr Lane unsignedLane(u32 size) { return static_cast<Lane>(static_cast<u8>(signedLane(size)) + 1); }
constexpr Lane floatLane(u32 size) { return size == 4 ? Lane::F32 : Lane::F64; }

// The same kind of number in another size.
constexpr Lane resized(Lane lane, u32 size) {
  return isFloat(lane) ? floatLane(size) : isUnsigned(lane) ? unsignedLane(size) : signedLane(size);
}

#define HEARTH_VECTOR_OPS(X)                                                                                   \
  X(Build)     /* (a scalar for each lane) */                                                                  \
  X(Broadcast) /* (scalar) */                                                                                  \
  X(Extract)   /* (vector, I32 index in range): a scalar */                                                    \
  X(Insert)    /* (vector, I32 index in range, scalar) */                                                      \
  X(Half)      /* (V256): a V128; detail: 0 for the lower, 1 for the upper */                                  \
  X(Join)      /* (V128 lower, V128 upper): a V256 */                                                          \
  X(Shuffle)   /* (vector, indices): an index is unsigned, and picks zero if it is out of range */             \
                                                                                                               \
  X(And)                                                                                                       \
  X(AndNot) /* a & ~b */                                                                                       \
  X(Or)                                                                                                        \
  X(Xor)                                                                                                       \
  X(ShiftLeft)     /* (integers, I32 count below the lane's width) */                                          \
  X(ShiftRight)    /* likewise; arithmetic if the lane is signed */                                            \
  X(ShiftLeftEach) /* (integers, counts): a count is unsigned, and gives zero if it is the width or more */    \
                                                                                                               \
  X(Add) /* integers wrap */                                                                                   \
  X(Sub)                                                                                                       \
  X(Mul)                                                                                                       \
  X(Div)         /* floats, or integers of at most 32 bits after checks for zero and overflow */               \
  X(AddSaturate) /* integers */                                                                                \
  X(SubSaturate) /* integers */                                                                                \
  X(Min)         /* a < b ? a : b, also for NaN and zeros */                                                   \
  X(Max)         /* a > b ? a : b, likewise */                                                                 \
  X(Abs)         /* signed integers; the lowest stays */                                                       \
  X(Sqrt)        /* floats */                                                                                  \
  X(Round)       /* floats; detail: a Rounding */                                                              \
  X(FusedMulAdd) /* (a, b, c): floats; only if the processor has it */                                         \
  X(Sum)         /* a scalar: the sum of the lower half plus the sum of the upper half, recursively */         \
                                                                                                               \
  /* A comparison sets all bits of the lanes where it holds. None holds for NaN. */                            \
  X(Equal)                                                                                                     \
  X(Greater)                                                                                                   \
  X(GreaterOrEqual)                                                                                            \
  X(SignMask) /* an I32 with the top bit of each lane, the first lane in bit 0 */                              \
                                                                                                               \
  /* These two name the lane of their operands, and keep its kind of number. */                                \
  X(Narrow) /* (lower, upper): to lanes of half the size; integers are truncated */                            \
  X(Widen)  /* half of the lanes, to twice the size; detail: 0 for the lower half, 1 for the upper */          \
                                                                                                               \
  /* These three name the integer lane, and convert to or from floats of the same size. */                     \
  X(IntToFloat)                                                                                                \
  X(FloatToInt)       /* saturates, and NaN gives 0 */                                                         \
  X(FloatToIntNative) /* what does not fit gives the lowest signed or the highest unsigned value, as on x86 */ \
                                                                                                               \
  /* One instruction of compiler/intrinsic_table_x64.h. It has an effect exactly if it has no result. */       \
  X(Machine)

enum class VectorOp : u16 {
#define HEARTH_VECTOR_ENUMERATOR(name) name,
  HEARTH_VECTOR_OPS(HEARTH_VECTOR_ENUMERATOR)
#undef HEARTH_VECTOR_ENUMERATOR
};

// What `Instruction::imm` holds.
struct VectorOperation {
  VectorOp op = VectorOp::Build;
  Lane lane = Lane::I64;
  u8 detail = 0;

  [[nodiscard]] constexpr i64 encode() const {
    return static_cast<i64>(op) | static_cast<i64>(lane) << 16 | static_cast<i64>(detail) << 24;
  }
  static constexpr VectorOperation decode(i64 imm) {
    return {static_cast<VectorOp>(imm & 0xFFFF), static_cast<Lane>(imm >> 16 & 0xFF), static_cast<u8>(imm >> 24)};
  }
};

// For dumps: "Add.I32", "Widen.U8.1".
std::string describeVectorOp(i64 imm);

}  // namespace hearth::ir
