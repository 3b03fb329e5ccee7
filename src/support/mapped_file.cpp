#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <ctime>

#include "support/error.h"
#include "support/near_region.h"

namespace hearth {
namespace {

i64 nanoseconds(const timespec& time) { return (time.tv_sec * 1'000'000'000) + time.tv_nsec; }

u64 stampFrom(const struct stat& status) {
  // File times advance with the kernel's tick, or on some file systems by whole seconds.
  const i64 resolution = status.st_ctim.tv_nsec != 0 ? 20'000'000 : 2'000'000'000;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  if (nanoseconds(now) - nanoseconds(status.st_ctim) < resolution) return 0;
  const i64 parts[] = {static_cast<i64>(status.st_dev), static_cast<i64>(status.st_ino), status.st_size,
                       nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  return XXH3_64bits(parts, sizeof parts);
}

}  // namespace

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

std::optional<MappedFile> MappedFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  std::optional<MappedFile> result = map(descriptor);
  const int error = errno;
  close(descriptor);
  errno = error;
  return result;
}

std::optional<MappedFile> MappedFile::map(int descriptor) {
  std::optional<MappedFile> result;
  struct stat status{};
  if (fstat(descriptor, &status) == 0) {
    const auto size = static_cast<size_t>(status.st_size);
    if (!S_ISREG(status.st_mode)) {
      errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    } else if (size == 0) {
      result.emplace();
    } else if (void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0); start != MAP_FAILED) {
      result = MappedFile(start, size);
      result->stamp_ = stampFrom(status);
    }
  }
  return result;
}

u64 MappedFile::stampOf(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? stampFrom(status) : 0;
}

MappedFile MappedFile::copyOf(std::span<const u8> bytes) {
  if (bytes.empty()) return {};
  void* start = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) raise(ErrorKind::OutOfMemory);
  std::memcpy(start, bytes.data(), bytes.size());
  return {start, bytes.size()};
}

u8* MappedFile::makeWritable(std::span<const u8> part) const {
  const auto offset = static_cast<size_t>(part.data() - bytes_.data());
  const size_t pageOffset = offset & ~(kPageSize - 1);
  if (mprotect(bytes_.data() + pageOffset, offset - pageOffset + part.size(), PROT_READ | PROT_WRITE) != 0) {
    raise(ErrorKind::OutOfMemory);
  }
  return bytes_.data() + offset;
}

}  // namespace hearth
