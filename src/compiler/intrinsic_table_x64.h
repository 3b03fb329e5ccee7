// The methods of System.Runtime.Intrinsics.X86 up to x86-64-v3, as one table that the importer and both back ends read.
//
// A row covers every overload that has its name and parameters, in whichever class and for either size of vector. It
// says how the importer builds the method: from portable operations where those mean exactly the same, and else as a
// `VectorOp::Machine`, which names the row. For that, the row has the instruction that the baseline assembles, and what
// LLVM is told: a meaning that it can see through, or else one of its x86 intrinsics.
//
// The table holds no pointers, so the dynamic linker has nothing to relocate and its pages stay unread until needed.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/vector_ops.h"

namespace hearth::x64 {

template <size_t kCapacity>
class Text {
 public:
  constexpr Text() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): the table is written with literals
  constexpr Text(const char* text) {
    for (; text[size_] != '\0'; size_++) characters_[size_] = text[size_];
  }

  [[nodiscard]] constexpr std::string_view view() const { return {characters_, size_}; }

 private:
  u8 size_ = 0;
  char characters_[kCapacity] = {};
};

// What the importer does. Some recipes read `IntrinsicRow::detail`.
enum class Recipe : u8 {
  Body,      // the method has IL that works
  Portable,  // the row's `op`, with the detail
  Machine,   // the row's instruction

  // The row's instruction, on operands that need work first.
  Shift,   // `op` is the portable shift; detail: whether it is arithmetic
  Extend,  // loads no more than it extends
  Masked,  // an access that faults only where its mask, the second operand, is set
  Gather,  // likewise
  CheckedStore,

  Load,
  Store,
  LoadLane,   // detail: the half
  StoreLane,  // likewise
  StoreScalar,
  FromScalar,  // a number, the one at a pointer or the first of a vector, and zeros above it
  ToScalar,
  Broadcast,
  BroadcastHalf,
  MoveScalar,
  ConvertScalar,
  CompareScalars,  // detail: an ir::Condition
  Extract,
  Insert,
  ExtractHalf,
  InsertHalf,
  BlendVariable,

  CountBits,  // detail: an ir::Op
  AndNot,
  LowestBit,  // detail: the ir::Op that combines x with x - 1
  IsolateLowestBit,
  MultiplyWide,
  DivRem,
};

// How the operands map to those of the instruction.
enum class Form : u8 {
  Plain,         // the result, then the operands; without VEX, the result replaces the first of two vectors
  Swapped,       // the result, then the two operands in reverse
  ByteShift,     // without VEX, the result replaces the one vector
  Accumulating,  // the result replaces the first operand
  Checksum,      // likewise, and the second is as wide as the lane
  SetsZero,      // the result is that flag
  SetsCarry,
  SetsNeither,
  ThroughRdi,  // the pointer goes there
  Gather,      // (source, base, indices, mask)
};

// What the instruction computes, for LLVM.
enum class Meaning : u8 {
  Intrinsic,
  IntrinsicOnNegatedAddend,
  MultiplySubtract,
  NegatedMultiplyAdd,
  NegatedMultiplySubtract,
  MultiplyEvenLanes,
  CompareFloats,
  ConvertLowerLanes,
  StoreNonTemporal,
  Prefetch,  // detail: the locality
  LowestSetBit,
  HighestSetBit,

  // From here on, each lane of the result is a lane of an operand, or zero.
  UnpackLow,
  UnpackHigh,
  Shuffle,
  ShuffleLowWords,
  ShuffleHighWords,
  PermuteQuadwords,
  PermuteHalves,
  Blend,
  DuplicateEven,
  DuplicateOdd,
  HighToLow,
  LowToHigh,
  AlignBytes,
  ShiftBytesLeft,
  ShiftBytesRight,
};

// A bit for each ir::Lane.
using LaneSet = u16;

struct IntrinsicRow {
  static constexpr i16 kNoImmediate = -1;

  // Without the digits of "Vector128" and "Vector256". One asterisk stands for any text.
  Text<41> method;
  // A letter for each parameter: vector, pointer, scalar, immediate (a scalar that must be constant), or ? for any.
  Text<5> parameters;
  // Of the first vector or pointer among the parameters, or else of the last scalar.
  LaneSet lanes = 0;

  Recipe recipe = Recipe::Body;
  ir::VectorOp op = ir::VectorOp::Machine;
  u8 detail = 0;
  bool isReversed = false;  // the two operands change places
  i16 fixedImmediate = kNoImmediate;
  u8 immediateMask = 0xFF;       // the bits that the instruction reads
  bool checksImmediate = false;  // other bits throw

  // In these, `$` is the suffix for the lane (b, w, d, q, ps, pd), `%` that for a lane twice as wide, `@` that for
  // `MachineOperation::other`, and `#` the bits of that. A mnemonic gains a leading v for 256 bits.
  Text<15> mnemonic;
  Text<25> intrinsic128;
  Text<25> intrinsic256;
  Form form = Form::Plain;
  Meaning meaning = Meaning::Intrinsic;

  [[nodiscard]] constexpr bool takesImmediate() const { return parameters.view().ends_with('i'); }
};

// `parameters` has an s for each scalar. Null if no row fits.
const IntrinsicRow* findIntrinsic(std::string_view method, std::string_view parameters, ir::Lane lane);

// What `Instruction::imm` holds for a `VectorOp::Machine`. Its operands are the method's, less the immediate.
struct MachineOperation {
  const IntrinsicRow* row = nullptr;
  ir::Lane lane = ir::Lane::U8;
  ir::Lane other = ir::Lane::U8;  // of the result; for a gather, of the indices
  u8 immediate = 0;

  [[nodiscard]] i64 encode() const;
  static MachineOperation decode(i64 imm);

  [[nodiscard]] bool hasImmediate() const {
    return row->takesImmediate() || row->fixedImmediate != IntrinsicRow::kNoImmediate;
  }
  // A mnemonic or the name of an intrinsic, with its placeholders filled in.
  [[nodiscard]] std::string spell(std::string_view pattern) const;
};

// Whether the instruction has a V256 among its operands or as its result.
bool isWide(const ir::Instruction& instruction);

}  // namespace hearth::x64
