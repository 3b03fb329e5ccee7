// Finds the row of compiler/intrinsic_table_x64.h for a call, and makes its immediate a constant.
#include <algorithm>

#include "compiler/import/instruction_sets.h"
#include "compiler/import/join.h"
#include "compiler/intrinsic_recipes_x64.h"
#include "compiler/vector_builder.h"
#include "compiler/vector_intrinsics.h"
#include "runtime/code_support.h"
#include "support/cpu_features.h"
#include "types/method_desc.h"
#include "types/type_desc.h"

namespace hearth {
namespace {

using ir::Lane;
using ir::Type;
using ir::Value;
using x64::IntrinsicRow;
using x64::Recipe;

bool isTopLevelSetSupported(std::string_view name) {
  const CpuFeatures& cpu = cpuFeatures();
  auto isAmong = [&](std::initializer_list<std::string_view> names) { return std::ranges::count(names, name) != 0; };
  // The recipes for the oldest sets rely on the rest of x86-64-v2, as the baseline does.
  if (isAmong({"X86Base", "Sse", "Sse2", "Sse3", "Ssse3", "Sse41", "Sse42", "Popcnt"})) return cpu.sse42;
  if (isAmong({"Avx", "Avx2", "Fma", "Bmi1", "Bmi2", "Lzcnt"})) return cpu.avx2;
  return (name == "Aes" && cpu.aes) || (name == "Pclmulqdq" && cpu.pclmulqdq);
}

// Of a vector, of what a pointer points to, or of a number. Anything else counts as bytes.
Lane laneIn(TypeHandle type) {
  if (type.isPointer()) type = type.asTypeDesc()->pointee();
  if (vectorTypeOf(type) != Type::Void) type = type.asMethodTable()->instantiation()[0];
  return laneOf(type).value_or(Lane::U8);
}

char letterFor(TypeHandle parameter) {
  if (parameter.isPointer()) return 'p';
  return vectorTypeOf(parameter) != Type::Void ? 'v' : 's';
}

void eraseAll(std::string& text, std::string_view found, size_t keep) {
  for (size_t at = text.find(found); at != std::string::npos; at = text.find(found)) {
    text.erase(at + keep, found.size() - keep);
  }
}

// Leaves the row null if there is none.
x64::Invocation describe(const IntrinsicCall& call) {
  const MethodSignature& signature = call.method->signature();
  x64::Invocation invocation;
  std::string letters;
  for (size_t index = 0; index < signature.parameters.size(); index++) {
    const Operand& argument = call.arguments[index];
    letters += letterFor(signature.parameters[index]);
    invocation.arguments.push_back(argument.kind == Kind::Vector ? argument.value() : call.value(index));
    invocation.lanes.push_back(laneIn(signature.parameters[index]));
  }
  if (!letters.empty())
    invocation.lane = invocation.lanes[std::min(letters.find_first_not_of('s'), letters.size() - 1)];
  invocation.result = ir::widened(call.result().memory);
  invocation.resultLane = laneIn(signature.returnType);

  std::string name(call.name);
  for (const std::string_view sized : {"Vector128", "Vector256"}) eraseAll(name, sized, sized.size() - 3);
  invocation.row = x64::findIntrinsic(name, letters, invocation.lane);
  if (invocation.row != nullptr || name.find("Scalar") == std::string::npos) return invocation;

  eraseAll(name, "Scalar", 0);
  invocation.upperLanes = invocation.arguments[0];
  invocation.row = x64::findIntrinsic(name, letters, invocation.lane);
  if (invocation.row == nullptr && letters == "vv") {
    invocation.arguments.erase(invocation.arguments.begin());
    invocation.row = x64::findIntrinsic(name, "v", invocation.lane);
  }
  return invocation;
}

Operand build(const IntrinsicCall& call, const x64::Invocation& invocation) {
  Value result = x64::followRecipe(call.emitter, invocation);
  return invocation.result != Type::Void ? Emitter::operandOf(call.result(), result) : Operand();
}

// One copy of the instruction for each immediate that it can tell apart.
Operand switchOverImmediate(const IntrinsicCall& call, x64::Invocation invocation, Value immediate) {
  Emitter& emitter = call.emitter;
  const u8 mask = invocation.row->immediateMask;
  Join join(emitter);
  std::vector<ir::Block*> cases;
  for (u32 value = 0; value <= mask; value++) {
    cases.push_back((value & mask) == value ? emitter.newBlock() : cases[value & mask]);
  }
  emitter.switchOn(emitter.binary(ir::Op::And, immediate, emitter.int32(mask)), cases);
  for (u32 value = 0; value <= mask; value++) {
    if ((value & mask) != value) continue;
    emitter.setBlock(cases[value]);
    invocation.immediate = static_cast<u8>(value);
    join.add(emitter, build(call, invocation));
  }
  return join.finish(emitter, call.result());
}

bool isScale(Value value) { return value->isConst() && value->imm <= 8 && std::has_single_bit<u64>(value->imm); }

std::optional<Operand> expandWithImmediate(const IntrinsicCall& call, x64::Invocation invocation) {
  const IntrinsicRow& row = *invocation.row;
  Value immediate = invocation.arguments.back();
  invocation.arguments.pop_back();
  if (!immediate->isConst() && call.emitter.request.method != call.method) return std::nullopt;

  if (row.checksImmediate) immediate = checkedBelow(call.emitter, immediate, row.immediateMask + 1U);
  if (!immediate->isConst()) return switchOverImmediate(call, std::move(invocation), immediate);
  invocation.immediate = static_cast<u8>(immediate->imm & row.immediateMask);
  return build(call, invocation);
}

Operand refuse(const IntrinsicCall& call) {
  call.emitter.callAndEndPath(routines::kThrowPlatformNotSupported);
  return call.emitter.zeroOf(call.result());
}

}  // namespace

bool isInstructionSetSupported(const MethodTable& type) {
  if (const MethodTable* outer = type.enclosingType()) return type.name() == "X64" && isInstructionSetSupported(*outer);
  return type.nameSpace().ends_with(".X86") && isTopLevelSetSupported(type.name());
}

std::optional<Operand> expandInstructionSet(const IntrinsicCall& call) {
  const bool isSupported = isInstructionSetSupported(*call.method->owner());
  if (call.name == "get_IsSupported") return call.emitter.boolean(isSupported);
  if (!call.method->isStatic()) return std::nullopt;
  // The IL of a gather picks among the valid scales, and throws for the others.
  if (call.name.starts_with("Gather") && !isScale(call.value(call.arguments.size() - 1))) return std::nullopt;
  if (!isSupported) return refuse(call);

  x64::Invocation invocation = describe(call);
  if (invocation.row == nullptr) return refuse(call);
  if (invocation.row->recipe == Recipe::Body) return std::nullopt;
  if (invocation.row->recipe == Recipe::DivRem) return emitWideDivision(call, !ir::isUnsigned(invocation.lane));
  if (invocation.row->takesImmediate()) return expandWithImmediate(call, std::move(invocation));
  return build(call, invocation);
}

}  // namespace hearth
