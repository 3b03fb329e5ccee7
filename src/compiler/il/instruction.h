// Decodes IL. Short and macro forms come out as their general form, so `ldarg.0` is Ldarg and `br.s` is Br.
#pragma once

#include <span>

#include "compiler/il/opcodes.h"
#include "support/integers.h"

namespace hearth::il {

struct Instruction {
  Opcode opcode = Opcode::Nop;
  u32 offset = 0;
  u32 next = 0;
  i64 operand = 0;  // a branch's is the offset of its target; a switch's is the number of its cases
  const u8* cases = nullptr;

  [[nodiscard]] u32 token() const { return static_cast<u32>(operand); }
  [[nodiscard]] bool fallsThrough() const;
  [[nodiscard]] u32 targetCount() const;
  [[nodiscard]] i64 target(u32 index) const;  // not validated
};

// Raises InvalidProgram for an undefined opcode or a truncated operand.
Instruction decode(std::span<const u8> il, u32 offset);

// Raises InvalidProgram with the message that dotnet gives, which names no cause. `--dump` prints the broken rule.
[[noreturn]] void refuse(const char* rule);

}  // namespace hearth::il
