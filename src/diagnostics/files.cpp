#include "diagnostics/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "diagnostics/failure.h"

namespace hearth::diagnostics {
namespace {

[[noreturn]] void failToWrite(const std::string& path) { fail("cannot write {}: {}", path, std::strerror(errno)); }

}  // namespace

void writeAll(int descriptor, std::span<const u8> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) failToWrite("the snapshot");
    if (written > 0) bytes = bytes.subspan(written);
  }
}

std::string pathOf(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// Renaming would replace a device or a link itself.
void checkReplaceable(const std::string& path) {
  struct stat status = {};
  if (lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    fail("cannot write {}: it exists and is not a regular file", path);
  }
  if (access((std::filesystem::path(path).parent_path() / ".").c_str(), W_OK | X_OK) != 0) failToWrite(path);
}

void replacePrivately(const std::string& path, const std::function<void(int descriptor)>& write) {
  checkReplaceable(path);
  std::string draft = std::filesystem::path(path).replace_filename(".hearth-snapshot-XXXXXX");
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.isOpen()) failToWrite(path);
  try {
    write(file.get());
    if (std::rename(draft.c_str(), path.c_str()) != 0) failToWrite(path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace hearth::diagnostics
