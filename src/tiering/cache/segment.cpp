#include "tiering/cache/segment.h"

#include <sys/mman.h>

#include <algorithm>

#include "support/near_region.h"

namespace hearth::cache {

std::optional<Segment> Segment::open(MappedFile file, u64 environment) {
  const Bytes bytes = file.bytes();
  if (bytes.size() < sizeof(SegmentHeader)) return std::nullopt;
  const auto& header = *reinterpret_cast<const SegmentHeader*>(bytes.data());
  const size_t nameBytes = header.nameCount * sizeof(Name);
  const size_t tableBytes = header.moduleBytes + nameBytes + header.textBytes + (header.indexSize * sizeof(IndexSlot));
  if (header.environment != environment || header.entryBytes > bytes.size() ||
      sizeof header + header.entryBytes + tableBytes != bytes.size()) {
    return std::nullopt;
  }
  const Bytes modules = bytes.subspan(sizeof header + header.entryBytes, header.moduleBytes);
  const Bytes names{modules.data() + modules.size(), nameBytes};
  const Bytes texts{names.data() + names.size(), header.textBytes};
  if (header.checksum != computeChecksum(header, std::array{modules, names, texts})) return std::nullopt;

  Segment segment;
  segment.isWarmed_ = header.isWarmed != 0;
  segment.entriesEnd_ = sizeof header + header.entryBytes;
  segment.modules_ = readModules(Reader(modules.data()));
  segment.names_ = {reinterpret_cast<const Name*>(names.data()), header.nameCount};
  segment.texts_ = texts;
  segment.index_ = {reinterpret_cast<const IndexSlot*>(texts.data() + texts.size()), header.indexSize};
  segment.file_ = std::move(file);
  return segment;
}

// The index has no checksum, which would cost each start the reading of all of it. So nothing in it is believed.
const Entry* Segment::intactEntryAt(u32 position) const {
  const size_t offset = size_t{position} * kEntryAlignment;
  if (offset + sizeof(Entry) > entriesEnd_) return nullptr;
  const auto* entry = reinterpret_cast<const Entry*>(file_.bytes().data() + offset);
  const bool fits = entry->size >= sizeof(Entry) && entry->size <= entriesEnd_ - offset;
  return fits && entry->checksum == entry->computeChecksum() ? entry : nullptr;
}

const Entry* Segment::find(u64 key, bool& isDamaged) const {
  for (size_t probe = 0; probe < index_.size(); ++probe) {
    const IndexSlot slot = index_[(key + probe) & (index_.size() - 1)];
    if (slot.position == 0) break;
    if (slot.tag != key >> 32) continue;
    const Entry* entry = intactEntryAt(slot.position);
    if (entry != nullptr && entry->key == key) return entry;
    isDamaged |= entry == nullptr;
  }
  return nullptr;
}

void Segment::releaseEntries() const {
  madvise(const_cast<u8*>(file_.bytes().data()), entriesEnd_ & ~(kPageSize - 1), MADV_DONTNEED);
}

std::vector<const Entry*> Segment::entries() const {
  std::vector<const Entry*> entries;
  for (const IndexSlot slot : index_) {
    if (const Entry* entry = slot.position != 0 ? intactEntryAt(slot.position) : nullptr) entries.push_back(entry);
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace hearth::cache
