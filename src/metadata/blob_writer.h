#pragma once

#include <vector>

#include "metadata/blob_reader.h"

namespace hearth::metadata {

inline Blob asBlob(std::string_view text) { return {reinterpret_cast<const u8*>(text.data()), text.size()}; }

// Writes what BlobReader reads.
class BlobWriter {
 public:
  Blob bytes() const { return bytes_; }

  void writeByte(u8 value) { bytes_.push_back(value); }
  void writeBytes(Blob bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  // Raises Argument for a value of more than 29 bits.
  void writeCompressed(size_t value);
  void writeCountedBytes(Blob bytes) {
    writeCompressed(bytes.size());
    writeBytes(bytes);
  }

 private:
  std::vector<u8> bytes_;
};

}  // namespace hearth::metadata
