// asmjit's assembler, extended by what `CompiledCode` holds besides instructions.
#pragma once

#include <asmjit/x86.h>

#include <span>
#include <vector>

#include "runtime/compiled_code.h"

namespace hearth::baseline {

namespace x86 = asmjit::x86;
using asmjit::Imm;
using asmjit::InstId;
using asmjit::Label;
using asmjit::Operand;
namespace Inst = x86::Inst;  // NOLINT(readability-identifier-naming)

// A memory operand. One with a symbol is relative to rip, and its offset is the distance from the symbol.
struct Place {
  x86::Mem memory;
  const Symbol* symbol = nullptr;

  [[nodiscard]] Place plus(i32 bytes) const { return {memory.cloneAdjusted(bytes), symbol}; }
  [[nodiscard]] Place sized(u32 bytes) const {
    Place copy = *this;
    copy.memory.setSize(bytes);
    return copy;
  }
};

// The prologue depends on the size of the frame, so it is written after the body, and `finish` moves it to the front.
class CodeWriter : public x86::Assembler {
 public:
  CodeWriter();
  CodeWriter(const CodeWriter&) = delete;
  CodeWriter& operator=(const CodeWriter&) = delete;
  ~CodeWriter() override;

  void reset();
  [[nodiscard]] u32 position() const { return static_cast<u32>(offset()); }

  // An instruction on a register and a place. It has no immediate, so a relocation covers its last four bytes.
  void read(InstId instruction, const x86::Reg& to, const Place& from);
  void write(InstId instruction, const Place& to, const x86::Reg& from);
  void callSymbol(const Symbol& symbol);

  // What follows belongs to this site and region. `landing` is invalid outside regions.
  void enterRange(u32 site, u32 region, Label landing);

  // A table of 32-bit distances from its own start to each target. It is laid out behind the instructions.
  Label newJumpTable();
  void addJumpTarget(Label target) { jumpTargets_.push_back({jumpTables_.back(), target}); }

  void beginPrologue();
  void finish(CompiledCode& code);

 private:
  struct JumpTarget {
    Label table;
    Label target;
  };

  struct FatalErrors : asmjit::ErrorHandler {
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;
  };

  void relocate(const Symbol& symbol, i32 distance);
  [[nodiscard]] u32 positionOf(u32 label) const { return static_cast<u32>(holder_.labelOffset(label)); }

  FatalErrors errors_;
  asmjit::CodeHolder holder_;
  std::vector<Relocation> relocations_;
  std::vector<CodeRange> ranges_;  // until `finish`, `landing` is the id of a label
  std::vector<Label> jumpTables_;
  std::vector<JumpTarget> jumpTargets_;
  u32 instructionsEnd_ = 0;
  u32 prologueStart_ = 0;
};

}  // namespace hearth::baseline
