#include "tiering/cache/environment.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <stdexcept>

#include "support/cpu_features.h"
#include "support/near_region.h"
#include "support/options.h"
#include "tiering/cache/format.h"
#include "tiering/optimizer_module.h"

// The linker defines them.
extern "C" char __executable_start[];  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" char _end[];                // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace hearth::cache {
namespace {

// The linker puts the notes right behind the program headers, so `start` need only be the first page of the file.
u64 buildIdIn(Bytes start, const std::string& what) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(start.data());
  const bool hasParts = header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr)) <= start.size();
  const std::span parts(reinterpret_cast<const Elf64_Phdr*>(start.data() + header.e_phoff),
                        hasParts ? header.e_phnum : 0);
  for (const Elf64_Phdr& part : parts) {
    if (part.p_type != PT_NOTE || part.p_offset + part.p_filesz > start.size()) continue;
    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= part.p_filesz;) {
      const auto* note = reinterpret_cast<const Elf64_Nhdr*>(&start[part.p_offset + offset]);
      const size_t size = sizeof *note + alignUp(note->n_namesz, 4) + alignUp(note->n_descsz, 4);
      offset += size;
      if (note->n_type == NT_GNU_BUILD_ID && offset <= part.p_filesz) return XXH3_64bits(note, size);
    }
  }
  throw std::runtime_error(what + " has no build id");
}

u64 optimizerBuildId() {
  const std::string path = optimizerPath();
  alignas(Elf64_Ehdr) u8 start[kPageSize] = {};
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool isRead = file >= 0 && read(file, start, sizeof start) > 0;
  if (file >= 0) close(file);
  if (!isRead) throw std::runtime_error("cannot read " + path);
  return buildIdIn(start, path);
}

}  // namespace

u64 environmentKey() {
  const u64 parts[] = {
      buildIdIn({reinterpret_cast<const u8*>(__executable_start), kPageSize}, "the executable"),
      optimizerBuildId(),
      XXH3_64bits(&cpuFeatures(), sizeof(CpuFeatures)),
      options().tier == TierPolicy::kBaseline ? 1U : 0U,  // then code does not count
  };
  return XXH3_64bits(parts, sizeof parts);
}

u32 executableOffsetOf(const void* address) {
  const auto* byte = static_cast<const char*>(address);
  return byte >= __executable_start && byte < _end ? static_cast<u32>(byte - __executable_start) : kNone;
}

const void* executableAddressAt(u32 offset) { return __executable_start + offset; }

}  // namespace hearth::cache
