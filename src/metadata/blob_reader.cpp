#include "metadata/blob_reader.h"

#include "support/error.h"

namespace hearth::metadata {

void raiseBadImage(const char* damage) { raise(ErrorKind::BadImageFormat, "Bad IL format: {}.", damage); }

u32 BlobReader::readCompressedTail(u8 first) {
  if ((first & 0xC0) == 0x80) return (first & 0x3FU) << 8 | readByte();
  if ((first & 0xE0) != 0xC0) raiseBadImage("a compressed integer is malformed");
  u32 value = first & 0x1FU;
  for (const u8 byte : readBytes(3)) value = value << 8 | byte;
  return value;
}

// The sign is rotated into the lowest of the 7, 14 or 29 bits.
i32 BlobReader::readSignedCompressed() {
  const u8* start = cursor_;
  const u32 rotated = readCompressed();
  const auto magnitude = static_cast<i32>(rotated >> 1);
  if ((rotated & 1) == 0) return magnitude;
  switch (cursor_ - start) {
    case 1: return magnitude - (1 << 6);
    case 2: return magnitude - (1 << 13);
    default: return magnitude - (1 << 28);
  }
}

}  // namespace hearth::metadata
