// Turns a signature into the scalars that the back ends pass.
//
// Managed calls follow the platform's C convention, so that a C++ function can stand for a method. They differ in two
// ways. A struct that does not fit in registers travels as a pointer to a copy that the callee may change. And the
// result buffer comes last, so that `this` is always first.
#pragma once

#include <span>
#include <vector>

#include "compiler/shape.h"

namespace hearth {

enum class Convention : u8 { Managed, Native };

// One scalar argument or result.
struct Word {
  enum class Role : u8 {
    Whole,         // the value of `argument`
    Piece,         // the `size` bytes at `offset` in it
    Address,       // the address of a copy of it
    ResultBuffer,  // where the result goes
    Padding,       // fills a register, so that what follows goes on the stack
  };

  Role role = Role::Whole;
  ir::Type memory = ir::Type::I64;  // wider than `size` if that is no power of two
  u8 size = 0;
  bool isOnStack = false;
  u32 argument = 0;
  u32 offset = 0;

  // On the stack, every word is an I64 or a Ptr.
  [[nodiscard]] ir::Type passedAs() const {
    return isOnStack && memory != ir::Type::Ptr ? ir::Type::I64 : ir::widened(memory);
  }
};

struct CallLayout {
  std::vector<Word> arguments;  // those on the stack come last
  std::vector<Word> results;
  u32 stackWords = 0;
};

CallLayout layOutCall(std::span<const Shape> parameters, const Shape& result, Convention convention);

}  // namespace hearth
