#include "optimizer/disassembler.h"

#include <fmt/format.h>
#include <llvm-c/Disassembler.h>

#include <algorithm>
#include <memory>
#include <span>

#include "optimizer/failure.h"
#include "optimizer/target.h"

namespace hearth::optimizer {
namespace {

constexpr size_t kDataBytesPerLine = 16;

std::string describeRange(const CompiledCode& code, const CodeRange& range) {
  std::string text;
  for (u32 site = range.site; site < code.sites.size(); site = code.sites[site].caller) {
    text += fmt::format("{}IL_{:04x}", text.empty() ? " " : " inlined at ", code.sites[site].ilOffset);
  }
  if (range.region != kNone) text += fmt::format(" region {}, lands at {:04x}", range.region, range.landing);
  return text.empty() ? text : "      ;" + text + "\n";
}

// The decoder prints the operand of a jump as a distance, unless a symbolizer is present; this one knows no names.
const char* findNoSymbol(void* /*context*/, uint64_t /*value*/, uint64_t* referenceType, uint64_t /*address*/,
                         const char** /*referenceName*/) {
  *referenceType = LLVMDisassembler_ReferenceType_InOut_None;
  return nullptr;
}

}  // namespace

std::string disassemble(const CompiledCode& code, std::string (*describe)(const Symbol&)) {
  initializeTarget();
  const std::unique_ptr<void, decltype(&LLVMDisasmDispose)> decoder(
      LLVMCreateDisasm(kTargetTriple, nullptr, 0, nullptr, findNoSymbol), LLVMDisasmDispose);
  if (decoder == nullptr) throw Failure("LLVM has no disassembler for this target");
  LLVMSetDisasmOptions(decoder.get(), LLVMDisassembler_Option_AsmPrinterVariant);

  std::vector<Relocation> relocations = code.relocations;
  std::ranges::sort(relocations, {}, &Relocation::offset);
  auto relocation = relocations.begin();
  auto range = code.ranges.begin();
  std::vector<u8> bytes = code.bytes;

  std::string listing;
  for (size_t offset = 0; offset < code.instructionBytes;) {
    for (; range != code.ranges.end() && range->start <= offset; ++range) listing += describeRange(code, *range);
    char buffer[256] = "";
    const size_t size = LLVMDisasmInstruction(decoder.get(), &bytes[offset], code.instructionBytes - offset, offset,
                                              buffer, sizeof(buffer));
    std::string text = size != 0 ? buffer : fmt::format(" .byte {:#04x}", bytes[offset]);
    std::ranges::replace(text, '\t', ' ');
    listing += fmt::format("{:04x} {}", offset, text);
    offset += std::max<size_t>(size, 1);
    for (; relocation != relocations.end() && relocation->offset < offset; ++relocation) {
      const i64 displacement = relocation->addend + static_cast<i64>(offset - relocation->offset);
      listing += "  ; " + describe(relocation->symbol) + (displacement != 0 ? fmt::format("{:+}", displacement) : "");
    }
    listing += '\n';
  }
  for (size_t offset = code.instructionBytes; offset < bytes.size(); offset += kDataBytesPerLine) {
    const auto line = std::span(bytes).subspan(offset, std::min(kDataBytesPerLine, bytes.size() - offset));
    listing += fmt::format("{:04x}  .data {:02x}\n", offset, fmt::join(line, " "));
  }
  return listing;
}

}  // namespace hearth::optimizer
