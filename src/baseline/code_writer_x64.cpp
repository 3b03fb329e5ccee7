#include "baseline/code_writer_x64.h"

#include "support/error.h"

namespace hearth::baseline {

static_assert(asmjit::Globals::kInvalidId == kNone);

void CodeWriter::FatalErrors::handleError(asmjit::Error, const char* message, asmjit::BaseEmitter*) {
  fatal("the baseline compiler cannot assemble an instruction: {}", message);
}

CodeWriter::CodeWriter() { setErrorHandler(&errors_); }

CodeWriter::~CodeWriter() { holder_.reset(); }

void CodeWriter::reset() {
  holder_.reset(asmjit::ResetPolicy::kSoft);
  holder_.init(asmjit::Environment::host());
  holder_.attach(this);
  addEncodingOptions(asmjit::EncodingOptions::kOptimizeForSize);
  relocations_.clear();
  ranges_.assign(1, {});
  jumpTables_.clear();
  jumpTargets_.clear();
}

void CodeWriter::relocate(const Symbol& symbol, i32 distance) {
  relocations_.push_back({position() - 4, distance - 4, symbol});
}

void CodeWriter::read(InstId instruction, const x86::Reg& to, const Place& from) {
  emit(instruction, to, from.memory);
  if (from.symbol != nullptr) relocate(*from.symbol, from.memory.offsetLo32());
}

void CodeWriter::write(InstId instruction, const Place& to, const x86::Reg& from) {
  emit(instruction, to.memory, from);
  if (to.symbol != nullptr) relocate(*to.symbol, to.memory.offsetLo32());
}

void CodeWriter::callSymbol(const Symbol& symbol) {
  static constexpr u8 kCallRelative[] = {0xE8, 0, 0, 0, 0};
  embed(kCallRelative, sizeof kCallRelative);
  relocate(symbol, 0);
}

void CodeWriter::enterRange(u32 site, u32 region, Label landing) {
  if (ranges_.back().site == site && ranges_.back().region == region) return;
  ranges_.push_back({position(), site, region, landing.id()});
}

Label CodeWriter::newJumpTable() { return jumpTables_.emplace_back(newLabel()); }

void CodeWriter::beginPrologue() {
  instructionsEnd_ = position();
  for (const auto& [table, target] : jumpTargets_) {
    if (!holder_.isLabelBound(table)) bind(table);
    embedUInt32(positionOf(target.id()) - positionOf(table.id()));
  }
  prologueStart_ = position();
}

void CodeWriter::finish(CompiledCode& code) {
  HEARTH_CHECK(!holder_.hasUnresolvedLinks());
  const u8* bytes = bufferData();
  const u32 shift = position() - prologueStart_;
  code.bytes.reserve(position());
  code.bytes.assign(bytes + prologueStart_, bytes + position());
  code.bytes.insert(code.bytes.end(), bytes, bytes + prologueStart_);
  code.instructionBytes = instructionsEnd_ + shift;

  code.relocations = relocations_;
  for (Relocation& relocation : code.relocations) relocation.offset += shift;

  // The first range stays where it is, and covers the prologue.
  code.ranges = ranges_;
  for (CodeRange& range : std::span(code.ranges).subspan(1)) {
    range.start += shift;
    if (range.landing != kNone) range.landing = positionOf(range.landing) + shift;
  }
}

}  // namespace hearth::baseline
