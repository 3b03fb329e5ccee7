#pragma once

#include <cstring>
#include <span>
#include <string_view>

#include "support/integers.h"

namespace hearth::metadata {

using Blob = std::span<const u8>;

// Raises BadImageFormat. `damage` says what is wrong, as in "a token is out of range".
[[noreturn, gnu::cold]] void raiseBadImage(const char* damage);

template <typename T>
T loadUnaligned(const u8* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

inline std::string_view asText(Blob bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Raises BadImageFormat unless the part lies within `whole`.
inline Blob slice(Blob whole, size_t offset, size_t size) {
  if (offset > whole.size() || size > whole.size() - offset) raiseBadImage("an offset or size is out of range");
  return whole.subspan(offset, size);
}

// A cursor over little-endian data, cheap to copy. Reading past the end raises BadImageFormat.
class BlobReader {
 public:
  BlobReader() = default;
  explicit BlobReader(Blob blob) : cursor_(blob.data()), end_(blob.data() + blob.size()) {}

  bool atEnd() const { return cursor_ == end_; }
  const u8* position() const { return cursor_; }
  Blob remaining() const { return {cursor_, end_}; }

  u8 peekByte() const {
    require(1);
    return *cursor_;
  }
  u8 readByte() { return read<u8>(); }

  template <typename T>
  T read() {
    return loadUnaligned<T>(readBytes(sizeof(T)).data());
  }

  Blob readBytes(size_t count) {
    require(count);
    cursor_ += count;
    return {cursor_ - count, count};
  }
  void skip(size_t count) { readBytes(count); }

  // ECMA-335 II.23.2.
  u32 readCompressed() {
    const u8 first = readByte();
    return first < 0x80 ? first : readCompressedTail(first);
  }
  i32 readSignedCompressed();
  // A compressed length, then that many bytes.
  Blob readCountedBytes() { return readBytes(readCompressed()); }

 private:
  void require(size_t count) const {
    if (count > static_cast<size_t>(end_ - cursor_)) raiseBadImage("data ends too early");
  }
  u32 readCompressedTail(u8 first);

  const u8* cursor_ = nullptr;
  const u8* end_ = nullptr;
};

}  // namespace hearth::metadata
