#include "compiler/ir/printer.h"

#include <fmt/format.h>

#include <bit>
#include <iterator>
#include <utility>

#include "compiler/ir/vector_ops.h"

namespace hearth::ir {
namespace {

constexpr const char* kOpNames[] = {
#define HEARTH_IR_NAME(name) #name,
    HEARTH_IR_OPS(HEARTH_IR_NAME)
#undef HEARTH_IR_NAME
};
constexpr const char* kTypeNames[] = {"void", "i8",  "u8",  "i16", "u16",  "i32",
                                      "i64",  "ptr", "f32", "f64", "v128", "v256"};
constexpr const char* kConditionNames[] = {"eq", "ne", "lt", "le", "gt", "ge", "ltu", "leu", "gtu", "geu"};
constexpr const char* kFlagNames[] = {"volatile", "invariant", "mayfault", "nonnull", "nonnegative",
                                      "inbounds", "nothrow",   "noreturn", "pure",    "tail"};
constexpr const char* kRegionNames[] = {"catch", "filter", "cleanup"};

const char* nameOf(Type type) { return kTypeNames[static_cast<u8>(type)]; }

std::string operandText(const Instruction& value) {
  switch (value.op) {
    case Op::Const:
      if (value.type == Type::F32) return fmt::format("{}f", std::bit_cast<float>(static_cast<u32>(value.imm)));
      if (value.type == Type::F64) return fmt::format("{}d", std::bit_cast<double>(value.imm));
      return value.type == Type::Ptr ? "null" : std::to_string(value.imm);
    case Op::SymbolAddress: return fmt::format("&[{}]", describe(*value.symbol));
    case Op::SlotAddress: return fmt::format("&slot{}", value.imm);
    case Op::ThreadLocal: return fmt::format("&thread[{}]", value.imm);
    default: return fmt::format("v{}", value.id);
  }
}

void printInstruction(std::string& text, const Instruction& value) {
  auto out = std::back_inserter(text);
  text += "  ";
  if (value.type != Type::Void) fmt::format_to(out, "v{}:{} = ", value.id, nameOf(value.type));
  text += value.op == Op::Vector ? describeVectorOp(value.imm) : kOpNames[static_cast<u8>(value.op)];
  if (value.op == Op::Compare) fmt::format_to(out, ".{}", kConditionNames[static_cast<u8>(value.condition)]);
  if (value.memory != Type::Void) fmt::format_to(out, ".{}", nameOf(value.memory));
  if (value.symbol != nullptr) fmt::format_to(out, " [{}]", describe(*value.symbol));
  const char* separator = " ";
  for (Value operand : value.operands) {
    text += std::exchange(separator, ", ");
    text += operandText(*operand);
  }
  if (value.imm != 0 && value.op != Op::Vector) fmt::format_to(out, " #{}", value.imm);
  if (value.alias != 0) fmt::format_to(out, " alias{}", value.alias);
  for (u32 bit = 0; bit < std::size(kFlagNames); bit++) {
    if (((value.flags >> bit) & 1) != 0) fmt::format_to(out, " {}", kFlagNames[bit]);
  }
}

void printBlock(std::string& text, const Block& block) {
  auto out = std::back_inserter(text);
  fmt::format_to(out, "b{}:{}", block.id, block.cold ? " cold" : "");
  if (block.region != kNone) fmt::format_to(out, " in region{}", block.region);
  for (Value value : block.instructions) {
    text += '\n';
    printInstruction(text, *value);
  }
  for (size_t index = 0; index < block.targets.size(); index++) {
    fmt::format_to(out, " -> b{}", block.targets[index]->id);
    if (!block.weights.empty()) fmt::format_to(out, "({})", block.weights[index]);
  }
  text += '\n';
}

}  // namespace

std::string print(const Function& function) {
  std::string text = fmt::format("function {}\n", function.name);
  auto out = std::back_inserter(text);
  for (size_t index = 0; index < function.regions.size(); index++) {
    const Region& region = function.regions[index];
    fmt::format_to(out, "region{}: {}", index, kRegionNames[static_cast<u8>(region.kind)]);
    if (region.parent != kNone) fmt::format_to(out, " in region{}", region.parent);
    if (function.landings[index] != nullptr) fmt::format_to(out, " lands at b{}", function.landings[index]->id);
    text += '\n';
  }
  for (const Block* block : function.blocks) printBlock(text, *block);
  return text;
}

}  // namespace hearth::ir
