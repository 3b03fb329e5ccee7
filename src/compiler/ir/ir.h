// Hearth's intermediate representation: what the importer makes and both back ends read.
//
// A function is a graph of blocks of instructions. An instruction is also the value that it computes, and may be used
// wherever it dominates. There are no phis: whatever varies lives in a slot, which is memory in the frame. All values
// are machine scalars or vectors; structs have become memory, and the calling convention is already applied.
//
// Exception edges are implicit. Anything that throws in a block with a region continues at that region's landing
// block. A value that the handlers use is computed before the region is entered.
#pragma once

#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "runtime/compiled_code.h"
#include "runtime/symbol.h"
#include "support/integers.h"

namespace hearth::ir {

// Values have the types from I32 on. The small integers describe memory: they widen to I32 by their signedness.
// Ptr is an object reference, a byref or an address of ours; unmanaged pointers are I64 until they are dereferenced.
enum class Type : u8 { Void, I8, U8, I16, U16, I32, I64, Ptr, F32, F64, V128, V256 };

constexpr bool isSmallInteger(Type type) { return type >= Type::I8 && type <= Type::U16; }
constexpr bool isFloat(Type type) { return type == Type::F32 || type == Type::F64; }
constexpr bool isVector(Type type) { return type == Type::V128 || type == Type::V256; }
constexpr Type widened(Type type) { return isSmallInteger(type) ? Type::I32 : type; }
constexpr u32 sizeOf(Type type) {
  constexpr u8 kSizes[] = {0, 1, 1, 2, 2, 4, 8, 8, 4, 8, 16, 32};
  return kSizes[static_cast<u8>(type)];
}

// On floats, the U forms and Ne are also true when the operands are unordered. Ptr takes Eq, Ne and the U forms.
enum class Condition : u8 { Eq, Ne, Lt, Le, Gt, Ge, LtU, LeU, GtU, GeU };

// Each operation, with its operands and the other fields that it reads.
#define HEARTH_IR_OPS(X)                                                                                         \
  /* These four belong to no block: a back end makes them where they are used. */                                \
  X(Const)         /* imm: the bits, I32 sign-extended; of Ptr and vectors, only zero */                         \
  X(SymbolAddress) /* symbol */                                                                                  \
  X(SlotAddress)   /* imm: index of the slot */                                                                  \
  X(ThreadLocal)   /* imm: offset from the thread pointer; yields that address */                                \
                                                                                                                 \
  X(Param) /* imm: index; all parameters open the entry block, in order */                                       \
                                                                                                                 \
  /* Memory. `memory` is the type accessed at address + imm, which need not be aligned. */                       \
  X(Offset)          /* (Ptr, I64 bytes) */                                                                      \
  X(Load)            /* (address) */                                                                             \
  X(Store)           /* (address, value) */                                                                      \
  X(WriteBarrier)    /* (address, reference): follows the Store, Exchange or CompareExchange; no imm */          \
  X(Copy)            /* (to, from, I64 bytes): equal or disjoint unless imm is 1; no barrier */                  \
  X(Fill)            /* (to, I32 byte, I64 bytes); neither this nor Copy may fault */                            \
  X(StackAlloc)      /* (I64 bytes): 16-aligned, not zeroed, probed */                                           \
  X(CompareExchange) /* (address, expected, desired): the old value; no imm */                                   \
  X(Exchange)        /* (address, value): the old value; no imm */                                               \
  X(FetchAdd)        /* (address, value): the old value; no imm */                                               \
  X(Fence)           /* imm: 1 orders everything, 0 binds only the compiler */                                   \
  X(KeepAlive)       /* (Ptr) */                                                                                 \
  X(NewObject)       /* (MethodTable); imm: its base size. Zeroed, and not finalizable */                        \
  X(NewArray)        /* (MethodTable, I64 length); imm: element size. Throws for a bad length */                 \
                                                                                                                 \
  /* Arithmetic wraps. Operands have the type of the result; a shift count is an I32, taken modulo the width. */ \
  X(Add)                                                                                                         \
  X(Sub)                                                                                                         \
  X(Mul)                                                                                                         \
  X(Div) /* integer division comes after checks for zero and overflow */                                         \
  X(DivU)                                                                                                        \
  X(Rem) /* integers only */                                                                                     \
  X(RemU)                                                                                                        \
  X(And)                                                                                                         \
  X(Or)                                                                                                          \
  X(Xor)                                                                                                         \
  X(Shl)                                                                                                         \
  X(Shr)                                                                                                         \
  X(ShrU)                                                                                                        \
  X(RotateLeft)                                                                                                  \
  X(Neg)                                                                                                         \
  X(MulHighU) /* I64 only */                                                                                     \
  X(ByteSwap)                                                                                                    \
  X(PopCount)      /* this, the next two and FusedMulAdd occur only if the processor has them */                 \
  X(LeadingZeros)  /* of zero: the width */                                                                      \
  X(TrailingZeros) /* likewise */                                                                                \
  X(FusedMulAdd)   /* (a, b, c) */                                                                               \
  X(Sqrt)                                                                                                        \
  X(Abs)       /* floats only */                                                                                 \
  X(Round)     /* floats; imm: a Rounding */                                                                     \
  X(Compare)   /* (a, b); condition; yields an I32, 0 or 1 */                                                    \
  X(Select)    /* (I32 nonzero, then, otherwise); floats only in optimized code */                               \
  X(Overflows) /* (a, b); imm: an Overflow; yields an I32, 0 or 1 */                                             \
                                                                                                                 \
  /* Conversions of one operand. */                                                                              \
  X(SignExtend)  /* I32 to I64 */                                                                                \
  X(ZeroExtend)  /* I32 to I64 */                                                                                \
  X(Truncate)    /* I64 to I32 */                                                                                \
  X(Narrow)      /* I32 to the small integer `memory`, and back */                                               \
  X(IntToFloat)  /* I32 or I64 to F32 or F64, rounding once */                                                   \
  X(UIntToFloat) /* likewise */                                                                                  \
  X(FloatToInt)  /* to I32 or I64; saturates, and NaN gives 0 */                                                 \
  X(FloatToUInt) /* likewise */                                                                                  \
  X(FloatResize) /* between F32 and F64 */                                                                       \
  X(Bitcast)     /* between I32 and F32, I64 and F64, or I64 and Ptr */                                          \
                                                                                                                 \
  X(Vector) /* imm: the operation, as compiler/ir/vector_ops.h encodes it */                                     \
                                                                                                                 \
  /* If a check fails, it calls the routine `symbol`, which takes nothing and throws. */                         \
  X(NullCheck)   /* (Ptr) */                                                                                     \
  X(BoundsCheck) /* (index, length), both I32 or both I64: fails unless index < length, unsigned */              \
  X(ThrowIf)     /* (I32 nonzero) */                                                                             \
                                                                                                                 \
  /* Calls. Arguments are scalars, at most eight of them floats; integers after the sixth go on the stack. */    \
  X(CallMethod)   /* (CallTarget, arguments...) */                                                               \
  X(CallAddress)  /* (code, arguments...) */                                                                     \
  X(CallRoutine)  /* (arguments...); symbol */                                                                   \
  X(SecondResult) /* (call): directly follows a call whose `memory`, the type of that result, is not Void */     \
                                                                                                                 \
  /* Terminators. The successors are `Block::targets`. */                                                        \
  X(Jump)                                                                                                        \
  X(Branch) /* (I32): the first target if nonzero */                                                             \
  X(Switch) /* (I32): that target; the last one if out of range */                                               \
  X(Return) /* (results...): none, one or two */                                                                 \
  X(Unreachable)

enum class Op : u8 {
#define HEARTH_IR_ENUMERATOR(name) name,
  HEARTH_IR_OPS(HEARTH_IR_ENUMERATOR)
#undef HEARTH_IR_ENUMERATOR
};

constexpr bool isFloating(Op op) { return op <= Op::ThreadLocal; }
constexpr bool isCall(Op op) { return op >= Op::CallMethod && op <= Op::CallRoutine; }
constexpr bool isTerminator(Op op) { return op >= Op::Jump; }

enum class Rounding : u8 { NearestEven, Down, Up, TowardZero };
enum class Overflow : u8 { Add, AddU, Sub, SubU, Mul, MulU };

enum Flag : u16 {
  // Load, Store: acquires or releases, and is never removed.
  kVolatile = 1 << 0,
  // Load: the location never changes once the address can be computed.
  kInvariant = 1 << 1,
  // Load, Store: the address may be null, and the hardware fault is the check. In optimized code, never inside a
  // region. The range that covers the instruction names its site.
  kMayFault = 1 << 2,
  // The Ptr result is not null.
  kNonNull = 1 << 3,
  // Load: the I32 result is not negative.
  kNonNegative = 1 << 4,
  // Offset: the result stays in the object that the base points into, or just behind it.
  kInBounds = 1 << 5,
  // Call: never throws.
  kNoThrow = 1 << 6,
  // Call: never returns. An Unreachable follows.
  kNoReturn = 1 << 7,
  // Call: the result depends on the arguments and the thread alone, and it writes nothing that the program can see.
  kPure = 1 << 8,
  // Call: must reuse the frame. It has no stack arguments and no region, and the Return of its results follows.
  kTail = 1 << 9,
};

// Accesses in different nonzero alias classes never overlap. Zero overlaps everything.
using AliasClass = u32;

struct Block;

struct Instruction {
  Op op = Op::Const;
  Type type = Type::Void;
  Type memory = Type::Void;
  Condition condition = Condition::Eq;
  u16 flags = 0;
  u32 id = 0;        // dense, below `Function::valueCount`
  u32 site = kNone;  // index into `Function::sites`
  AliasClass alias = 0;
  i64 imm = 0;
  const Symbol* symbol = nullptr;
  std::span<Instruction*> operands;

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool isConst() const { return op == Op::Const; }
};

using Value = Instruction*;

struct Block {
  explicit Block(std::pmr::memory_resource* arena) : instructions(arena), targets(arena), weights(arena) {}

  u32 id = 0;  // its index in `Function::blocks`
  u32 region = kNone;
  bool cold = false;
  std::pmr::vector<Value> instructions;  // the last one is the terminator
  std::pmr::vector<Block*> targets;
  std::pmr::vector<u32> weights;  // how often each target is taken, relative to the others; empty if unknown
};

struct Slot {
  u32 size = 0;
  u32 alignment = 1;  // at most 16
};

struct Function {
  std::pmr::monotonic_buffer_resource arena;  // owns blocks, instructions and symbols

  std::string name;  // only for dumps
  MethodDesc* method = nullptr;
  CodeKind kind = CodeKind::Method;
  std::vector<Type> parameters;
  std::vector<Type> results;

  // The entry comes first and is no target. Every block is reachable, and comes after those that dominate it.
  std::vector<Block*> blocks;
  std::vector<Slot> slots;
  std::vector<Site> sites;
  std::vector<Region> regions;
  std::vector<Block*> landings;  // for each region; null if it is no block's innermost region. Never a target
  u32 filterFrameSlot = kNone;   // the slot that `CompiledCode::filterFrameOffset` must locate
  u32 valueCount = 0;
};

}  // namespace hearth::ir
