// Vector operands come from their homes into the scratch registers, and the result goes home from the first of those.
//
// The rest of the baseline's code has no VEX prefix, and is slow while the upper half of any ymm register is in use. So
// an instruction keeps its old encoding where it has one, and one of 256 bits is followed by `vzeroupper`.
#include "baseline/machine_x64.h"

#include <array>

#include "compiler/intrinsic_table_x64.h"
#include "support/error.h"

namespace hearth::baseline {
namespace {

using ir::Type;
using x64::Form;

constexpr std::array kScratchVectors = {kScratchXmm, kScratchXmm2, kScratchXmm3};

x86::Vec scratchVector(size_t index, Type type) {
  if (type == Type::V256) return kScratchVectors[index].ymm();
  return kScratchVectors[index];
}

class MachineEmitter {
 public:
  MachineEmitter(CodeWriter& code, Registers& registers, ConstValue instruction)
      : code_(code),
        registers_(registers),
        instruction_(instruction),
        operation_(x64::MachineOperation::decode(instruction->imm)),
        form_(operation_.row->form),
        mnemonic_(operation_.spell(operation_.row->mnemonic.view())),
        isWide_(x64::isWide(*instruction)) {
    if (isWide_ && !isVex()) mnemonic_.insert(0, 1, 'v');
  }

  void emit() {
    loadOperands();
    arrangeOperands();
    const InstId id = asmjit::InstAPI::stringToInstId(asmjit::Arch::kX64, mnemonic_.data(), mnemonic_.size());
    if (id == Inst::kIdNone) fatal("the baseline compiler knows no instruction {}", mnemonic_);
    const Operand result = defineResult();
    if (hasOwnDestination()) operands_.insert(operands_.begin(), result);
    if (operation_.hasImmediate() && form_ != Form::Gather) operands_.push_back(Imm(operation_.immediate));
    code_.emitOpArray(id, operands_.data(), operands_.size());
    keepResult(result);
    if (isWide_) code_.vzeroupper();
  }

 private:
  [[nodiscard]] bool isVex() const { return mnemonic_.front() == 'v'; }
  [[nodiscard]] bool setsFlags() const {
    return form_ == Form::SetsZero || form_ == Form::SetsCarry || form_ == Form::SetsNeither;
  }

  [[nodiscard]] bool hasOwnDestination() const {
    if (instruction_->type == Type::Void) return false;
    switch (form_) {
      case Form::Plain: return isVex() || vectorCount_ != 2;
      case Form::ByteShift: return isVex();
      case Form::Swapped: return true;
      default: return false;
    }
  }

  // A home for a constant is filled through a scratch register, so all homes are asked for before any is loaded.
  void loadOperands() {
    if (form_ == Form::ThroughRdi) registers_.reserve(kRdi);
    std::array<std::pair<x86::Vec, i32>, kScratchVectors.size()> loads;
    for (ConstValue operand : instruction_->operands) {
      if (ir::isVector(operand->type)) {
        loads[vectorCount_] = {scratchVector(vectorCount_, operand->type), registers_.useVector(operand)};
        operands_.push_back(loads[vectorCount_++].first);
      } else if (form_ == Form::ThroughRdi) {
        registers_.load(kRdi, operand);
      } else if (operand->type == Type::Ptr) {
        operands_.push_back(x86::ptr(registers_.useGp(operand)));
      } else {
        const Type width = instruction_->type != Type::Void ? instruction_->type : operand->type;
        operands_.push_back(gpFor(width, registers_.use(operand)));
      }
    }
    for (const auto& [vector, home] : std::span(loads).first(vectorCount_)) loadVector(vector, home);
  }

  // In halves, as the home was probably just written: a wider load would wait for those stores.
  void loadVector(const x86::Vec& vector, i32 home) {
    code_.emit(isWide_ ? Inst::kIdVmovaps : Inst::kIdMovaps, vector.xmm(), inFrame(home));
    if (vector.isYmm()) code_.vinsertf128(vector.ymm(), vector.ymm(), inFrame(home + 16), 1);
  }

  // In halves too: a home is aligned to 16 bytes, and a store across a cache line would hold up the loads from it.
  void storeVector(const x86::Vec& vector, i32 home) {
    code_.emit(isWide_ ? Inst::kIdVmovaps : Inst::kIdMovaps, inFrame(home), vector.xmm());
    if (vector.isYmm()) code_.vextractf128(inFrame(home + 16), vector.ymm(), 1);
  }

  void arrangeOperands() {
    if (form_ == Form::Swapped) {
      std::swap(operands_[0], operands_[1]);
    } else if (form_ == Form::Gather) {
      auto& address = operands_[1].as<x86::Mem>();
      address.setIndex(operands_[2].as<x86::Vec>(), std::countr_zero(operation_.immediate));
      operands_.erase(operands_.begin() + 2);
    } else if (form_ == Form::Checksum && ir::sizeOf(operation_.lane) < 4) {
      const x86::Gp data = operands_[1].as<x86::Gp>();
      operands_[1] = ir::sizeOf(operation_.lane) == 1 ? x86::Gp(data.r8()) : x86::Gp(data.r16());
    }
  }

  Operand defineResult() {
    const Type type = instruction_->type;
    if (type == Type::Void) return {};
    if (ir::isVector(type)) return scratchVector(0, type);
    const x86::Gp result = gpFor(type, registers_.define(instruction_));
    if (form_ == Form::Checksum) code_.emit(Inst::kIdMov, result, std::exchange(operands_[0], result));
    return result;
  }

  void keepResult(const Operand& result) {
    if (ir::isVector(instruction_->type)) {
      storeVector(result.as<x86::Vec>(), registers_.defineVector(instruction_));
    } else if (setsFlags()) {
      using enum x86::CondCode;
      const auto& flag = result.as<x86::Gp>();
      code_.set(form_ == Form::SetsZero ? kZ : form_ == Form::SetsCarry ? kC : kA, flag.r8());
      code_.movzx(flag, flag.r8());
    }
  }

  CodeWriter& code_;
  Registers& registers_;
  ConstValue instruction_;
  x64::MachineOperation operation_;
  Form form_;
  std::string mnemonic_;
  bool isWide_;
  std::vector<Operand> operands_;
  size_t vectorCount_ = 0;
};

}  // namespace

void emitMachineInstruction(CodeWriter& code, Registers& registers, ConstValue instruction) {
  MachineEmitter(code, registers, instruction).emit();
}

}  // namespace hearth::baseline
