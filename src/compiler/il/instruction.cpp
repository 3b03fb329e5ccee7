#include "compiler/il/instruction.h"

#include <cstring>

#include "support/error.h"

namespace hearth::il {
namespace {

template <typename T>
T readAt(const u8* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <typename T>
T take(std::span<const u8> il, u32& position) {
  if (il.size() - position < sizeof(T)) refuse("the code ends inside an instruction");
  position += sizeof(T);
  return readAt<T>(il.data() + position - sizeof(T));
}

void generalize(Instruction& instruction) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode;
  auto distanceFrom = [&](Opcode first) { return static_cast<int>(opcode) - static_cast<int>(first); };
  auto become = [&](Opcode general, i64 operand) {
    instruction.opcode = general;
    instruction.operand = operand;
  };
  if (opcode < Ldarg0 || (opcode > BltUnS && opcode != LeaveS)) return;
  if (opcode <= Ldarg3) {
    become(Ldarg, distanceFrom(Ldarg0));
  } else if (opcode <= Ldloc3) {
    become(Ldloc, distanceFrom(Ldloc0));
  } else if (opcode <= Stloc3) {
    become(Stloc, distanceFrom(Stloc0));
  } else if (opcode <= StlocS) {
    instruction.opcode = static_cast<Opcode>(static_cast<int>(Ldarg) + distanceFrom(LdargS));
  } else if (opcode >= LdcI4M1 && opcode <= LdcI48) {
    become(LdcI4, distanceFrom(LdcI40));
  } else if (opcode == LdcI4S) {
    instruction.opcode = LdcI4;
  } else if (opcode == LeaveS) {
    instruction.opcode = Leave;
  } else if (opcode >= BrS) {
    instruction.opcode = static_cast<Opcode>(static_cast<int>(Br) + distanceFrom(BrS));
  }
}

}  // namespace

bool Instruction::fallsThrough() const {
  switch (opcode) {
    case Opcode::Br:
    case Opcode::Leave:
    case Opcode::Ret:
    case Opcode::Jmp:
    case Opcode::Throw:
    case Opcode::Rethrow:
    case Opcode::Endfinally:
    case Opcode::Endfilter: return false;
    default: return true;
  }
}

u32 Instruction::targetCount() const {
  if (opcode == Opcode::Switch) return static_cast<u32>(operand);
  return (opcode >= Opcode::Br && opcode <= Opcode::BltUn) || opcode == Opcode::Leave ? 1 : 0;
}

i64 Instruction::target(u32 index) const {
  return opcode == Opcode::Switch ? i64{next} + readAt<i32>(cases + (index * sizeof(i32))) : operand;
}

Instruction decode(std::span<const u8> il, u32 offset) {
  Instruction instruction{.offset = offset};
  u32 position = offset;
  u16 encoding = take<u8>(il, position);
  if (encoding == kTwoByteEscape) encoding = static_cast<u16>(encoding << 8) | take<u8>(il, position);
  instruction.opcode = static_cast<Opcode>(encoding);

  const OperandKind kind = operandKindOf(instruction.opcode);
  switch (kind) {
    case OperandKind::Undefined: refuse("undefined opcode");
    case OperandKind::None: break;
    case OperandKind::U8: instruction.operand = take<u8>(il, position); break;
    case OperandKind::I8:
    case OperandKind::ShortTarget: instruction.operand = static_cast<i64>(take<i8>(il, position)); break;
    case OperandKind::U16: instruction.operand = take<u16>(il, position); break;
    case OperandKind::I32:
    case OperandKind::Target: instruction.operand = take<i32>(il, position); break;
    case OperandKind::I64: instruction.operand = take<i64>(il, position); break;
    case OperandKind::Token: instruction.operand = take<u32>(il, position); break;
    case OperandKind::Switch:
      instruction.operand = take<u32>(il, position);
      if ((il.size() - position) / sizeof(i32) < static_cast<u64>(instruction.operand)) refuse("truncated switch");
      instruction.cases = il.data() + position;
      position += static_cast<u32>(instruction.operand) * sizeof(i32);
      break;
  }
  if (kind == OperandKind::ShortTarget || kind == OperandKind::Target) instruction.operand += position;
  instruction.next = position;
  generalize(instruction);
  return instruction;
}

void refuse(const char* rule) { throw Error(ErrorKind::InvalidProgram, {}, rule); }

}  // namespace hearth::il
