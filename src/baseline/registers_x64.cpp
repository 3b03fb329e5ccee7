#include "baseline/registers_x64.h"

#include <algorithm>
#include <bit>

namespace hearth::baseline {
namespace {

using ir::Op;
using ir::Type;

constexpr u32 bit(Register reg) { return 1U << reg; }
constexpr Register lowest(u32 registers) { return static_cast<Register>(std::countr_zero(registers)); }

constexpr u32 kGeneral = bit(kRax) | bit(kRcx) | bit(kRdx) | bit(kRsi) | bit(kRdi) | bit(kR8) | bit(kR9) | bit(kR10);
constexpr u32 kXmm = ((1U << 13) - 1) << kXmm0;

constexpr u32 classOf(Type type) { return ir::isFloat(type) ? kXmm : kGeneral; }

}  // namespace

void Registers::reset() {
  homes_.reset();
  temporaryHomes_.clear();
  occupied_ = 0;
}

void Registers::beginBlock(const ir::Block& block) {
  while (occupied_ != 0) unbind(lowest(occupied_));
  block_ = block.id;
  locked_ = 0;
  deadReferences_.clear();
}

void Registers::bind(ConstValue value, Register reg) {
  owners_[reg] = value;
  occupied_ |= bit(reg);
  values_[value].reg = reg;
}

void Registers::unbind(Register reg) {
  values_[owners_[reg]].reg = kNoRegister;
  occupied_ &= ~bit(reg);
}

i32 Registers::takeHome(Type type) {
  const i32 home = homes_.take(type);
  std::erase(deadReferences_, home);
  return home;
}

i32 Registers::temporaryHome(Type type) { return temporaryHomes_.emplace_back(type, takeHome(type)).second; }

// Always writes the whole word, so that no part of an older pointer stays.
void Registers::saveInHome(ConstValue value) {
  ValueState& state = values_[value];
  if (state.inHome) return;
  if (state.home == 0) state.home = takeHome(value->type);
  if (state.reg >= kXmm0) {
    code_.movsd(inFrame(state.home), xmmFor(state.reg));
  } else {
    code_.mov(inFrame(state.home), x86::gpq(state.reg));
  }
  state.inHome = true;
}

Register Registers::allocate(Type type, Register hint) {
  const u32 candidates = classOf(type) & ~locked_;
  const u32 free = candidates & ~occupied_;
  Register reg = kNoRegister;
  if (hint != kNoRegister && (free & bit(hint)) != 0) {
    reg = hint;
  } else if (free != 0) {
    reg = lowest(free);
  } else {
    // IL computes on a stack, so the oldest value tends to be needed last.
    reg = lowest(candidates);
    for (u32 rest = candidates; rest != 0; rest &= rest - 1) {
      if (owners_[lowest(rest)]->id < owners_[reg]->id) reg = lowest(rest);
    }
    saveInHome(owners_[reg]);
    unbind(reg);
  }
  locked_ |= bit(reg);
  return reg;
}

void Registers::reserve(Register reg) {
  locked_ |= bit(reg);
  if ((occupied_ & bit(reg)) == 0) return;
  ConstValue value = owners_[reg];
  const u32 free = kGeneral & ~occupied_ & ~locked_;
  if (free == 0) saveInHome(value);
  unbind(reg);
  if (free == 0) return;
  const auto other = static_cast<Register>(std::bit_width(free) - 1);
  copy(other, reg);
  bind(value, other);
}

void Registers::copy(Register to, Register from) {
  if (to == from) return;
  if (to >= kXmm0) {
    code_.movaps(xmmFor(to), xmmFor(from));
  } else {
    code_.mov(x86::gpq(to), x86::gpq(from));
  }
}

void Registers::materialize(Register to, ConstValue value) {
  if (to >= kXmm0) {
    if (value->imm == 0) {
      code_.xorps(xmmFor(to), xmmFor(to));
    } else {
      code_.mov(kScratch, value->imm);
      code_.movq(xmmFor(to), kScratch);
    }
    return;
  }
  const x86::Gpq reg = x86::gpq(to);
  switch (value->op) {
    case Op::SymbolAddress: code_.read(Inst::kIdLea, reg, {x86::ptr(x86::rip), value->symbol}); break;
    case Op::SlotAddress: code_.lea(reg, inFrame(frame_.offsetOfSlot(static_cast<u32>(value->imm)))); break;
    case Op::ThreadLocal: {
      // The first word of a thread's control block points to itself.
      x86::Mem self = x86::ptr_abs(0);
      self.setSegment(x86::fs);
      code_.mov(reg, self);
      code_.lea(reg, x86::ptr(reg, static_cast<i32>(value->imm)));
      break;
    }
    default: code_.mov(gpFor(value->type, to), value->imm); break;
  }
}

void Registers::load(Register to, ConstValue value) {
  if (ir::isFloating(value->op)) return materialize(to, value);
  const ValueState& state = values_[value];
  if (state.reg != kNoRegister) return copy(to, state.reg);
  HEARTH_CHECK(state.home != 0);
  if (to >= kXmm0) {
    code_.movsd(xmmFor(to), inFrame(state.home));
  } else {
    code_.mov(x86::gpq(to), inFrame(state.home));
  }
}

Register Registers::use(ConstValue value) {
  ValueState& state = values_[value];
  if (state.reg != kNoRegister) {
    locked_ |= bit(state.reg);
    return state.reg;
  }
  const Register reg = allocate(value->type, state.hint);
  load(reg, value);
  if (!ir::isFloating(value->op)) {
    bind(value, reg);
    state.inHome = true;
  }
  return reg;
}

Operand Registers::useRegisterOrHome(ConstValue value) {
  const ValueState& state = values_[value];
  if (state.reg == kNoRegister && state.home != 0) return inFrame(state.home, ir::sizeOf(value->type));
  if (ir::isFloat(value->type)) return useXmm(value);
  return useGp(value);
}

Operand Registers::useAny(ConstValue value) {
  if (isImmediate(value)) return Imm(value->imm);
  return useRegisterOrHome(value);
}

i32 Registers::useVector(ConstValue value) {
  if (!value->isConst()) return values_[value].home;
  const i32 home = temporaryHome(value->type);
  code_.xorps(kScratchXmm, kScratchXmm);
  code_.movaps(inFrame(home), kScratchXmm);
  if (value->type == Type::V256) code_.movaps(inFrame(home + 16), kScratchXmm);
  return home;
}

Register Registers::define(ConstValue result) {
  const Register reg = allocate(result->type, values_[result].hint);
  defineIn(result, reg);
  return reg;
}

Register Registers::defineFrom(ConstValue result, ConstValue operand) {
  const ValueState& state = values_[operand];
  const Register source = state.reg;
  if (source != kNoRegister) {
    locked_ |= bit(source);
    if (state.usesLeft == 1) {
      unbind(source);
      defineIn(result, source);
      return source;
    }
  }
  const Register reg = define(result);
  load(reg, operand);
  return reg;
}

void Registers::defineIn(ConstValue result, Register reg) {
  bind(result, reg);
  // A cold block is emitted after the blocks that load its values.
  values_[result].inHome = false;
}

void Registers::defineOnStack(ConstValue parameter, i32 offset) {
  values_[parameter].home = offset;
  values_[parameter].inHome = true;
}

i32 Registers::defineVector(ConstValue result) {
  ValueState& state = values_[result];
  if (state.home == 0) state.home = takeHome(result->type);
  state.inHome = true;
  return state.home;
}

// The block has no further use for the value.
void Registers::discard(ConstValue value) {
  const ValueState& state = values_[value];
  if (state.reg != kNoRegister) unbind(state.reg);
  if (state.home >= 0) return;
  if (!state.shared) homes_.give(value->type, state.home);
  if (value->type == Type::Ptr && state.lastUse == block_ && state.diesAtLastUse) deadReferences_.push_back(state.home);
}

void Registers::releaseOperands(ConstValue instruction) {
  for (ConstValue operand : instruction->operands) {
    if (--values_[operand].usesLeft == 0) discard(operand);
  }
}

void Registers::finishResult(ConstValue instruction) {
  if (instruction->type != Type::Void) {
    const ValueState& state = values_[instruction];
    if (state.shared) saveInHome(instruction);
    if (state.usesLeft == 0) discard(instruction);
  }
  for (const auto& [type, home] : temporaryHomes_) homes_.give(type, home);
  temporaryHomes_.clear();
  locked_ = 0;
}

// Emits each move whose target no other move still reads. If there is none, only cycles are left, and a swap ends one
// of their moves.
void Registers::moveBetweenRegisters(std::span<Move> moves) {
  std::array<Register, 32> sourceOf;
  u32 pending = 0;
  for (const auto& [to, value] : moves) {
    sourceOf[to] = values_[value].reg;
    if (sourceOf[to] != kNoRegister && sourceOf[to] != to) pending |= bit(to);
  }
  while (pending != 0) {
    u32 sources = 0;
    for (u32 rest = pending; rest != 0; rest &= rest - 1) sources |= bit(sourceOf[lowest(rest)]);
    if (const u32 ready = pending & ~sources; ready != 0) {
      for (u32 rest = ready; rest != 0; rest &= rest - 1) copy(lowest(rest), sourceOf[lowest(rest)]);
      pending &= ~ready;
      continue;
    }
    const Register to = lowest(pending);
    const Register from = sourceOf[to];
    if (to >= kXmm0) {
      code_.movaps(kScratchXmm, xmmFor(to));
      copy(to, from);
      code_.movaps(xmmFor(from), kScratchXmm);
    } else {
      code_.xchg(x86::gpq(to), x86::gpq(from));
    }
    pending &= ~bit(to);
    for (u32 rest = pending; rest != 0; rest &= rest - 1) {
      const Register other = lowest(rest);
      if (sourceOf[other] != to) continue;
      sourceOf[other] = from;
      if (other == from) pending &= ~bit(other);
    }
  }
}

void Registers::passOperands(ConstValue instruction, std::span<Move> moves) {
  for (u32 rest = occupied_; rest != 0; rest &= rest - 1) {
    ConstValue value = owners_[lowest(rest)];
    if (values_[value].usesLeft > std::ranges::count(instruction->operands, value)) saveInHome(value);
  }
  moveBetweenRegisters(moves);
  for (const auto& [to, value] : moves) {
    if (values_[value].reg == kNoRegister) load(to, value);
  }
  while (occupied_ != 0) unbind(lowest(occupied_));
  releaseOperands(instruction);
  locked_ = 0;
}

void Registers::vacate() {
  while (occupied_ != 0) {
    saveInHome(owners_[lowest(occupied_)]);
    unbind(lowest(occupied_));
  }
  locked_ = 0;
}

void Registers::clearDeadReferences() {
  for (const i32 home : deadReferences_) code_.mov(inFrame(home, 8), 0);
  deadReferences_.clear();
}

}  // namespace hearth::baseline
