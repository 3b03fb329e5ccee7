#include "diagnostics/snapshot/writer.h"

#include <xxhash.h>

#include <algorithm>

#include "diagnostics/files.h"
#include "diagnostics/snapshot/format.h"

namespace hearth::diagnostics {
namespace {

constexpr size_t kBufferBytes = size_t{256} << 10;

}  // namespace

void SnapshotWriter::FreeHash::operator()(XXH3_state_s* state) const { XXH3_freeState(state); }

SnapshotWriter::SnapshotWriter(int descriptor) : descriptor_(descriptor), hash_(XXH3_createState()) {
  if (hash_ == nullptr) throw std::bad_alloc();
  XXH3_64bits_reset(hash_.get());
  buffer_.reserve(kBufferBytes);
  append(kSnapshotMagic.data(), kSnapshotMagic.size());
  append(&kSnapshotVersion, sizeof kSnapshotVersion);
}

void SnapshotWriter::addObjects(Address start, std::span<const u8> bytes) {
  const RunHeader header = {start, bytes.size()};
  append(&header, sizeof header);
  append(bytes.data(), bytes.size());
}

void SnapshotWriter::finish(const Description& description) {
  addObjects(0, {});
  encodeDescription(description, [&](std::string_view line) { append(line.data(), line.size()); });
  send(buffer_);
  const u64 checksum = XXH3_64bits_digest(hash_.get());
  writeAll(descriptor_, {reinterpret_cast<const u8*>(&checksum), sizeof checksum});
}

// All bytes are copied first, since native code may change a pinned array between hashing and writing.
void SnapshotWriter::append(const void* data, size_t size) {
  for (std::span rest(static_cast<const u8*>(data), size); !rest.empty();) {
    const size_t taken = std::min(rest.size(), kBufferBytes - buffer_.size());
    buffer_.insert(buffer_.end(), rest.data(), rest.data() + taken);
    rest = rest.subspan(taken);
    if (buffer_.size() < kBufferBytes) return;
    send(buffer_);
    buffer_.clear();
  }
}

void SnapshotWriter::send(std::span<const u8> bytes) {
  XXH3_64bits_update(hash_.get(), bytes.data(), bytes.size());
  writeAll(descriptor_, bytes);
}

}  // namespace hearth::diagnostics
