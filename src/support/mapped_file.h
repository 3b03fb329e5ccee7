#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "support/integers.h"

namespace hearth {

// A private mapping of a whole file. Writes change the pages of this process only.
class MappedFile {
 public:
  MappedFile() = default;
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})), stamp_(other.stamp_) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    stamp_ = other.stamp_;
    return *this;
  }
  ~MappedFile();

  // Read-only. Nothing, with errno set, if `path` is no regular file that can be read.
  static std::optional<MappedFile> open(const std::string& path);
  static std::optional<MappedFile> map(int descriptor);
  // Anonymous pages that hold a copy of `bytes`. Raises OutOfMemory.
  static MappedFile copyOf(std::span<const u8> bytes);

  std::span<const u8> bytes() const { return bytes_; }
  // A hash of the device, inode, size, mtime and ctime that the file had when it was mapped: while that stays the
  // same, so does the content. Zero if there is no file, or if it is so new that a change might leave its times alone.
  u64 stamp() const { return stamp_; }
  static u64 stampOf(const std::string& path);

  // Allows writes to the pages that hold `part`. Raises OutOfMemory.
  u8* makeWritable(std::span<const u8> part) const;

 private:
  MappedFile(void* start, size_t size) : bytes_(static_cast<u8*>(start), size) {}

  std::span<u8> bytes_;
  u64 stamp_ = 0;
};

}  // namespace hearth
