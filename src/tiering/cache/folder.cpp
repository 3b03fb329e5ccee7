#include "tiering/cache/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <stdexcept>
#include <system_error>

#include "support/options.h"
#include "support/trace.h"

namespace hearth::cache {
namespace {

constexpr std::string_view kFolderSuffix = ".code";
constexpr std::string_view kFileSuffix = ".segment";
constexpr std::string_view kPartialSuffix = ".partial";
constexpr size_t kKeyDigits = 16;
constexpr size_t kMaxApplicationName = 100;

constexpr i64 kUseResolutionSeconds = 3600;
// A partial file of this age has lost its writer.
constexpr i64 kAbandonedSeconds = 600;
// Adding up the whole cache takes a while, so it is done about once for each such part of the limit that is written.
constexpr u64 kSurveysPerLimit = 256;

[[noreturn]] void fail(std::string_view action, std::string_view path, int error = errno) {
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, path));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

  [[nodiscard]] struct stat status() const {
    struct stat status{};
    if (fstat(number_, &status) != 0) status.st_mode = S_IWOTH;
    return status;
  }

 private:
  int number_;
};

Descriptor openDirectory(int parent, const std::string& name, int flags = 0) {
  return Descriptor(openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags));
}

// An access control list that lets someone write shows in the group's bits.
bool isPrivate(const struct stat& status) {
  return (status.st_uid == 0 || status.st_uid == geteuid()) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Closed only if it does not exist.
Descriptor openPrivateDirectory(int parent, const std::string& name, std::string_view path, int flags = 0) {
  Descriptor directory = openDirectory(parent, name, flags);
  if (!directory && errno != ENOENT) fail("open", path);
  if (directory && !isPrivate(directory.status())) {
    throw std::runtime_error(fmt::format("another user could write to {}", path));
  }
  return directory;
}

Descriptor openFolder(const std::string& root, const std::string& name) {
  const Descriptor parent = openPrivateDirectory(AT_FDCWD, root, root);
  return parent ? openPrivateDirectory(parent.get(), name, root + '/' + name, O_NOFOLLOW) : Descriptor(-1);
}

void makeDirectories(const std::string& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST) return;
  const size_t slash = path.rfind('/');
  if (errno != ENOENT || slash == 0) fail("make the folder", path);
  makeDirectories(path.substr(0, slash));
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("make the folder", path);
}

