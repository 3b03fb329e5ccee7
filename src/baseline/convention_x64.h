// Where System V puts scalar arguments and results.
#pragma once

#include "baseline/registers_x64.h"

namespace hearth::baseline {

// Hands out the registers of arguments, in order.
class ArgumentRegisters {
 public:
  // Gives no register for an argument that goes on the stack.
  Register next(ir::Type type) {
    if (ir::isFloat(type)) {
      HEARTH_CHECK(floats_ < 8);
      return static_cast<Register>(kXmm0 + floats_++);
    }
    constexpr Register kIntegers[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
    if (integers_ < std::size(kIntegers)) return kIntegers[integers_++];
    stackWords_++;
    return kNoRegister;
  }

  [[nodiscard]] u32 floats() const { return floats_; }
  [[nodiscard]] u32 stackWords() const { return stackWords_; }

 private:
  u32 integers_ = 0;
  u32 floats_ = 0;
  u32 stackWords_ = 0;
};

constexpr Register firstResultRegister(ir::Type type) { return ir::isFloat(type) ? kXmm0 : kRax; }

constexpr Register secondResultRegister(ir::Type first, ir::Type second) {
  if (ir::isFloat(first) != ir::isFloat(second)) return firstResultRegister(second);
  return ir::isFloat(second) ? kXmm0 + 1 : kRdx;
}

// Without the target of a CallMethod or a CallAddress.
inline std::span<ir::Value> argumentsOf(ConstValue call) {
  return call->operands.subspan(call->op == ir::Op::CallMethod || call->op == ir::Op::CallAddress ? 1 : 0);
}

}  // namespace hearth::baseline
