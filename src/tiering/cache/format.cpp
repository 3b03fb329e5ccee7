#include "tiering/cache/format.h"

#include <xxhash.h>

namespace hearth::cache {

u32 Entry::computeChecksum() const { return static_cast<u32>(XXH3_64bits(&size, size - sizeof checksum)); }

u64 computeChecksum(const SegmentHeader& header, std::span<const Bytes, 3> tables) {
  std::array<u64, 4> parts{XXH3_64bits(&header.environment, sizeof header - sizeof header.checksum)};
  for (size_t i = 0; i < tables.size(); ++i) parts[i + 1] = XXH3_64bits(tables[i].data(), tables[i].size());
  return XXH3_64bits(parts.data(), sizeof parts);
}

void writeModules(Writer& writer, std::span<const StoredModule> modules) {
  writer.number(modules.size());
  for (const StoredModule& module : modules) {
    for (const u64 word : {module.key, module.stamp, module.content[0], module.content[1]}) writer.number(word);
    writer.block(bytesOf<char>(module.name));
    writer.number(module.isListed ? 1 : 0);
    writer.number(module.references.size());
    for (const StoredModule::Reference& reference : module.references) {
      writer.number(reference.row);
      writer.optional(reference.target);
      writer.number(reference.isPredictable ? 1 : 0);
    }
  }
}

std::vector<StoredModule> readModules(Reader reader) {
  std::vector<StoredModule> modules(reader.number());
  for (StoredModule& module : modules) {
    for (u64* word : {&module.key, &module.stamp, module.content.data(), &module.content[1]}) {
      *word = reader.number<u64>();
    }
    const Bytes name = reader.block();
    module.name.assign(name.begin(), name.end());
    module.isListed = reader.number<bool>();
    module.references.resize(reader.number());
    for (StoredModule::Reference& reference : module.references) {
      reference = {reader.number(), reader.optional(), reader.number<bool>()};
    }
  }
  return modules;
}

}  // namespace hearth::cache
