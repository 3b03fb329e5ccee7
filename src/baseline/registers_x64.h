// Register allocation within one block.
//
// No register holds anything where a block begins or a call returns. A scalar stays in its register until its last use
// in the block, or until the register is needed and the value goes to its home. Vectors never leave their homes.
// Constants and addresses that belong to no block are made anew at each use.
//
// A register that an instruction has asked for is locked until `finish`. Nothing that the allocator emits changes the
// flags, but all of it must run: an instruction with branches of its own asks for its registers before them.
//
// The collector scans frames conservatively, so the home of a dead reference is zeroed before the next call or jump.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "baseline/code_writer_x64.h"
#include "baseline/liveness.h"

namespace hearth::baseline {

using ConstValue = const ir::Instruction*;

// General registers have their hardware numbers, and the xmm registers follow.
using Register = u8;
constexpr Register kRax = 0, kRcx = 1, kRdx = 2, kRsi = 6, kRdi = 7, kR8 = 8, kR9 = 9, kR10 = 10, kR11 = 11, kXmm0 = 16;

// Never allocated. The allocator itself uses r11, but only to make a floating-point constant.
constexpr x86::Gpq kScratch = x86::r11;
constexpr x86::Xmm kScratchXmm = x86::xmm15, kScratchXmm2 = x86::xmm14, kScratchXmm3 = x86::xmm13;

constexpr bool fitsInt32(i64 value) { return value == static_cast<i32>(value); }
inline bool isImmediate(ConstValue value) {
  return value->isConst() && value->type <= ir::Type::Ptr && fitsInt32(value->imm);
}

inline x86::Gp gpFor(ir::Type type, Register reg) {
  if (type == ir::Type::I32) return x86::gpd(reg);
  return x86::gpq(reg);
}
inline x86::Xmm xmmFor(Register reg) { return x86::xmm(reg - kXmm0); }
inline x86::Mem inFrame(i32 offset, u32 bytes = 0) { return x86::ptr(x86::rbp, offset, bytes); }

struct Move {
  Register to;
  ConstValue value;
};

class Registers {
 public:
  Registers(CodeWriter& code, Frame& frame, Liveness& values)
      : code_(code), frame_(frame), values_(values), homes_(frame) {}

  void reset();
  void beginBlock(const ir::Block& block);

  // Operands, which the instruction only reads.
  Register use(ConstValue value);
  x86::Gp useGp(ConstValue value) { return gpFor(value->type, use(value)); }
  x86::Xmm useXmm(ConstValue value) { return xmmFor(use(value)); }
  Operand useRegisterOrHome(ConstValue value);
  Operand useAny(ConstValue value);  // may also be an immediate
  i32 useVector(ConstValue value);

  // Results. `defineFrom` gives a register that starts out with the value of `operand`.
  Register define(ConstValue result);
  Register defineFrom(ConstValue result, ConstValue operand);
  void defineIn(ConstValue result, Register reg);
  void defineOnStack(ConstValue parameter, i32 offset);
  i32 defineVector(ConstValue result);

  // Empties and locks a register that the instruction cannot do without. Comes before all other requests.
  void reserve(Register reg);
  // These last until `finish`.
  x86::Gp temporary() { return x86::gpq(allocate(ir::Type::I64)); }
  i32 temporaryHome(ir::Type type);
  // For an instruction with more operands than there are registers: it is done with those it has used so far.
  void unlock() { locked_ = 0; }
  // Copies the value into a register that is reserved or scratch.
  void load(Register to, ConstValue value);

  // Ends an instruction: writes a shared result to its home, and frees what the instruction used last.
  void finish(ConstValue instruction) {
    finishResult(instruction);
    releaseOperands(instruction);
  }
  // Its halves, for an instruction that is part of another, or whose operands were passed.
  void releaseOperands(ConstValue instruction);
  void finishResult(ConstValue instruction);

  // Moves the operands of a call or a return into place at once, releases them, and gives up every register.
  void passOperands(ConstValue instruction, std::span<Move> moves);
  // Sends every value home and gives up every register.
  void vacate();
  void clearDeadReferences();

 private:
  Register allocate(ir::Type type, Register hint = kNoRegister);
  void bind(ConstValue value, Register reg);
  void unbind(Register reg);
  void saveInHome(ConstValue value);
  void copy(Register to, Register from);
  void materialize(Register to, ConstValue value);
  void moveBetweenRegisters(std::span<Move> moves);
  void discard(ConstValue value);
  i32 takeHome(ir::Type type);

  CodeWriter& code_;
  Frame& frame_;
  Liveness& values_;
  HomePool homes_;
  u32 block_ = 0;
  u32 occupied_ = 0;
  u32 locked_ = 0;
  std::array<ConstValue, 32> owners_{};
  std::vector<i32> deadReferences_;
  std::vector<std::pair<ir::Type, i32>> temporaryHomes_;
};

}  // namespace hearth::baseline
