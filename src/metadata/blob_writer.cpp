#include "metadata/blob_writer.h"

#include "support/error.h"

namespace hearth::metadata {

void BlobWriter::writeCompressed(size_t value) {
  if (value >= 1U << 29) raise(ErrorKind::Argument, "The number {} is too large for metadata.", value);
  const int size = value < 0x80 ? 1 : value < 0x4000 ? 2 : 4;
  if (size > 1) value |= size == 2 ? 0x8000 : 0xC0000000;
  for (int index = size - 1; index >= 0; --index) writeByte(static_cast<u8>(value >> 8 * index));
}

}  // namespace hearth::metadata
