// Loads, stores, block operations and atomics.
#include <bit>
#include <cstring>

#include "baseline/generator_x64.h"
#include "runtime/boundary.h"

namespace hearth::baseline {
namespace {

using ir::Op;
using ir::Type;

constexpr i64 kMaxInlineBytes = 128;
// A small struct was probably just written field by field, and a wider load would wait for those stores.
constexpr u32 kMaxWordwiseBytes = 32;

// The C library is out of reach of a 32-bit distance.
void copyMemory(void* to, const void* from, size_t bytes) noexcept { std::memmove(to, from, bytes); }
void fillMemory(void* to, i32 byte, size_t bytes) noexcept { std::memset(to, byte, bytes); }

// Leaves room to add a frame offset, or a distance within a block that is copied inline.
constexpr bool isDisplacement(i64 offset) { return offset > -(1 << 29) && offset < 1 << 29; }

bool isInlineSize(ConstValue bytes) { return bytes->isConst() && bytes->imm >= 0 && bytes->imm <= kMaxInlineBytes; }

x86::Gp resized(const x86::Gp& reg, u32 bytes) {
  switch (bytes) {
    case 1: return reg.r8();
    case 2: return reg.r16();
    case 4: return reg.r32();
    default: return reg.r64();
  }
}

constexpr InstId extensionOf(Type small) {
  return small == Type::I8 || small == Type::I16 ? Inst::kIdMovsx : Inst::kIdMovzx;
}

// Covers the bytes with the widest pieces that fit, so that aligned words are never split.
template <typename Visit>
void forEachPiece(u32 bytes, u32 widest, Visit visit) {
  for (u32 done = 0; done < bytes;) {
    const u32 piece = std::min(widest, std::bit_floor(bytes - done));
    visit(static_cast<i32>(done), piece);
    done += piece;
  }
}

}  // namespace

Place Generator::placeOf(ConstValue address, i64 offset) {
  ConstValue index = nullptr;
  if (address == fused_) {
    index = address->operands[1];
    address = address->operands[0];
    if (index->isConst()) {
      offset = static_cast<i64>(static_cast<u64>(offset) + static_cast<u64>(std::exchange(index, nullptr)->imm));
    }
  }

  if (!isDisplacement(offset)) {
    const x86::Gp far = registers_.temporary();
    code_.mov(far, offset);
    if (index != nullptr) code_.emit(Inst::kIdAdd, far, registers_.useRegisterOrHome(index));
    return {x86::ptr(registers_.useGp(address), far)};
  }

  auto displacement = static_cast<i32>(offset);
  if (index == nullptr && address->op == Op::SymbolAddress) return {x86::ptr(x86::rip, displacement), address->symbol};
  if (index == nullptr && address->op == Op::ThreadLocal) {
    x86::Mem memory = x86::ptr_abs(static_cast<u64>(address->imm + offset));
    memory.setSegment(x86::fs);
    return {memory};
  }

  x86::Gp base = x86::rbp;
  if (address->op == Op::SlotAddress) {
    displacement += frame_.offsetOfSlot(static_cast<u32>(address->imm));
  } else {
    base = registers_.useGp(address);
  }
  if (index == nullptr) return {x86::ptr(base, displacement)};
  return {x86::ptr(base, registers_.useGp(index), 0, displacement)};
}

void Generator::emitOffset(ConstValue instruction) {
  ConstValue base = instruction->operands[0];
  ConstValue bytes = instruction->operands[1];
  const bool hasPlainPlace = base->op == Op::SlotAddress || base->op == Op::SymbolAddress;
  if (!bytes->isConst() || !hasPlainPlace) return emitBinary(instruction, Inst::kIdAdd, false);
  const Place place = placeOf(base, bytes->imm);
  code_.read(Inst::kIdLea, x86::gpq(registers_.define(instruction)), place);
}

void Generator::loadScalar(ConstValue result, Type memory, const Place& place) {
  const Register reg = registers_.define(result);
  if (ir::isFloat(memory)) {
    code_.read(byPrecision(memory, Inst::kIdMovss, Inst::kIdMovsd), xmmFor(reg), place);
  } else if (ir::isSmallInteger(memory)) {
    code_.read(extensionOf(memory), x86::gpd(reg), place.sized(ir::sizeOf(memory)));
  } else {
    code_.read(Inst::kIdMov, gpFor(memory, reg), place);
  }
}

void Generator::storeScalar(Type memory, const Place& place, ConstValue value) {
  const u32 bytes = ir::sizeOf(memory);
  if (value->isConst() && place.symbol == nullptr && (bytes < 8 || fitsInt32(value->imm))) {
    const u32 unusedBits = 64 - 8 * bytes;
    code_.mov(place.sized(bytes).memory, value->imm << unusedBits >> unusedBits);
  } else if (ir::isFloat(memory)) {
    code_.write(byPrecision(memory, Inst::kIdMovss, Inst::kIdMovsd), place, registers_.useXmm(value));
  } else {
    code_.write(Inst::kIdMov, place, resized(registers_.useGp(value), bytes));
  }
}

void Generator::copyBytes(const Place& to, const Place& from, u32 bytes, u32 widest) {
  forEachPiece(bytes, widest, [&](i32 offset, u32 piece) {
    const InstId move = piece == 16 ? Inst::kIdMovups : Inst::kIdMov;
    const x86::Reg through = piece == 16 ? x86::Reg(kScratchXmm) : x86::Reg(resized(kScratch, piece));
    code_.read(move, through, from.plus(offset));
    code_.write(move, to.plus(offset), through);
  });
}

void Generator::emitLoad(ConstValue load) {
  const Place place = placeOf(load->operands[0], load->imm);
  if (load->has(ir::kMayFault)) enterRangeOf(load);
  if (!ir::isVector(load->memory)) return loadScalar(load, load->memory, place);
  copyBytes({inFrame(registers_.defineVector(load))}, place, ir::sizeOf(load->memory), 16);
}

void Generator::emitStore(ConstValue store) {
  ConstValue value = store->operands[1];
  const Place place = placeOf(store->operands[0], store->imm);
  if (store->has(ir::kMayFault)) enterRangeOf(store);
  if (!ir::isVector(store->memory)) return storeScalar(store->memory, place, value);
  copyBytes(place, {inFrame(registers_.useVector(value))}, ir::sizeOf(store->memory), 16);
}

void Generator::emitCopy(ConstValue instruction) {
  const auto operands = instruction->operands;
  if (instruction->imm != 0 || !isInlineSize(operands[2]))
    return emitRuntimeCall(instruction, HEARTH_ROUTINE(copyMemory));
  const auto bytes = static_cast<u32>(operands[2]->imm);
  const Place to = placeOf(operands[0], 0);
  copyBytes(to, placeOf(operands[1], 0), bytes, bytes <= kMaxWordwiseBytes ? 8 : 16);
  registers_.finish(instruction);
}

void Generator::emitFill(ConstValue instruction) {
  const auto operands = instruction->operands;
  if (!operands[1]->isConst() || !isInlineSize(operands[2])) {
    return emitRuntimeCall(instruction, HEARTH_ROUTINE(fillMemory));
  }
  const auto bytes = static_cast<u32>(operands[2]->imm);
  const u64 word = static_cast<u8>(operands[1]->imm) * 0x0101010101010101;
  const Place to = placeOf(operands[0], 0);
  if (bytes >= 16) repeatWord(kScratchXmm, word);
  if (bytes % 16 != 0) code_.mov(kScratch, word);
  forEachPiece(bytes, 16, [&](i32 offset, u32 piece) {
    if (piece == 16) {
      code_.write(Inst::kIdMovups, to.plus(offset), kScratchXmm);
    } else {
      code_.write(Inst::kIdMov, to.plus(offset), resized(kScratch, piece));
    }
  });
  registers_.finish(instruction);
}

void Generator::extend(const x86::Gp& to, Type small, const x86::Gp& from) {
  code_.emit(extensionOf(small), to.r32(), resized(from, ir::sizeOf(small)));
}

void Generator::emitAtomic(ConstValue instruction) {
  const auto operands = instruction->operands;
  const u32 bytes = ir::sizeOf(instruction->memory);
  HEARTH_CHECK(bytes != 0);
  if (instruction->op == Op::CompareExchange) registers_.reserve(kRax);
  const Place place = placeOf(operands[0], 0);
  if (instruction->has(ir::kMayFault)) enterRangeOf(instruction);

  x86::Gp old = x86::rax;
  if (instruction->op == Op::CompareExchange) {
    const x86::Gp desired = registers_.useGp(operands[2]);
    registers_.load(kRax, operands[1]);
    registers_.defineIn(instruction, kRax);
    code_.lock();
    code_.write(Inst::kIdCmpxchg, place, resized(desired, bytes));
  } else {
    old = x86::gpq(registers_.defineFrom(instruction, operands[1]));
    if (instruction->op == Op::FetchAdd) code_.lock();
    code_.write(instruction->op == Op::FetchAdd ? Inst::kIdXadd : Inst::kIdXchg, place, resized(old, bytes));
  }
  if (ir::isSmallInteger(instruction->memory)) extend(old, instruction->memory, old);
}

}  // namespace hearth::baseline
