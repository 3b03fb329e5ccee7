// gdb keeps a breakpoint in one function, and reads a list of object files from one variable; both go by fixed names.
// Each function gets an ELF file of its own, with a symbol and the rule that finds its caller.
#include <elf.h>

#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "diagnostics/gdb_symbols.h"

namespace {

struct Entry {
  Entry* next;
  Entry* previous;
  const char* file;
  uint64_t fileSize;
};

enum class Action : uint32_t { None, Add, Remove };

struct Registry {
  uint32_t version;
  Action action;
  Entry* subject;
  Entry* first;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::used, gnu::retain]] constinit Registry __jit_debug_descriptor = {1, Action::None, nullptr, nullptr};
[[gnu::used, gnu::noinline]] void __jit_debug_register_code() { asm volatile("" ::: "memory"); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace hearth::diagnostics {
namespace {

// DWARF call frame information: the caller's stack pointer is rbp + 16, below which lie the return address and its rbp.
struct [[gnu::packed]] FrameRule {
  u32 commonLength = 20;
  u32 commonId = ~0U;
  u8 common[16] = {1, 0, 1, 0x78, 16, 0x0C, 6, 16, 0x90, 1, 0x86, 2};
  u32 length = 20;
  u32 commonOffset = 0;
  u64 start = 0;
  u64 size = 0;
};

enum Section : u16 { kNull, kText, kFrames, kSymbols, kNames, kSectionCount };

// The name of the symbol follows it, and extends `names`.
struct ObjectFile {
  Elf64_Ehdr header = {};
  Elf64_Shdr sections[kSectionCount] = {};
  FrameRule frames;
  Elf64_Sym symbols[2] = {};
  char names[40] = "\0.text\0.debug_frame\0.symtab\0.strtab";
};

std::string objectFileFor(std::string_view name, std::span<const u8> code) {
  const auto start = reinterpret_cast<u64>(code.data());
  ObjectFile file;
  file.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_REL,
                 .e_machine = EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_entry = 0,
                 .e_phoff = 0,
                 .e_shoff = offsetof(ObjectFile, sections),
                 .e_flags = 0,
                 .e_ehsize = sizeof file.header,
                 .e_phentsize = 0,
                 .e_phnum = 0,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = kSectionCount,
                 .e_shstrndx = kNames};
  u32 nextName = 1;
  const auto place = [&](Section index, u32 type, size_t offset, size_t size) -> Elf64_Shdr& {
    Elf64_Shdr& section = file.sections[index] = {nextName, type, 0, 0, offset, size, 0, 0, 1, 0};
    nextName += std::strlen(file.names + nextName) + 1;
    return section;
  };
  Elf64_Shdr& text = place(kText, SHT_NOBITS, 0, code.size());
  text.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
  text.sh_addr = start;
  place(kFrames, SHT_PROGBITS, offsetof(ObjectFile, frames), sizeof file.frames);
  Elf64_Shdr& symbols = place(kSymbols, SHT_SYMTAB, offsetof(ObjectFile, symbols), sizeof file.symbols);
  symbols.sh_link = kNames;
  symbols.sh_info = 1;
  symbols.sh_entsize = sizeof(Elf64_Sym);
  place(kNames, SHT_STRTAB, offsetof(ObjectFile, names), sizeof file.names + name.size() + 1);
  file.frames.start = start;
  file.frames.size = code.size();
  file.symbols[1] = {sizeof file.names, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, kText, 0, code.size()};
  return std::string(reinterpret_cast<const char*>(&file), sizeof file).append(name) + '\0';
}

struct Symbol {
  Entry entry;
  std::string file;
};

constinit std::mutex lock;

std::map<const u8*, Symbol>& symbols() {
  static auto* const kInstance = new std::map<const u8*, Symbol>;
  return *kInstance;
}

void tell(Action action, Entry& entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.subject = &entry;
  __jit_debug_register_code();
}

}  // namespace

void addGdbSymbol(std::string_view name, std::span<const u8> code) {
  const std::lock_guard guard(lock);
  auto& [entry, file] = symbols()[code.data()];
  file = objectFileFor(name, code);
  entry = {__jit_debug_descriptor.first, nullptr, file.data(), file.size()};
  if (entry.next != nullptr) entry.next->previous = &entry;
  __jit_debug_descriptor.first = &entry;
  tell(Action::Add, entry);
}

void removeGdbSymbols(std::span<const u8> memory) {
  const std::lock_guard guard(lock);
  const auto end = symbols().lower_bound(memory.data() + memory.size());
  for (auto symbol = symbols().lower_bound(memory.data()); symbol != end; symbol = symbols().erase(symbol)) {
    Entry& entry = symbol->second.entry;
    (entry.previous != nullptr ? entry.previous->next : __jit_debug_descriptor.first) = entry.next;
    if (entry.next != nullptr) entry.next->previous = entry.previous;
    tell(Action::Remove, entry);
  }
}

}  // namespace hearth::diagnostics