Descriptor makeFolder(const std::string& root, const std::string& name) {
  makeDirectories(root);
  const Descriptor parent = openPrivateDirectory(AT_FDCWD, root, root);
  const std::string path = root + '/' + name;
  if (mkdirat(parent.get(), name.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("make the folder", path);
  return openPrivateDirectory(parent.get(), name, path, O_NOFOLLOW);
}

std::vector<std::string> namesIn(const Descriptor& directory) {
  std::vector<std::string> names;
  alignas(dirent64) char buffer[4096];
  for (ssize_t size = 0; (size = getdents64(directory.get(), buffer, sizeof buffer)) > 0;) {
    for (const char* next = buffer; next < buffer + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(next);
      names.emplace_back(entry->d_name);
      next += entry->d_reclen;
    }
  }
  return names;
}

using FileVisitor = std::function<void(const std::string& name, const struct stat&)>;

void forEachOwnFile(const Descriptor& folder, const FileVisitor& visit) {
  for (const std::string& name : namesIn(folder)) {
    struct stat status{};
    if ((name.ends_with(kFileSuffix) || name.ends_with(kPartialSuffix)) &&
        fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) {
      visit(name, status);
    }
  }
}

// False, with errno set, if not all of it was written.
bool writeAll(const Descriptor& file, std::span<const Bytes> pieces) {
  for (Bytes piece : pieces) {
    while (!piece.empty()) {
      const ssize_t written = ::write(file.get(), piece.data(), piece.size());
      if (written < 0 && errno != EINTR) return false;
      piece = piece.subspan(std::max<ssize_t>(written, 0));
    }
  }
  return true;
}

// Going beyond it would end the process with a signal.
u64 fileSizeLimit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// The folder that has just been written goes last.
void evict(const std::string& root, const std::string& latest) {
  std::vector<FolderUsage> folders = listFolders(root);
  std::ranges::sort(folders, std::greater(),
                    [&](const FolderUsage& folder) { return std::pair(folder.name == latest, folder.lastUse); });
  u64 total = 0;
  for (const FolderUsage& folder : folders) total += folder.bytes;
  for (; total > sizeLimit(); folders.pop_back()) {
    removeFolder(root, folders.back().name);
    total -= folders.back().bytes;
    if (isTracing(TraceTopic::Cache)) trace(TraceTopic::Cache, folders.back().name, "evicted");
  }
}

std::string variable(const char* name) {
  const char* value = getenv(name);  // NOLINT(concurrency-mt-unsafe): before any thread starts
  return value != nullptr ? value : "";
}

}  // namespace

std::string rootPath() {
  std::string path = options().cacheDir;
  if (path.starts_with('/')) return path;
  if (!path.empty()) {
    // The program may change its directory.
    char directory[PATH_MAX];
    if (getcwd(directory, sizeof directory) == nullptr) fail("find", path);
    return directory + ('/' + path);
  }
  if (path = variable("XDG_CACHE_HOME"); path.starts_with('/')) return path + "/hearth";
  if (path = variable("HOME"); path.starts_with('/')) return path + "/.cache/hearth";
  throw std::runtime_error("none of HEARTH_CACHE_DIR, XDG_CACHE_HOME and HOME names a folder for the cache");
}

void checkRoot(const std::string& root) { openPrivateDirectory(AT_FDCWD, root, root); }

u64 sizeLimit() { return u64{options().cacheMegabytes} << 20; }

Folder::Folder(std::string root, std::string_view application, u64 environment)
    : root_(std::move(root)),
      name_(fmt::format("{}-{:0{}x}{}", application.substr(0, kMaxApplicationName), environment, kKeyDigits,
                        kFolderSuffix)) {}

std::vector<Folder::File> Folder::read() const {
  const Descriptor folder = openFolder(root_, name_);
  if (!folder) return {};
  if (folder.status().st_mtime + kUseResolutionSeconds < time(nullptr)) futimens(folder.get(), nullptr);

  std::vector<std::string> names = namesIn(folder);
  std::ranges::sort(names, std::greater());
  std::vector<File> files;
  for (std::string& name : names) {
    if (!name.ends_with(kFileSuffix)) continue;
    const Descriptor file(openat(folder.get(), name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    const bool isTrusted = file && isPrivate(file.status());
    if (std::optional<MappedFile> contents = isTrusted ? MappedFile::map(file.get()) : std::nullopt) {
      files.push_back({std::move(name), std::move(*contents)});
    } else if (isTracing(TraceTopic::Cache)) {
      trace(TraceTopic::Cache, path() + '/' + name,
            file && !isTrusted ? "refused: another user could have written it" : "refused: it cannot be read");
    }
  }
  return files;
}

void Folder::requireWritable() const {
  if (faccessat(makeFolder(root_, name_).get(), ".", W_OK, AT_EACCESS) != 0) fail("write to", path());
}

void Folder::write(std::span<const Bytes> pieces, std::span<const std::string> obsolete) const {
  u64 size = 0;
  for (const Bytes piece : pieces) size += piece.size();
  if (size > std::min(sizeLimit(), fileSizeLimit())) fail("write to", path(), EFBIG);

  const Descriptor folder = makeFolder(root_, name_);
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  const std::string stem = fmt::format("{:012}.{:09}-{}", now.tv_sec, now.tv_nsec, getpid());
  const std::string partial = stem + std::string(kPartialSuffix);
  const Descriptor file(
      openat(folder.get(), partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) fail("write to", path());
  // There is no fsync: what a crash of the machine leaves incomplete fails its checksums.
  if (!writeAll(file, pieces) ||
      renameat(folder.get(), partial.c_str(), folder.get(), (stem + std::string(kFileSuffix)).c_str()) != 0) {
    const int error = errno;
    unlinkat(folder.get(), partial.c_str(), 0);
    fail("write to", path(), error);
  }

  forEachOwnFile(folder, [&](const std::string& name, const struct stat& status) {
    const bool isAbandoned = name.ends_with(kPartialSuffix) && status.st_mtime + kAbandonedSeconds < now.tv_sec;
    if (isAbandoned || std::ranges::count(obsolete, name) != 0) unlinkat(folder.get(), name.c_str(), 0);
  });
  if (static_cast<u64>(now.tv_nsec) % ((sizeLimit() / kSurveysPerLimit) + 1) < size) evict(root_, name_);
}

std::vector<FolderUsage> listFolders(const std::string& root) {
  const Descriptor parent = openDirectory(AT_FDCWD, root);
  if (!parent && errno != ENOENT) fail("open", root);
  std::vector<FolderUsage> folders;
  constexpr size_t kTailSize = 1 + kKeyDigits + kFolderSuffix.size();
  for (const std::string& name : namesIn(parent)) {
    if (!name.ends_with(kFolderSuffix) || name.size() < kTailSize || name[name.size() - kTailSize] != '-') continue;
    const Descriptor folder = openDirectory(parent.get(), name, O_NOFOLLOW);
    if (!folder) continue;
    FolderUsage usage{name, name.substr(0, name.size() - kTailSize), 0, folder.status().st_mtime};
    forEachOwnFile(folder, [&](const std::string&, const struct stat& status) { usage.bytes += status.st_size; });
    folders.push_back(std::move(usage));
  }
  std::ranges::sort(folders, std::greater(), &FolderUsage::lastUse);
  return folders;
}

void removeFolder(const std::string& root, const std::string& name) {
  const std::string path = root + '/' + name;
  const Descriptor folder = openDirectory(AT_FDCWD, path, O_NOFOLLOW);
  forEachOwnFile(folder, [&](const std::string& file, const struct stat&) {
    if (unlinkat(folder.get(), file.c_str(), 0) != 0 && errno != ENOENT) fail("remove", path + '/' + file);
  });
  rmdir(path.c_str());  // it stays if a run has just added to it
}

}  // namespace hearth::cache
