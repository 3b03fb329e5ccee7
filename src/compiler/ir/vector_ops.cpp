#include "compiler/ir/vector_ops.h"

#include "compiler/intrinsic_table_x64.h"

namespace hearth::ir {

std::string describeVectorOp(i64 imm) {
#define HEARTH_VECTOR_NAME(name) #name,
  static constexpr const char* kOps[] = {HEARTH_VECTOR_OPS(HEARTH_VECTOR_NAME)};
#undef HEARTH_VECTOR_NAME
  static constexpr const char* kLanes[] = {"I8", "U8", "I16", "U16", "I32", "U32", "I64", "U64", "F32", "F64"};

  const auto [op, lane, detail] = VectorOperation::decode(imm);
  std::string text = std::string(kOps[static_cast<u16>(op)]) + '.';
  if (op == VectorOp::Machine) {
    const auto machine = x64::MachineOperation::decode(imm);
    text += machine.spell(machine.row->mnemonic.view());
  } else {
    text += kLanes[static_cast<u8>(lane)];
  }
  if (detail != 0) text += '.' + std::to_string(detail);
  return text;
}

}  // namespace hearth::ir
