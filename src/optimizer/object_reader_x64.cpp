// A linker for one ELF object: it lays the constants out behind the text, and resolves what refers to either.
#include <elf.h>

#include <cstring>

#include "optimizer/failure.h"
#include "optimizer/object_names.h"
#include "optimizer/object_reader.h"

namespace hearth::optimizer {
namespace {

class ObjectReader {
 public:
  ObjectReader(std::string_view object, std::span<const Symbol> symbols, const Environment& environment)
      : object_(object), symbols_(symbols), environment_(environment) {
    const Elf64_Ehdr& header = *tableAt<Elf64_Ehdr>(0);
    sections_ = {tableAt<Elf64_Shdr>(header.e_shoff), header.e_shnum};
    sectionNames_ = tableAt<char>(sections_[header.e_shstrndx].sh_offset);
    placements_.resize(sections_.size(), kNone);
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_SYMTAB) continue;
      entries_ = contentsOf<Elf64_Sym>(section);
      entryNames_ = tableAt<char>(sections_[section.sh_link].sh_offset);
    }
  }

  CompiledCode read(const FrameFacts& facts) {
    place(".text");
    code_.instructionBytes = code_.bytes.size();
    place(".rodata");
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA || placements_[section.sh_info] == kNone) continue;
      for (const Elf64_Rela& relocation : contentsOf<Elf64_Rela>(section)) {
        relocate(placements_[section.sh_info] + relocation.r_offset, relocation);
      }
    }
    readRanges(facts);
    code_.filterFrameOffset = facts.filterFrameOffset;
    return std::move(code_);
  }

 private:
  template <typename T>
  const T* tableAt(size_t offset) const {
    return reinterpret_cast<const T*>(object_.data() + offset);
  }

  template <typename T>
  std::span<const T> contentsOf(const Elf64_Shdr& section) const {
    return {tableAt<T>(section.sh_offset), section.sh_size / sizeof(T)};
  }

  void place(std::string_view prefix) {
    for (size_t index = 0; index < sections_.size(); index++) {
      const Elf64_Shdr& section = sections_[index];
      if (!std::string_view(sectionNames_ + section.sh_name).starts_with(prefix)) continue;
      if (section.sh_addralign > CompiledCode::kAlignment) throw Failure("a constant needs too strict an alignment");
      code_.bytes.resize(alignUp(code_.bytes.size(), section.sh_addralign));
      placements_[index] = code_.bytes.size();
      const std::span<const u8> contents = contentsOf<u8>(section);
      code_.bytes.insert(code_.bytes.end(), contents.begin(), contents.end());
    }
  }

  void relocate(u32 offset, const Elf64_Rela& relocation) {
    const u32 type = ELF64_R_TYPE(relocation.r_info);
    if (type != R_X86_64_PC32 && type != R_X86_64_PLT32) throw Failure("relocation of type " + std::to_string(type));

    const Elf64_Sym& entry = entries_[ELF64_R_SYM(relocation.r_info)];
    if (entry.st_shndx == SHN_UNDEF) {
      code_.relocations.push_back({offset, static_cast<i32>(relocation.r_addend), symbolNamed(nameOf(entry))});
      return;
    }
    if (entry.st_shndx >= placements_.size() || placements_[entry.st_shndx] == kNone) {
      throw Failure("the code refers to data that is not constant");
    }
    const auto distance = static_cast<i32>(placements_[entry.st_shndx] + entry.st_value + relocation.r_addend - offset);
    std::memcpy(&code_.bytes[offset], &distance, sizeof(distance));
  }

  std::string_view nameOf(const Elf64_Sym& entry) const { return entryNames_ + entry.st_name; }

  Symbol symbolNamed(std::string_view name) const {
    if (const std::optional<u32> index = indexInObjectName(NameKind::Symbol, name)) return symbols_[*index];
    if (name == "memcpy" || name == "memmove") return Symbol::of(environment_.moveMemory);
    if (name == "memset") return Symbol::of(environment_.fillMemory);
    throw Failure("the code calls the library function " + std::string(name));
  }

  void readRanges(const FrameFacts& facts) {
    std::vector<u32> labels(facts.labelCount);
    for (const Elf64_Sym& entry : entries_) {
      if (const auto index = indexInObjectName(NameKind::Label, nameOf(entry))) labels[*index] = entry.st_value;
    }
    code_.ranges.emplace_back();
    for (CodeRange range : facts.ranges) {
      range.start = labels[range.start];
      if (range.landing != kNone) range.landing = labels[range.landing];
      code_.ranges.push_back(range);
    }
  }

  std::string_view object_;
  std::span<const Symbol> symbols_;
  const Environment& environment_;
  std::span<const Elf64_Shdr> sections_;
  std::span<const Elf64_Sym> entries_;
  const char* sectionNames_ = nullptr;
  const char* entryNames_ = nullptr;
  std::vector<u32> placements_;  // of each section in the code
  CompiledCode code_;
};

}  // namespace

CompiledCode readObject(std::string_view object, std::span<const Symbol> symbols, const Environment& environment,
                        const FrameFacts& facts) {
  return ObjectReader(object, symbols, environment).read(facts);
}

}  // namespace hearth::optimizer
